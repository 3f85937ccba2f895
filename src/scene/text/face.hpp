#pragma once

#include <glm/vec2.hpp>
#include <memory>
#include <span>
#include <vector>

#include "gaso/image.hpp"
#include "scene/text/system_fonts.hpp"

namespace gaso::scene {

// Lengths are in pixels, with y down.
struct ShapedGlyph {
  unsigned id = 0;
  std::size_t cluster = 0;  // The place of its first character.
  glm::vec2 offset{0};
  float advance = 0;
};

struct GlyphImage {
  Image image;           // White, with coverage as alpha. It has no pixels for a blank.
  glm::ivec2 corner{0};  // From the pen on the baseline.
};

// One face of a font's file at one size, through FreeType and HarfBuzz.
class Face {
 public:
  Face(const FontFile& file, float size);
  Face(const Face&) = delete;
  Face& operator=(const Face&) = delete;
  ~Face();

  const FontFile& file() const { return file_; }
  float ascent() const;
  float line_height() const;
  bool has(char32_t character) const;
  // Those from `begin` to `end`, from left to right.
  std::vector<ShapedGlyph> shape(std::span<const std::uint32_t> line, std::size_t begin,
                                 std::size_t end) const;
  GlyphImage draw(unsigned glyph) const;

 private:
  struct Libraries;

  FontFile file_;
  std::unique_ptr<Libraries> libraries_;
};

// Bytes that are not UTF-8 become U+FFFD.
std::vector<std::uint32_t> characters_of(std::string_view text);
// Whether it belongs with the character before it, as an accent does.
bool is_mark(char32_t character);

}  // namespace gaso::scene
