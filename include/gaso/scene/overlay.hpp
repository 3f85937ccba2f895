#pragma once

#include <chrono>
#include <deque>
#include <string>

#include "gaso/scene/canvas.hpp"
#include "gaso/scene/font.hpp"

namespace gaso::scene {

// Shows frames a second, the time of a frame with a graph of the latest, and draw calls.
class DebugOverlay {
 public:
  explicit DebugOverlay(const Graphics& graphics);

  // Call it once in each frame: it times the gaps between its calls.
  void draw(Canvas& canvas, glm::vec2 position = {8, 8});
  // What the last call showed.
  const std::string& text() const { return text_; }

 private:
  Font font_;
  std::optional<std::chrono::steady_clock::time_point> last_call_;
  std::deque<float> milliseconds_;
  std::int64_t draw_calls_ = 0;
  std::string text_;
};

}  // namespace gaso::scene
