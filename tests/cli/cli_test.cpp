#include "shell.hpp"

namespace gaso {
namespace {

namespace fs = std::filesystem;
using test::Cli;
using test::identical;
using test::layout_of;
using test::Outcome;
using testing::AllOf;
using testing::ContainsRegex;
using testing::HasSubstr;

std::string headline_chain(int width, int height) {
  return fmt::format(
      R"(resize({}, {}, method=lanczos) | gaussian(1.5) | shader("sharpen.glsl", gain=2))", width,
      height);
}

TEST_F(Cli, DescribesItself) {
  EXPECT_THAT(output_of("gaso --version"), testing::MatchesRegex("gaso [0-9.]+\n"));
  EXPECT_THAT(output_of("gaso --help"), HasSubstr("explain"));
  EXPECT_THAT(output_of("gaso run --help"), HasSubstr("--no-fuse"));
  EXPECT_THAT(output_of("gaso filters"), AllOf(HasSubstr("\ngaussian "), HasSubstr("\nshader ")));
  EXPECT_THAT(output_of("gaso filters gaussian"), HasSubstr("sigma"));
  EXPECT_THAT(output_of("gaso devices --json"), HasSubstr(R"("name": "cpu")"));
}

TEST_F(Cli, WrongUsageHasStatus2) {
  expect_error("gaso", 2, "gaso --help");
  expect_error("gaso explian", 2, "did you mean 'explain'?");
  expect_error("gaso filters gausian", 2, "did you mean 'gaussian'?");
  expect_error("gaso run in.png", 2, "OUTPUT");
  expect_error("gaso run in.png out.png --fast", 2, "--fast");
  expect_error("gaso run in.png out.png --device tpu", 2, "tpu");
  expect_error("gaso run in.png out.png --layout whc", 2, "nchw");
  expect_error("gaso run in.png out.jpg --quality 0", 2, "from 1 to 100");
  expect_error("gaso run in.png out.doc", 2, ".png .jpg .tif");
  expect_error("gaso run in.png out.png -f sharpen.glsl", 2, "-f @sharpen.glsl, or run a shader");
  expect_error("gaso run in.png out.png -f @", 2, "the file's name");
  expect_error("gaso explain in.png -f invert --emit ptx", 2, "ir, cuda, llvm or glsl");
  for (const char* setting :
       {"a", "=1", "a=", "a=x", "a=nan", "a=[1,", "a=[1,2", "a=1 2", "a=[]"}) {
    expect_error(fmt::format("gaso run in.png out.png --set '{}'", setting), 2, "NAME=NUMBER");
  }
}

TEST_F(Cli, WrongNoiseIsExplained) {
  for (const char* rest : {"", "8:rgb8", "8x8", "8x:rgb8", "1x2x3x4:rgb8", "9999999999x1:rgb8"}) {
    expect_error(fmt::format("gaso run noise:{} out.png", rest), 2, "noise:WxH[xFRAMES]:FORMAT");
  }
  expect_error("gaso run noise:0x8:rgb8 out.png", 2, "0x8");
  expect_error("gaso run noise:8x8x0:rgb8 out.png", 2, "0 frames");
  expect_error("gaso run noise:8x8:rgb9 out.png", 2, "unknown format 'rgb9'");
}

TEST_F(Cli, AWrongChainIsShownWithItsPlace) {
  expect_error("gaso run in.png out.png -f 'resize(640, 360) | gausian(2)'", 2,
               "error: unknown filter 'gausian'; did you mean 'gaussian'?\n"
               "  resize(640, 360) | gausian(2)\n"
               "                     ^~~~~~~\n");
  expect_error("gaso run missing.png out.png -f 'gaussian('", 2, "gaussian(");
  expect_error("gaso explain in.png --device cuda -f 'crop(50, 0, 20, 20)'", 2, "crop");
}

TEST_F(Cli, AShaderThatDoesNotCompileIsShownWithItsLine) {
  work.write("bad.glsl", "#version 330\nout vec4 color;\nvoid main() { color = colour; }\n");
  expect_error(R"(gaso explain in.png --device cuda -f 'shader("bad.glsl")')", 2, "bad.glsl:3");
}

TEST_F(Cli, ExplainListsThePassesOfAnMpvShader) {
  work.write("two.glsl",
             "//!DESC Black\n//!HOOK MAIN\nvec4 hook() { return vec4(0); }\n//!HOOK XYZ\n");
  const std::string command = R"(gaso explain in.png --device cpu -f 'shader("two.glsl")')";
  EXPECT_THAT(output_of(command),
              AllOf(HasSubstr("two.glsl:1  Black\n    ran at MAIN"),
                    HasSubstr("two.glsl:4\n    did not run: this input has no XYZ")));
  EXPECT_THAT(output_of(command + " --json"), HasSubstr(R"("ran": false)"));
}

TEST_F(Cli, AShadertoysTimeFollowsTheVideo) {
  work.write("time.glsl", "void mainImage(out vec4 c, vec2 p) { c = vec4(iTime + iTimeDelta); }");
  work.write("in.y4m", "YUV4MPEG2 W1 H1 F5:1 Cmono\nFRAME\naFRAME\naFRAME\na");
  EXPECT_THAT(shell(R"(gaso run in.y4m - -f 'shader("time.glsl")')").out,
              testing::EndsWith("FRAME\n\x33"
                                "FRAME\n\x66"
                                "FRAME\n\x99"));
}

TEST_F(Cli, AMissingOrCutOffFileIsNamed) {
  expect_error("gaso run missing.png out.png", 1, "'missing.png': there is no such file");
  expect_error("gaso run in.png out.png -f @missing.txt", 1, "'missing.txt'");
  expect_error("gaso run in.png missing/out.png", 1, "its folder does not exist");
  for (const std::string name : {"cut.png", "cut.jpg", "cut.npy"}) {
    save(input, work / name);
    fs::resize_file(work / name, fs::file_size(work / name) / 2);
    expect_error("gaso run " + name + " out.png", 1, name + "': the file is cut off");
  }
}

TEST_F(Cli, AMissingGpuIsAnErrorExceptToExplain) {
  const std::string gaso = "CUDA_VISIBLE_DEVICES= gaso ";
  expect_error(gaso + "run in.png out.png -f invert --device cuda", 1, "CUDA");
  expect_error(gaso + "bench in.png -f invert --device cuda", 1, "CUDA");
  EXPECT_THAT(output_of(gaso + "devices"), ContainsRegex("cuda[:0]* +unavailable: ."));
  const std::string explain = gaso + "explain in.png -f 'box(3) | invert' --device cuda ";
  EXPECT_THAT(output_of(explain), ContainsRegex("launches +1\n"));
  EXPECT_THAT(output_of(explain + "--json"), HasSubstr(R"("launches": 1,)"));
  EXPECT_THAT(output_of(explain + "--json --no-fuse"), HasSubstr(R"("launches": 2,)"));
  EXPECT_THAT(output_of(explain + "--emit cuda"), HasSubstr("__global__"));
  EXPECT_NE(output_of(explain + "--emit ir"), output_of(explain));
}

class CliWithCpu : public Cli {
 protected:
  void SetUp() override {
    if (!has_device("cpu")) GTEST_SKIP() << "this build has no CPU back end";
  }
};

TEST_F(CliWithCpu, AutoDoesWithoutAGpu) {
  output_of("CUDA_VISIBLE_DEVICES= gaso run in.png out.png -f invert");
  EXPECT_TRUE(holds("out.png", "invert"));
  EXPECT_THAT(output_of("gaso explain in.png -f invert --emit llvm"), HasSubstr("define "));
}

TEST_F(CliWithCpu, TheHeadlineCommandGivesTheSamePixelsOnCuda) {
  if (!has_device("cuda")) GTEST_SKIP() << "there is no CUDA device";
  const fs::path photo = test::test_data() / "photos/coffee.png";
  save(fs::exists(photo) ? load(photo) : noise_image(layout_of(600, 400, "rgb8")), work / "in.png");
  for (const char* device : {"cpu", "cuda"}) {
    output_of(fmt::format("gaso run in.png {0}.png --device {0} -f '{1}'", device,
                          headline_chain(1200, 800)));
  }
  EXPECT_EQ(load(work / "cpu.png").layout(), layout_of(1200, 800, "rgb8"));
  EXPECT_TRUE(identical(load(work / "cuda.png"), load(work / "cpu.png")));
}

class Running : public test::CliOnDevice {};

INSTANTIATE_TEST_SUITE_P(, Running, testing::Values("cpu", "cuda"),
                         [](const auto& instance) { return instance.param; });

TEST_P(Running, GivesTheInterpretersPixelsFusedOrNot) {
  const std::string chain = headline_chain(120, 80);
  output_of(run("in.png fused.png -f '" + chain + "'"));
  output_of(run("in.png apart.npy --no-fuse -f '" + chain + "'"));
  EXPECT_TRUE(holds("fused.png", chain));
  EXPECT_TRUE(holds("apart.npy", chain));
}

TEST_P(Running, ReplacesAFileOnlyWhenTold) {
  expect_error(run("in.png in.png -f invert"), 1, "'in.png' already exists; add -y");
  expect_error(run("missing.png in.png"), 1, "already exists");
  output_of(run("in.png in.png -f invert -y"));
  EXPECT_TRUE(holds("in.png", "invert"));
}

TEST_P(Running, ReadsAChainFileAndItsVariables) {
  fs::create_directory(work / "looks");
  work.write("looks/crisp.glsl", test::sharpen_glsl);
  work.write("looks/crisp", "\xEF\xBB\xBF# A look.\r\nshader(\"crisp.glsl\", gain=$gain)\r\n");
  output_of(run("--set gain=1 --set gain=-0.5 in.png out.png -f @looks/crisp"));
  EXPECT_TRUE(holds("out.png", R"(shader("sharpen.glsl", gain=$gain))", {{"gain", -0.5}}));
  expect_error(run("in.png unset.png -f @looks/crisp"), 2, "gain");
  expect_error(run("in.png stray.png -f @looks/crisp --set gain=1 --set tint=1"), 2, "tint");
}

TEST_P(Running, TakesListsForVectors) {
  work.write("fill.glsl", "uniform vec3 tint; void main() { gl_FragColor = vec4(tint, 1.0); }");
  output_of(
      run(R"(noise:1x1:rgb8 out.png -f 'shader("fill.glsl", tint=$t)' --set 't=[1, 0.2, 0]')"));
  EXPECT_THAT(test::samples_of(load(work / "out.png")), testing::ElementsAre(255, 51, 0));
}

TEST_P(Running, CarriesBatchesThroughArrays) {
  output_of(run("noise:7x5x3:rgb16f planes.npy -f planar"));
  expect_error(run("planes.npy again.npy"), 2, "--layout nhwc or nchw");
  output_of(run("planes.npy again.npy --layout nchw"));
  EXPECT_EQ(test::samples_of(load(work / "again.npy", {Axes::nchw})),
            test::samples_of(noise_image(layout_of(7, 5, "rgb16f", 3))));
}

TEST_P(Running, NotesALossAndRefusesWhatCannotBeSaved) {
  const Outcome outcome = shell(run("noise:8x8:rgba8 out.jpg --quality 50"));
  EXPECT_EQ(outcome.status, 0);
  EXPECT_THAT(outcome.err, testing::StartsWith("note: the output cannot hold alpha"));
  expect_error(run("noise:8x8:nv12 out.png"), 2, "convert(rgb8)");
  // The refusal comes before these 300 GB would be allocated.
  expect_error(run("noise:10x10x100000:rgb8 out.png"), 2, "100000 frames");
}

TEST_P(Running, NotesWhatItLeavesOutOfTheInput) {
  output_of(run("in.png one.npy") + " && cat one.npy one.npy >two.npy");
  const Outcome outcome = shell(run("two.npy out.png"));
  EXPECT_EQ(outcome.status, 0);
  EXPECT_THAT(outcome.err, testing::StartsWith("note: 'two.npy' has"));
}

TEST_P(Running, NotesWhatHadNoEffect) {
  work.write("empty.chain", "");
  const Outcome outcome = shell(run("in.png out.png -f @empty.chain --quality 50 --layout chw"));
  EXPECT_EQ(outcome.status, 0);
  EXPECT_THAT(outcome.err, AllOf(HasSubstr("note: the chain has no filters"),
                                 HasSubstr("note: --quality has no effect"),
                                 HasSubstr("note: 'in.png' is a picture and not a .npy array")));
  output_of(run("in.png out.JPG -f invert --quality 50 --layout hwc"));
}

TEST_P(Running, ReadsAndWritesPipes) {
  output_of("cat in.png | " + run("/dev/stdin /dev/stdout -f invert") + " | cat >piped.png");
  output_of(run("in.png /dev/stdout -f invert") + " >redirected.png");
  EXPECT_TRUE(holds("piped.png", "invert"));
  EXPECT_TRUE(holds("redirected.png", "invert"));
}

// A limit on the size of files stands in for the disk.
TEST_P(Running, AFullDiskHarmsNothing) {
  const std::string limited = "ulimit -f 1000; " + run("noise:1024x1024:rgb8 ");
  for (const std::string name : {"in.png", "new.npy", "new.jpg"}) {
    expect_error(limited + name + " -y --quality 100", 1, "cannot write '" + name + "'");
  }
}

TEST_P(Running, ADamagedOrUnusableCacheChangesNothing) {
  const std::string chain = R"(box(3) | shader("sharpen.glsl"))";
  const std::string command = run("in.png out.png -y -f '" + chain + "'");
  output_of(command);
  int damaged = 0;
  for (const auto& entry : fs::directory_iterator(scratch / "cache")) {
    std::string bytes = read_file(entry);
    bytes[bytes.size() / 2] ^= 0x40;
    write_file(entry, bytes);
    ++damaged;
  }
  EXPECT_GT(damaged, 1);
  for (const char* cache : {"", "GASO_CACHE_DIR=in.png/cache "}) {
    fs::remove(work / "out.png");
    output_of(cache + command);
    EXPECT_TRUE(holds("out.png", chain));
  }
}

TEST_P(Running, OutOfMemoryIsAMessage) {
#ifdef __SANITIZE_ADDRESS__
  GTEST_SKIP() << "the sanitizer reports a huge allocation itself";
#endif
  expect_error(run("noise:40000x40000x1000000:gray8 out.npy"), 1, "out of memory");
}

TEST_P(Running, BenchReportsItsFigures) {
  const std::string bench = "gaso bench noise:64x64x2:gray8 -f 'box(3)' --device " + GetParam();
  const std::string json = output_of(bench + " --json");
  EXPECT_THAT(json, HasSubstr(R"("launches": 1,)"));
  for (const std::string key : {"ms", "copy_ms", "compile_ms"}) {
    EXPECT_THAT(json, ContainsRegex('"' + key + "\": [0-9.]*[1-9]"));
  }
  EXPECT_THAT(output_of(bench), HasSubstr("% of copy speed"));
}

}  // namespace
}  // namespace gaso
