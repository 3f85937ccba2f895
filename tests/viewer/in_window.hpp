#pragma once

#include <SDL.h>

#include <chrono>
#include <optional>

#include "display.hpp"
#include "scene/drawing.hpp"

namespace gaso::test {

// A game controller that exists only in SDL.
class VirtualPad {
 public:
  VirtualPad()
      : joystick_(SDL_JoystickOpen(SDL_JoystickAttachVirtual(SDL_JOYSTICK_TYPE_GAMECONTROLLER,
                                                             SDL_CONTROLLER_AXIS_MAX,
                                                             SDL_CONTROLLER_BUTTON_MAX, 0))) {
    for (const auto trigger : {SDL_CONTROLLER_AXIS_TRIGGERLEFT, SDL_CONTROLLER_AXIS_TRIGGERRIGHT})
      move(trigger, -1);
  }
  VirtualPad(const VirtualPad&) = delete;
  VirtualPad& operator=(const VirtualPad&) = delete;
  ~VirtualPad() {
    for (int device = 0; device < SDL_NumJoysticks(); ++device) {
      if (SDL_JoystickGetDeviceInstanceID(device) == SDL_JoystickInstanceID(joystick_))
        SDL_JoystickDetachVirtual(device);
    }
    SDL_JoystickClose(joystick_);
  }

  // From -1 to 1, for a trigger too.
  void move(SDL_GameControllerAxis axis, float to) {
    SDL_JoystickSetVirtualAxis(joystick_, axis,
                               to == -1 ? SDL_JOYSTICK_AXIS_MIN : to * SDL_JOYSTICK_AXIS_MAX);
  }
  void hold(scene::Button button, bool is_down) {
    SDL_JoystickSetVirtualButton(joystick_, static_cast<int>(button), is_down);
  }

 private:
  SDL_Joystick* joystick_;
};

class InWindow : public testing::Test {
 protected:
  void SetUp() override {
    GASO_NEED_DISPLAY();
    display.emplace();
    screen.emplace(scene::ScreenOptions{.size = {Display::width, Display::height}, .samples = 1});
  }

  // Runs `loop` until an update finds that the condition holds. False if that takes 30 s.
  bool runs_until(const std::function<bool()>& holds) {
    const auto deadline = std::chrono::steady_clock::now() + std::chrono::seconds(30);
    bool held = false;
    screen->run({[&](const scene::Input& input, float seconds) {
                   loop.update(input, seconds);
                   held = holds();
                   if (held || std::chrono::steady_clock::now() > deadline) screen->stop();
                 },
                 loop.draw});
    return held;
  }

  // A driver that goes with its window would leave its globals behind, as if they had leaked.
  scene::Graphics keeps_the_driver;
  std::optional<Display> display;
  std::optional<scene::Screen> screen;
  scene::Loop loop;
};

}  // namespace gaso::test
