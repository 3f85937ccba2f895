#pragma once

#include <cstdint>
#include <functional>
#include <memory>
#include <optional>
#include <string>

#include "gaso/scene/canvas.hpp"
#include "gaso/scene/input.hpp"

namespace gaso::scene {

struct ScreenOptions {
  std::string title = "gaso";
  glm::ivec2 size{1280, 720};
  int samples = 4;
  bool window = true;  // If false, it needs no display and has no input.
  bool vsync = true;
  float dead_zone = 0.2F;  // Of a stick's travel. A trigger's is half as much.
};

// In a window, `update` is called once for each step of real time, and `draw` as often as the
// display takes a frame. Time beyond a quarter of a second in one frame is dropped. Without a
// window, each frame is one step and none waits, so every run is the same.
struct Loop {
  std::function<void(const Input& input, float seconds)> update;
  std::function<void(Canvas& canvas)> draw;
  float step = 1.0F / 60;
  std::optional<std::int64_t> frames;  // It ends after so many.
};

// A canvas and a loop, in a window or without one. A process has one window at a time.
class Screen {
 public:
  explicit Screen(const ScreenOptions& options = {});
  Screen(const Screen&) = delete;
  Screen& operator=(const Screen&) = delete;
  ~Screen();

  const Graphics& graphics() const;
  // It takes the window's size before each frame, and is clear after a change.
  Canvas& canvas();
  void set_title(const std::string& title);

  // Returns when the user closes the window, or after `stop`.
  void run(const Loop& loop);
  void stop();

 private:
  struct State;
  std::unique_ptr<State> state_;
};

}  // namespace gaso::scene
