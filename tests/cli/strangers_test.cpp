// Names that are hostile, and processes that share a cache.
#include <sys/stat.h>

#include "shell.hpp"

namespace gaso::test {
namespace {

using Strangers = Cli;

TEST_F(Strangers, NoNameReachesGeneratedCode) {
  const std::string name = "x\n#error marker *\\\n; marker";
  const std::string mpv =
      "//!PARAM marker_p\n//!TYPE float\n1\n\n//!HOOK MAIN\n//!BIND HOOKED\n//!DESC */ marker \\\n"
      "vec4 hook() { return marker_p * HOOKED_texOff(1); }\n";
  work.write(name + ".glsl", sharpen_glsl);
  work.write(name + ".hook", mpv);
  work.write(name + ".cube",
             "TITLE \"*/ marker\"\nLUT_3D_SIZE 2\n0 0 0\n1 0 0\n0 1 0\n1 1 0\n0 0 1\n1 0 1\n0 1 "
             "1\n1 1 1\n");
  save(input, work / (name + ".png"));
  work.write(
      "a.chain",
      fmt::format(
          R"(keep(marker_k) | shader("{0}.glsl", gain=$marker_g) | median(5) | shader("{0}.hook", marker_p=$marker_v)
                                       | lut3d("{0}.cube") | blend("{0}.png") | blend(marker_k))",
          name));
  for (const std::string code : {"cuda", "glsl", "llvm"}) {
    if (code == "llvm" && !has_device("cpu")) continue;
    for (const char* fusing : {"", "--no-fuse"}) {
      const std::string text =
          output_of(fmt::format("gaso explain in.png -f @a.chain --emit {} {}", code, fusing));
      EXPECT_GT(text.size(), 1000U);
      EXPECT_EQ(text.find("marker"), std::string::npos) << code;
    }
  }
}

using Processes = CliOnDevice;
INSTANTIATE_TEST_SUITE_P(, Processes, testing::Values("cpu", "cuda"),
                         [](const auto& instance) { return instance.param; });

TEST_P(Processes, ShareAnEmptyCacheThatStaysPrivate) {
  const std::string chain = R"(median(3) | shader("sharpen.glsl") | resize(30, 20))";
  output_of(fmt::format(
      "umask 0; export GASO_CACHE_DIR=new/cache; for i in 0 1 2 3 4 5 6 7; do {} & done; wait",
      run(fmt::format("in.png out$i.png -f '{}'", chain))));
  for (int i = 0; i < 8; ++i) EXPECT_TRUE(holds(fmt::format("out{}.png", i), chain));
  int entries = 0;
  for (const auto& entry : std::filesystem::recursive_directory_iterator(work / "new")) {
    EXPECT_EQ(static_cast<int>(entry.status().permissions()) & (S_IRWXG | S_IRWXO), 0)
        << entry.path();
    ++entries;
  }
  EXPECT_GT(entries, 2);
}

}  // namespace
}  // namespace gaso::test
