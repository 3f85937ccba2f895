// gaso::scene's window and input. They are here because they need the viewer's X server.
#include "in_window.hpp"

namespace gaso::scene {
namespace {

using test::Display;

class Window : public test::InWindow {
 protected:
  Window() {
    loop.update = [this](const Input& given, float) { input = given; };
  }

  Input input;
};

TEST_F(Window, OneUpdateSeesEachTap) {
  Display::send("mousemove 100 50 key a key shift+b click 3 click 4 keydown Left");
  int presses = 0;
  std::string typed;
  float wheel = 0;
  ASSERT_TRUE(runs_until([&] {
    presses += input.keys.pressed(Key::a) + input.keys.released(Key::a) +
               input.mouse.pressed(MouseButton::right);
    typed += input.typed;
    wheel += input.mouse.wheel;
    return input.keys.down(Key::left) && !input.keys.pressed(Key::left);
  }));
  EXPECT_EQ(presses, 3);
  EXPECT_EQ(typed, "aB");
  EXPECT_EQ(wheel, 1);
  EXPECT_EQ(input.mouse.position, glm::vec2(100, 50));
}

TEST_F(Window, ControllersComeAndGoAndHaveDeadZones) {
  std::optional<test::VirtualPad> first(std::in_place);
  test::VirtualPad second;
  const Controller& pad = input.controllers[1];
  ASSERT_TRUE(runs_until([&] { return pad.connected; }));
  second.move(SDL_CONTROLLER_AXIS_LEFTX, 0.15F);
  second.move(SDL_CONTROLLER_AXIS_RIGHTY, -0.6F);
  second.move(SDL_CONTROLLER_AXIS_TRIGGERRIGHT, 1);
  second.hold(Button::b, true);
  first->hold(Button::a, true);
  ASSERT_TRUE(runs_until([&] { return pad.pressed(Button::b); }));
  EXPECT_EQ(pad.left_stick, glm::vec2(0));
  EXPECT_THAT(pad.right_stick, IsNear(glm::vec2(0, 0.5F), 1e-3));
  EXPECT_EQ(glm::vec2(pad.left_trigger, pad.right_trigger), glm::vec2(0, 1));

  first.reset();
  ASSERT_TRUE(runs_until([&] { return !input.controllers[0].connected; }));
  EXPECT_TRUE(input.controllers[0].released(Button::a));
  EXPECT_TRUE(pad.down(Button::b));
  first.emplace();
  EXPECT_TRUE(runs_until([&] { return input.controllers[0].connected; }));
}

TEST_F(Window, TheCanvasFollowsItsSizeAndTexturesOutliveIt) {
  screen->set_title("resized");
  Display::send("search --name resized windowsize 300 200");
  EXPECT_TRUE(runs_until([&] { return screen->canvas().size() == glm::ivec2(300, 200); }));
  EXPECT_THAT([] { Screen(); }, test::fails_with<UsageError>("already open"));
  screen->canvas().clear(red);
  const Texture kept = screen->canvas().texture();
  screen.reset();
  EXPECT_EQ(pixel_at(kept.read(), {5, 5}), pixel_of(red));
}

}  // namespace
}  // namespace gaso::scene
