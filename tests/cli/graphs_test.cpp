#include "shell.hpp"

namespace gaso::test {
namespace {

using CliGraphs = CliOnDevice;
INSTANTIATE_TEST_SUITE_P(, CliGraphs, testing::Values("cpu", "cuda"),
                         [](const auto& instance) { return instance.param; });

TEST_P(CliGraphs, TakeFurtherInputsAndOutputs) {
  save(noise_image(layout_of(60, 40, "gray8"), 3), work / "mask.png");
  output_of(
      run("in.png small.png -f 'blend($m) | output($mixed) | resize(15, 10)' "
          "--input m=mask.png --output mixed=mixed.npy"));
  EXPECT_TRUE(holds("mixed.npy", "blend('mask.png')"));
  EXPECT_TRUE(holds("small.png", "blend('mask.png') | resize(15, 10)"));
}

TEST_P(CliGraphs, GiveEveryFileOfAFolderTheSameFurtherInput) {
  save(noise_image(layout_of(9, 9, "rgb8"), 3), work / "logo.png");
  output_of("mkdir photos && cp in.png photos/a.png");
  const Outcome outcome = shell(run("photos out/ -f 'overlay($l, 2, 3)' --input l=logo.png"));
  EXPECT_EQ(outcome.status, 0) << outcome.err;
  EXPECT_TRUE(holds("out/a.png", "overlay('logo.png', 2, 3)"));
}

TEST_P(CliGraphs, GiveEveryFrameOfAVideoTheSameFurtherInput) {
  save(noise_image(layout_of(9, 9, "rgb8"), 3), work / "logo.png");
  const std::string start = "noise:32x16x3:yuv420p ";
  EXPECT_EQ(shell(run(start + "a.y4m -f 'overlay($l, 2, 4)' --input l=logo.png")).status, 0);
  EXPECT_EQ(shell(run(start + "b.y4m -f 'overlay(\"logo.png\", 2, 4)'")).status, 0);
  EXPECT_EQ(read_file(work / "a.y4m"), read_file(work / "b.y4m"));
}

TEST_P(CliGraphs, MeasureWithAFurtherInput) {
  save(noise_image(layout_of(60, 40, "gray8"), 3), work / "mask.png");
  EXPECT_EQ(shell(run("in.png a.csv -f 'blend($m) | stats' --input m=mask.png")).status, 0);
  EXPECT_EQ(shell(run("in.png b.csv -f 'blend(\"mask.png\") | stats'")).status, 0);
  EXPECT_EQ(read_file(work / "a.csv"), read_file(work / "b.csv"));
}

TEST_F(Cli, NeverTakesOneFrameOfAVideoInSilence) {
  work.write("two.y4m", "YUV4MPEG2 W1 H1 F5:1 Cmono\nFRAME\naFRAME\nb");
  expect_error("gaso run - out.y4m -f 'output($a)' --output a=a.y4m < two.y4m", 2, "not a pipe");
  EXPECT_THAT(shell("gaso run in.png out.png -f 'overlay($l, 0, 0)' --input l=two.y4m").err,
              testing::HasSubstr("only its first frame"));
}

TEST_P(CliGraphs, TakeAValueForEachFrame) {
  save(image_of(layout_of(3, 1, "gray8", 2), {1, 2, 3, 4, 5, 6}), work / "two.npy");
  output_of(run("two.npy out.npy --layout nhw -f 'crop($x, 0, 1, 1)' --set 'x=[2, 0]'"));
  EXPECT_THAT(samples_of(load(work / "out.npy", {.axes = Axes::nhw})), testing::ElementsAre(3, 4));
}

TEST_F(Cli, RefusesFurtherImagesBeforeWritingAny) {
  const std::string start = "gaso run in.png out.png -f 'output($a) | invert' ";
  expect_error(start, 2, "--output a=FILE");
  expect_error(start + "--output a.png", 2, "--output takes NAME=FILE");
  expect_error(start + "--output a=a.png --output a=b.png", 2, "twice");
  expect_error(start + "--output a=a.png --output b=b.png", 2, "has no output($b)");
  expect_error(start + "--output a=./out.png", 2, "two outputs");
  expect_error(start + "--output a=in.png", 1, "already exists");
  expect_error(start + "--output a=missing/a.png", 1, "missing");
  expect_error(start + "--output a=a.png --input m=in.png", 2, "does not use $m");
  expect_error("gaso run in.png out.png -f 'blend($m)'", 2, "--input m=FILE");
  expect_error("gaso run in.png out.png -f 'blend($m)' --input m=none.png", 1, "none.png");
  expect_error("gaso run . out/ -f 'output($a)' --output a=a.png", 2, "write to a folder");
}

}  // namespace
}  // namespace gaso::test
