// What the keyboard, the mouse and game controllers have done since the last update.
#pragma once

#include <array>
#include <bitset>
#include <cstdint>
#include <glm/vec2.hpp>
#include <string>

namespace gaso::scene {

// Places on the keyboard, named for what a US one has there. The numbers are USB's.
// clang-format off
enum class Key : std::uint8_t {
  a = 4, b, c, d, e, f, g, h, i, j, k, l, m, n, o, p, q, r, s, t, u, v, w, x, y, z,
  digit1, digit2, digit3, digit4, digit5, digit6, digit7, digit8, digit9, digit0,
  enter, escape, backspace, tab, space, minus, equals, left_bracket, right_bracket, backslash,
  semicolon = 51, apostrophe, grave, comma, period, slash, caps_lock,
  f1, f2, f3, f4, f5, f6, f7, f8, f9, f10, f11, f12,
  insert = 73, home, page_up, forward_delete, end, page_down, right, left, down, up,
  left_control = 224, left_shift, left_alt, left_super,
  right_control, right_shift, right_alt, right_super,
};

// As on an Xbox controller.
enum class Button : std::uint8_t {
  a, b, x, y, back, guide, start, left_stick, right_stick, left_shoulder, right_shoulder,
  up, down, left, right,
};
// clang-format on

enum class MouseButton : std::uint8_t { left, middle, right };

// Exactly one update sees each press and each release, however short the tap or long the frame.
template <class Name>
class Switches {
 public:
  bool down(Name name) const { return down_[index(name)]; }
  bool pressed(Name name) const { return pressed_[index(name)]; }
  bool released(Name name) const { return released_[index(name)]; }

  // A Screen calls these two; so can a test or a replay.
  void set(Name name, bool is_down) {
    if (is_down != down(name)) (is_down ? pressed_ : released_).set(index(name));
    down_[index(name)] = is_down;
  }
  void forget_changes() { pressed_ = released_ = {}; }

 private:
  static std::size_t index(Name name) { return static_cast<std::size_t>(name); }

  std::bitset<256> down_, pressed_, released_;
};

struct Mouse : Switches<MouseButton> {
  glm::vec2 position{0};  // In pixels of the canvas.
  glm::vec2 movement{0};
  float wheel = 0;  // In notches away from the user.
  bool inside = false;
};

// One that is not connected is at rest.
struct Controller : Switches<Button> {
  bool connected = false;
  std::string name;
  // Within the unit circle, with y up. They are 0 in the dead zone, and grow from 0 at its edge.
  glm::vec2 left_stick{0};
  glm::vec2 right_stick{0};
  float left_trigger = 0;  // From 0 to 1.
  float right_trigger = 0;
};

struct Input {
  Switches<Key> keys;
  std::string typed;  // UTF-8, by the user's own layout, and repeated while a key is held.
  Mouse mouse;
  // A new controller takes the first free place, and keeps it until it is unplugged.
  std::array<Controller, 8> controllers;
};

}  // namespace gaso::scene
