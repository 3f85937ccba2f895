#include "shell.hpp"
#include "support/models.hpp"

namespace gaso::test {
namespace {

std::string repeated(std::string_view text, int count) {
  std::string all;
  for (int i = 0; i < count; ++i) all += text;
  return all;
}

class Limits : public Cli {
 protected:
  Limits() {
    work.write(
        "two.glsl",
        repeated("//!HOOK MAIN\n//!BIND HOOKED\nvec4 hook() { return HOOKED_texOff(1); }\n", 2));
    work.write("a.cube", "LUT_3D_SIZE 2\n" + repeated("0 0 0\n", 8));
    work.write("a.onnx", upscaler_onnx(1));
    work.write("a.chain", "invert");
  }
};

TEST_F(Limits, EachRefusesWhatIsJustOverItAndNamesItsVariable) {
  const std::vector<std::tuple<std::string, int, std::string>> cases{
      {"PIXELS", 2400, "invert"},
      {"PIXELS", 10000, "resize(100, 100)"},
      {"WINDOW", 7, "median(7)"},
      {"WINDOW", 13, "gaussian(2)"},
      {"WINDOW", 7, "bilateral(2, 0.1)"},
      {"WINDOW", 3, "convolve([[1, 2, 1]])"},
      {"FILTERS", 3, "invert | invert | invert"},
      {"NESTING", 2, "convolve([[1]])"},
      {"CHAIN_BYTES", 6, "invert"},
      {"CHAIN_BYTES", 6, "@a.chain"},
      {"SHADER_BYTES", sharpen_glsl.size(), R"(shader("sharpen.glsl"))"},
      {"TEXT_BYTES", 62, R"(lut3d("a.cube"))"},
      {"MODEL_BYTES", upscaler_onnx(1).size(), R"(network("a.onnx"))"},
      {"MODEL_NODES", 6, R"(network("a.onnx"))"},
      {"PASSES", 2, R"(shader("two.glsl"))"}};
  for (const auto& [name, needed, chain] : cases) {
    const auto with = [&](int limit) {
      return fmt::format("GASO_MAX_{}={} gaso explain in.png --device cuda --emit ir -f '{}'", name,
                         limit, chain);
    };
    output_of(with(needed));
    const Outcome outcome = shell(with(needed - 1));
    EXPECT_NE(outcome.status, 0) << chain;
    EXPECT_THAT(outcome.err, testing::HasSubstr("set GASO_MAX_" + name)) << chain;
  }
  expect_error(R"(GASO_MAX_OPERATIONS=20 gaso explain in.png -f 'shader("sharpen.glsl")')", 2,
               "GASO_MAX_OPERATIONS");
  expect_error("GASO_MAX_PIXELS=many gaso explain in.png -f invert", 2,
               "GASO_MAX_PIXELS is 'many'");
  expect_error("GASO_MAX_WINDOW=1M gaso explain in.png -f 'box(3)'", 2, "from 0 to 8193");
}

TEST_F(Limits, HoldForEveryKindOfInput) {
  for (const std::string type :
       {"png", "jpg", "tif", "webp", "ppm", "npy", "bmp", "exr", "heic", "avif", "y4m", "mkv"}) {
    if (shell("gaso run in.png big." + type).status != 0)
      continue;  // This build has no writer for it.
    const Outcome outcome = shell("GASO_MAX_PIXELS=2K gaso run big." + type + " out.y4m");
    EXPECT_THAT(outcome.err, testing::HasSubstr("GASO_MAX_PIXELS")) << type;
  }
}

TEST_F(Limits, OnPagesSubtitlesAndRepeatedFrames) {
  if (!has_device("cpu")) GTEST_SKIP() << "there is no cpu device";
  const auto expect_needs = [&](const std::string& name, int needed, std::string_view arguments) {
    const auto with = [&](int limit) {
      return shell(
          fmt::format("GASO_MAX_{}={} gaso run -y --device cpu {}", name, limit, arguments));
    };
    EXPECT_EQ(with(needed).status, 0) << arguments;
    EXPECT_THAT(with(needed - 1).err, testing::HasSubstr("set GASO_MAX_" + name)) << arguments;
  };
  save(noise_image(layout_of(4, 4, "gray8", 3)), work / "pages.tif");
  expect_needs("PAGES", 3, "pages.tif out.npy");
  work.write("slow.y4m", "YUV4MPEG2 W8 H8 F1:2 Cmono\nFRAME\n" + std::string(64, 'a'));
  expect_needs("REPEATS", 20, "slow.y4m out.y4m -f 'fps(10)'");
  if (shell("command -v ffmpeg && gaso run slow.y4m slow.mkv").status != 0)
    GTEST_SKIP() << "there is no FFmpeg";
  work.write("a.srt",
             "1\n00:00:00,000 --> 00:00:01,000\nOne\n\n2\n00:00:01,000 --> 00:00:02,000\nTwo\n");
  expect_needs("SUBTITLES", 2, R"(slow.y4m out.y4m -f 'subtitles("a.srt")')");
  // Its last frame comes a week late.
  output_of(
      "ffmpeg -v error -f lavfi -i testsrc=s=16x16:r=25 -frames:v 40 -vf "
      "'setpts=PTS+eq(N\\,39)*604800/TB' "
      "-fps_mode passthrough -c:v ffv1 gap.mkv");
  for (const std::string chain : {"copy", "fps(25)"}) {
    EXPECT_THAT(shell("gaso run -y gap.mkv out.y4m --device cpu -f '" + chain + "'").err,
                testing::HasSubstr("set GASO_MAX_REPEATS"));
  }
}

TEST_F(Limits, OnMemoryAndTheCache) {
  if (!has_device("cpu")) GTEST_SKIP() << "there is no cpu device";
  expect_error("GASO_MAX_MEMORY=1M gaso run in.png out.png --device cpu -f 'resize(900, 900)'", 1,
               "GASO_MAX_MEMORY");
  expect_error(
      "GASO_MAX_MEMORY=1M gaso run noise:900x900:rgb8 out.png --device cpu -f 'resize(9, 9)'", 1,
      "GASO_MAX_MEMORY");
  output_of(
      "GASO_CACHE_DIR=kept GASO_MAX_CACHE_BYTES=0 gaso run in.png out.png --device cpu -f invert");
  EXPECT_FALSE(std::filesystem::exists(work / "kept"));
}

TEST_F(Limits, HoldBeforeTheWorkThatWouldBeSlow) {
  std::string macros = "#version 330\nout vec4 c;\n#define A0 c += c;\n";
  for (int i = 1; i < 40; ++i) macros += fmt::format("#define A{0} A{1} \\\n A{1}\n", i, i - 1);
  work.write("macros.glsl", macros + "void main() { A39 }");
  expect_error(R"(gaso explain in.png -f 'shader("macros.glsl")')", 2,
               "once its macros are expanded");
  std::string twice = "c";
  for (int i = 0; i < 40; ++i) twice = fmt::format("TWICE({}, 1)", twice);
  work.write("twice.glsl",
             "#version 330\nout vec4 c;\n#define SUM(a, b) (a + b)\n"
             "#define TWICE(x, unused) SUM(x, x)\nvoid main() { c = " +
                 twice + "; }");
  expect_error(R"(gaso explain in.png -f 'shader("twice.glsl")')", 2,
               "once its macros are expanded");
  expect_error("gaso explain in.png -f 'resize(16000000, 16000000)'", 2, "GASO_MAX_PIXELS");
}

TEST_F(Limits, AnEndlessFileIsNotReadToItsEnd) {
  expect_error("gaso explain in.png -f @/dev/zero", 2, "GASO_MAX_CHAIN_BYTES");
  expect_error(R"(gaso explain in.png -f 'shader("/dev/zero")')", 2, "GASO_MAX_SHADER_BYTES");
}

}  // namespace
}  // namespace gaso::test
