#include "gaso/scene/overlay.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <numeric>
#include <utility>

namespace gaso::scene {

DebugOverlay::DebugOverlay(const Graphics& graphics)
    : font_(Font::installed(graphics, "monospace", 13)),
      draw_calls_(graphics.counters().draw_calls) {}

void DebugOverlay::draw(Canvas& canvas, glm::vec2 position) {
  constexpr std::size_t kept_frames = 120;
  constexpr float margin = 6;
  constexpr float graph_height = 28;
  constexpr float slow = 1000.0F / 30;  // The top of the graph.

  const auto now = std::chrono::steady_clock::now();
  if (const auto last = std::exchange(last_call_, now)) {
    milliseconds_.push_back(std::chrono::duration<float, std::milli>(now - *last).count());
  }
  if (milliseconds_.size() > kept_frames) milliseconds_.pop_front();
  const float total = std::accumulate(milliseconds_.begin(), milliseconds_.end(), 0.0F);
  const float mean = total > 0 ? total / milliseconds_.size() : 0;
  text_ = fmt::format("{:5.0f} fps {:6.2f} ms\n{:5} draw calls", mean > 0 ? 1000 / mean : 0, mean,
                      canvas.graphics().counters().draw_calls - draw_calls_);

  const glm::vec2 words = font_.measure(text_);
  const glm::vec2 inside(words.x, words.y + margin + graph_height);
  std::vector<Sprite> sprites{
      {.position = position, .scale = inside + 2 * margin, .tint = {0, 0, 0, 0.65F}}};
  const float bar = inside.x / kept_frames;
  glm::vec2 foot = position + margin + glm::vec2(0, inside.y);
  for (const float time : milliseconds_) {
    sprites.push_back(
        {.position = foot,
         .scale = {bar, -std::clamp(graph_height * time / slow, 1.0F, graph_height)},
         .tint = time > slow ? Color(1, 0.45F, 0.35F, 1) : Color(0.45F, 0.85F, 0.55F, 1)});
    foot.x += bar;
  }
  std::ranges::move(font_.sprites(text_, position + margin), std::back_inserter(sprites));
  canvas.draw(sprites);
  draw_calls_ = canvas.graphics().counters().draw_calls;
}

}  // namespace gaso::scene
