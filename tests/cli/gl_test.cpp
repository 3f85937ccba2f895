#include "shell.hpp"

namespace gaso::test {
namespace {

using testing::ContainsRegex;
using testing::HasSubstr;

TEST_F(Cli, GlFiltersPicturesAndVideo) {
  if (!has_device("gl")) GTEST_SKIP() << "there is no gl device";
  output_of("gaso run in.png out.png -f 'median(3) | invert' --device gl");
  EXPECT_TRUE(holds("out.png", "median(3) | invert"));
  output_of("gaso run noise:32x16x3:yuv420p in.y4m");
  output_of("gaso run in.y4m out.y4m -f 'flip(y) | flip(y)' --no-fuse --device gl");
  EXPECT_EQ(read_file(work / "out.y4m"), read_file(work / "in.y4m"));
}

TEST_F(Cli, AMissingGlDriverIsAnErrorExceptToExplain) {
  // With this, libglvnd finds no driver.
  const std::string gaso = "__EGL_VENDOR_LIBRARY_FILENAMES=none gaso ";
  expect_error(gaso + "run in.png out.png -f invert --device gl", 1, "EGL");
  EXPECT_THAT(output_of(gaso + "devices"), ContainsRegex("gl +unavailable: ."));
  const std::string explain = gaso + "explain in.png -f 'laplacian | invert' ";
  EXPECT_THAT(output_of(explain + "--device gl"), ContainsRegex("launches +1\n"));
  EXPECT_THAT(output_of(explain + "--emit glsl"), HasSubstr("#version 320 es"));
}

}  // namespace
}  // namespace gaso::test
