// The viewer in a real window. Its stage is 400x400, or 40 less high above a time line.
#include "viewer/viewer.hpp"

#include <atomic>

#include "base/error.hpp"
#include "base/files.hpp"
#include "in_window.hpp"
#include "support/files.hpp"

namespace gaso::viewer {
namespace {

using scene::Button;
using scene::Pixel;
using test::Display;
using testing::ElementsAre;
using testing::HasSubstr;

// Gray frames of 20x20 at 10 a second. A pixel of frame f is x + 2 f.
std::string ramp_y4m(int frames) {
  std::string bytes = "YUV4MPEG2 W20 H20 F10:1 Ip Cmono XCOLORRANGE=FULL\n";
  for (int frame = 0; frame < frames; ++frame) {
    bytes += "FRAME\n";
    for (int i = 0; i < 400; ++i) bytes += static_cast<char>(i % 20 + 2 * frame);
  }
  return bytes;
}

class Viewing : public test::InWindow {
 protected:
  void open(Options options, std::string_view chain) {
    const std::filesystem::path file = folder.write("a.chain", chain);
    options.recipe = {.read_chain = [file] { return Pipeline::from_file(file); },
                      .chain_file = file};
    options.print = [this](const std::string& text) { printed.push_back(text); };
    options.report = [this](const std::string& text) { reported.push_back(text); };
    loop = viewer.emplace(*screen, std::move(options)).loop();
  }
  void open_clip(int frames, std::string_view chain) {
    const std::filesystem::path file = folder.write("ramp.y4m", ramp_y4m(frames));
    open({.clip = std::make_shared<Clip>(
              Footage{[file](auto& options) { return video::open_reader(file, options); }})},
         chain);
  }

  // Returns when the viewer has seen these events, and has shown their effect.
  void perform(const std::string& events) {
    Display::send(events + " key F12");
    bool has_arrived = false;
    const auto update = loop.update;
    loop.update = [&](const scene::Input& input, float seconds) {
      has_arrived |= input.keys.released(scene::Key::f12);
      update(input, seconds);
    };
    EXPECT_TRUE(runs_until([&] { return has_arrived && viewer->is_at_rest(); })) << events;
    loop.update = update;
  }
  Pixel at(glm::ivec2 place) { return scene::pixel_at(screen->canvas().read(), place); }
  bool comes_to_show(glm::ivec2 place, int gray) {
    return runs_until(
        [&] { return viewer->is_at_rest() && at(place) == Pixel(gray, gray, gray, 255); });
  }

