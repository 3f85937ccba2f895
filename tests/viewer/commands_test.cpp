#include "cli/shell.hpp"
#include "display.hpp"
#include "scene/drawing.hpp"

namespace gaso::test {
namespace {

using scene::marked_area;
using scene::Pixel;
using scene::pixel_at;
using scene::Rect;

class SceneCli : public Cli {
 protected:
  // Far from the origin, and twice as high as it is wide.
  SceneCli() {
    work.write("sheet.obj", "v 900 0 0\nv 910 0 0\nv 910 20 0\nv 900 20 0\nf 1 2 3 4\n");
  }
};

TEST_F(SceneCli, RenderFramesAModelAndFiltersIt) {
  const std::string render = "gaso render sheet.obj --size 160x100 --angle 0 --elevation 0 ";
  output_of(render + "plain.png --background '#102030'");
  const Image plain = load(work / "plain.png");
  EXPECT_EQ(describe(plain.layout()), "160x100 rgb8");
  EXPECT_EQ(pixel_at(plain, {0, 0}), Pixel(16, 32, 48, 255));
  const Rect area = marked_area(plain);
  EXPECT_GT(area.height, 75);
  EXPECT_NEAR(area.height, 2 * area.width, 3);
  EXPECT_EQ(glm::ivec2(2 * area.x + area.width, 2 * area.y + area.height), glm::ivec2(160, 100));

  output_of(render + "filtered.png --background 102030 -f 'gamma($g)' --set g=2");
  EXPECT_TRUE(
      identical(load(work / "filtered.png"), Pipeline::parse("gamma($g)")(plain, {{"g", 2}})));
  output_of(render + "clear.png --background none");
  EXPECT_EQ(pixel_at(load(work / "clear.png"), {0, 0}).a, 0);
}

TEST_F(SceneCli, RenderTurnsAModelOnceAndKeepsItInView) {
  output_of("gaso render sheet.obj f%d.png --size 60x100 --angle 0 --elevation 0 --frames 4");
  std::vector<int> widths;
  for (const char* name : {"f1.png", "f2.png", "f3.png", "f4.png"})
    widths.push_back(marked_area(load(work / name)).width);
  EXPECT_THAT(widths, testing::ElementsAre(testing::AllOf(testing::Gt(35), testing::Lt(60)), 0,
                                           widths[0], 0));

  EXPECT_EQ(
      shell(
          "gaso render sheet.obj turn.y4m --size 32x16 --frames 3 --rate 50 -f 'convert(yuv420p)'")
          .status,
      0);
  const std::string video = read_file(work / "turn.y4m");
  EXPECT_THAT(video, testing::StartsWith("YUV4MPEG2 W32 H16 F50:1"));
  EXPECT_EQ(video.size() - video.find("FRAME"), 3 * (6 + 32 * 24));
}

TEST_F(SceneCli, MistakesAreNamedAndNothingIsWritten) {
  work.write("bad.glb", "glTF");
  expect_error("gaso render bad.glb out.mp4", 1, "cannot read the model 'bad.glb'");
  expect_error("gaso render gone.obj out.png", 1, "gone.obj");
  expect_error("gaso render in.png out.png", 2, "not named as a model");
  expect_error("gaso render sheet.obj in.png", 1, "-y");
  expect_error("gaso render sheet.obj out.png --size 100", 2, "WIDTHxHEIGHT");
  expect_error("gaso render sheet.obj out.png --size 999999x1", 2, "sides from 1 to");
  expect_error("gaso render sheet.obj out.png --background red", 2, "RRGGBB");
  expect_error("gaso render sheet.obj out.y4m --frames 0", 2, "--frames");
  expect_error("gaso view in.png -f gausian", 2, "did you mean");
  expect_error("gaso view in.png -f @gone.chain", 1, "gone.chain");
  expect_error("gaso view gone.png", 1, "gone.png");
  // SDL's own attempts may print something first.
  const Outcome outcome =
      shell("env -u DISPLAY -u WAYLAND_DISPLAY -u XDG_RUNTIME_DIR gaso view in.png");
  EXPECT_EQ(outcome.status, 1);
  EXPECT_THAT(outcome.err, testing::HasSubstr("error: cannot open a window"));
}

TEST_F(SceneCli, ViewShowsThePictureUprightAndPrintsItsChain) {
  GASO_NEED_DISPLAY();
  if (shell("ffmpeg -devices | grep x11grab").status != 0)
    GTEST_SKIP() << "ffmpeg cannot take a screenshot";
  const Display display;
  const Image picture = noise_image(layout_of(400, 400, "rgb8"));
  save(picture, work / "square.png");
  save(Pipeline::parse("invert | crop(300, 100, 64, 200)")(picture), work / "wanted.ppm");
  const Outcome outcome = shell(R"(
    # Mesa is unloaded with the window, and its globals then look like leaks.
    LSAN_OPTIONS=detect_leaks=0 timeout 120 gaso view square.png -f 'invert | gamma(1)' --size 700x430 &
    for try in $(seq 200); do
      ffmpeg -v error -y -f x11grab -draw_mouse 0 -i $DISPLAY -vf crop=64:200:300:100 -frames:v 1 shown.ppm
      cmp -s shown.ppm wanted.ppm && break
    done
    xdotool mousemove 9 9 key p key q
    wait $!)");
  EXPECT_EQ(outcome.status, 0) << outcome.err;
  EXPECT_EQ(outcome.out, "invert | gamma(1)\n");
  EXPECT_TRUE(identical(load(work / "shown.ppm"), load(work / "wanted.ppm")));
}

}  // namespace
}  // namespace gaso::test
