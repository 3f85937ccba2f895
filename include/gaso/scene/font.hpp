#pragma once

#include <filesystem>
#include <memory>
#include <string_view>
#include <vector>

#include "gaso/scene/sprite.hpp"

namespace gaso::scene {

struct TextOptions {
  Color color{1};
  float width = 0;  // If above 0, longer lines are broken, at a space if they have one.
};

// A typeface at one size, in pixels to the em. Characters that it lacks come from the system's
// other fonts, or show as a box. Copies share their glyphs.
class Font {
 public:
  // A TrueType or OpenType file.
  Font(const Graphics& graphics, const std::filesystem::path& file, float size);
  // An installed family; or "sans-serif", "serif" or "monospace" for the system's choice.
  static Font installed(const Graphics& graphics, std::string_view family, float size);

  // UTF-8 text with its top left corner at `position`, for Canvas::draw.
  std::vector<Sprite> sprites(std::string_view text, glm::vec2 position,
                              const TextOptions& options = {}) const;
  glm::vec2 measure(std::string_view text, const TextOptions& options = {}) const;
  float line_height() const;

 private:
  struct State;
  explicit Font(std::shared_ptr<State> state);

  std::shared_ptr<State> state_;
};

}  // namespace gaso::scene