  test::TemporaryFolder folder;
  std::vector<std::string> printed, reported;
  std::optional<Viewer> viewer;
};

TEST_F(Viewing, AnAlbumWaitsAndGoesByOnePicture) {
  const std::filesystem::path file = folder.write("ramp.y4m", ramp_y4m(3));
  const auto album = std::make_shared<Clip>(
      Footage{[file](auto& options) { return video::open_reader(file, options); },
              true,
              {"a.jpg", "100%s.png", "c.jpg"}});
  open({.clip = album}, "");
  ASSERT_TRUE(runs_until([&] { return viewer->is_at_rest(); }));
  perform("key Right");
  EXPECT_EQ(album->caption(), "100%s.png  (2 of 3)");
  perform("key Left");
  EXPECT_EQ(album->caption(), "a.jpg  (1 of 3)");
}

TEST_F(Viewing, SplitsZoomsPansAndTellsAPixelsValue) {
  open_clip(1, "invert");
  perform("mousemove 110 70");
  EXPECT_EQ(viewer->probe(), "before (5, 3)  Y 5");
  EXPECT_EQ(at({110, 300}), Pixel(5, 5, 5, 255));
  EXPECT_EQ(at({310, 300}), Pixel(240, 240, 240, 255));

  perform("mousemove 200 100 mousedown 1");
  perform("mousemove 50 100 mouseup 1");
  perform("mousemove 110 70");
  EXPECT_EQ(viewer->probe(), "after (5, 3)  Y 250");

  perform("click --repeat 4 --delay 1 4");  // Twice as large, about the pointer.
  EXPECT_EQ(viewer->probe(), "after (5, 3)  Y 250");
  EXPECT_EQ(at({190, 300}).r, 255 - 7);
  perform("mousedown 1");
  perform("mousemove 150 70 mouseup 1");
  EXPECT_EQ(at({190, 300}).r, 255 - 6);
  perform("key f key s");
  EXPECT_EQ(at({10, 300}).r, 255);
  EXPECT_THAT(reported, ElementsAre());
}

TEST_F(Viewing, ASliderTunesThePictureAndTheChainThatIsPrinted) {
  open_clip(1, R"(expr("level", level=0.25))");
  perform("mousemove 540 47");
  perform("mousedown 1");
  perform("mousemove 699 47");
  EXPECT_EQ(at({310, 300}), Pixel(255));
  perform("mouseup 1");
  perform("key p");
  perform("mousemove 600 47");
  perform("keydown ctrl mousedown 1");
  perform("mouseup 1 keyup ctrl");
  perform("key 0 period 2");
  perform("key Return");
  perform("key p");
  EXPECT_EQ(at({310, 300}), Pixel(51, 51, 51, 255));
  perform("click 3");
  perform("key p");
  EXPECT_THAT(printed, ElementsAre(HasSubstr("level=1)"), HasSubstr("level=0.2)"),
                                   HasSubstr("level=0.25)")));
}

TEST_F(Viewing, ReloadsAndShowsAnErrorOverTheLastGoodPicture) {
  const auto save = [&](const char* level) {
    write_file(folder / "a.glsl",
               fmt::format("#version 330\nout vec4 c;\nvoid main() {{ c = vec4({}); }}", level));
  };
  save("mistake");
  open_clip(1, R"(shader("a.glsl"))");
  EXPECT_TRUE(comes_to_show({310, 100}, 15));
  EXPECT_THAT(viewer->error(), HasSubstr("a.glsl:3"));
  save("0.2");
  EXPECT_TRUE(comes_to_show({310, 100}, 51));
  EXPECT_EQ(at({300, 380}), Pixel(51, 51, 51, 255));

  save("another");
  EXPECT_TRUE(runs_until([&] { return viewer->is_at_rest() && !viewer->error().empty(); }));
  EXPECT_EQ(at({310, 100}), Pixel(51, 51, 51, 255));
  EXPECT_GT(at({17, 380}).r, 200);
  folder.write("a.chain", "invert");
  EXPECT_TRUE(comes_to_show({310, 100}, 240));
  EXPECT_EQ(viewer->error(), "");
  EXPECT_THAT(reported, ElementsAre(HasSubstr("mistake"), HasSubstr("another")));
}

// A new thread for each would leave freed pictures in as many heaps as the machine has cores.
TEST_F(Viewing, DoesAllWorkOnOneThread) {
  const std::filesystem::path file = folder.write("a.chain", "invert");
  const std::filesystem::path ramp = folder.write("ramp.y4m", ramp_y4m(1));
  std::atomic<int> reads = 0;
  std::atomic<int> threads = 0;
  const auto read_chain = [&] {
    thread_local int reads_here = 0;
    ++reads;
    threads += reads_here++ == 0 ? 1 : 0;
    return Pipeline::from_file(file);
  };
  Viewer own(*screen, {.clip = std::make_shared<Clip>(Footage{
                           [&](auto& options) { return video::open_reader(ramp, options); }}),
                       .recipe = {.read_chain = read_chain, .chain_file = file}});
  loop = own.loop();
  ASSERT_TRUE(runs_until([&] { return own.is_at_rest(); }));
  folder.write("a.chain", "gamma(2)");
  ASSERT_TRUE(runs_until([&] { return reads > 1 && own.is_at_rest(); }));
  EXPECT_EQ(threads, 1);
}

TEST_F(Viewing, PlaysPausesStepsAndSeeks) {
  open_clip(100, "");
  ASSERT_TRUE(runs_until([&] { return viewer->timing().time > 0.15; }));
  perform("mousemove 25 100 key space");
  const auto frame_after = [&](const std::string& events) {
    perform(events);
    EXPECT_NEAR(viewer->timing().time, at({25, 100}).r / 20.0, 1e-6);
    return at({25, 100}).r / 2;
  };
  EXPECT_EQ(frame_after("key Home"), 0);
  EXPECT_EQ(frame_after("key period"), 1);
  EXPECT_EQ(frame_after("key Right"), 51);
  EXPECT_EQ(frame_after("key comma"), 50);
  EXPECT_EQ(frame_after("key Right"), 99);
  EXPECT_EQ(frame_after("key period"), 0);
  perform("mousemove 236 382");
  EXPECT_NEAR(frame_after("click 1"), 50, 1);

  test::VirtualPad pad;
  perform("");
  pad.hold(Button::a, true);
  EXPECT_TRUE(runs_until([&] { return viewer->timing().time > 5.3; }));
}

TEST_F(Viewing, OrbitsAModelByMouseAndController) {
  open({.model = folder.write("sheet.obj", "v -1 -1 0\nv 1 -1 0\nv 1 1 0\nv -1 1 0\nf 1 2 3 4\n")},
       "");
  const auto width = [&] {
    const Image shown = screen->canvas().read();
    int count = 0;
    for (int x = 0; x < 400; ++x)
      count += scene::pixel_at(shown, {x, 200}) != scene::pixel_at(shown, {0, 0});
    return count;
  };
  perform("mousemove 300 100");
  const int at_first = width();
  EXPECT_GT(at_first, 150);
  perform("mousedown 1");
  perform("mousemove 125 100 mouseup 1");  // To its edge.
  EXPECT_LT(width(), 10);

  test::VirtualPad pad;
  perform("");
  pad.move(SDL_CONTROLLER_AXIS_LEFTX, 0.5F);
  EXPECT_TRUE(runs_until([&] { return width() > 100; }));
  pad.move(SDL_CONTROLLER_AXIS_LEFTX, 0);
  pad.hold(Button::y, true);
  EXPECT_TRUE(runs_until([&] { return width() == at_first; }));
}

}  // namespace
}  // namespace gaso::viewer
