#pragma once

#include <hb-ft.h>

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
  Face(Face&&) = delete;

  const FontFile& file() const { return file_; }
  float ascent() const;
  float line_height() const;
  bool has(char32_t character) const;
  // Those from `begin` to `end`, from left to right.
  std::vector<ShapedGlyph> shape(std::span<const std::uint32_t> line, std::size_t begin,
                                 std::size_t end) const;
  GlyphImage draw(unsigned glyph) const;

 private:
  FontFile file_;
  std::string bytes_;
  std::unique_ptr<FT_LibraryRec_, decltype(&FT_Done_FreeType)> freetype_{nullptr, FT_Done_FreeType};
  FT_Face face_ = nullptr;  // It goes with the library.
  std::unique_ptr<hb_font_t, decltype(&hb_font_destroy)> shaper_{nullptr, hb_font_destroy};
};

// Bytes that are not UTF-8 become U+FFFD.
std::vector<std::uint32_t> characters_of(std::string_view text);
// Whether it belongs with the character before it, as an accent does.
bool is_mark(char32_t character);

}  // namespace gaso::scene
