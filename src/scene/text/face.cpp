#include "scene/text/face.hpp"

#include <cmath>

#include "base/error.hpp"
#include "base/files.hpp"

namespace gaso::scene {
namespace {

constexpr float units_in_pixel = 64;
constexpr int load_flags = FT_LOAD_TARGET_LIGHT | FT_LOAD_NO_BITMAP;

using Buffer = std::unique_ptr<hb_buffer_t, decltype(&hb_buffer_destroy)>;

std::span<const hb_glyph_info_t> contents_of(const Buffer& buffer) {
  return {hb_buffer_get_glyph_infos(buffer.get(), nullptr), hb_buffer_get_length(buffer.get())};
}

}  // namespace

Face::Face(const FontFile& file, float size) : file_(file), bytes_(read_file(file.path)) {
  FT_Library library = nullptr;
  if (FT_Init_FreeType(&library) != 0) throw std::bad_alloc();
  freetype_.reset(library);
  if (FT_New_Memory_Face(library, reinterpret_cast<const FT_Byte*>(bytes_.data()),
                         std::ssize(bytes_), file.index, &face_) != 0 ||
      !FT_IS_SCALABLE(face_) ||
      FT_Set_Char_Size(face_, 0, std::lround(size * units_in_pixel), 72, 72) != 0) {
    fail("cannot read the font '{}': it is damaged, or is not TrueType or OpenType",
         file.path.string());
  }
  shaper_.reset(hb_ft_font_create_referenced(face_));
  hb_ft_font_set_load_flags(shaper_.get(), FT_LOAD_NO_HINTING | FT_LOAD_NO_BITMAP);
}

float Face::ascent() const { return std::ceil(face_->size->metrics.ascender / units_in_pixel); }
float Face::line_height() const { return std::ceil(face_->size->metrics.height / units_in_pixel); }
bool Face::has(char32_t character) const { return FT_Get_Char_Index(face_, character) != 0; }

std::vector<ShapedGlyph> Face::shape(std::span<const std::uint32_t> line, std::size_t begin,
                                     std::size_t end) const {
  const Buffer buffer(hb_buffer_create(), hb_buffer_destroy);
  hb_buffer_add_codepoints(buffer.get(), line.data(), std::ssize(line), begin, end - begin);
  hb_buffer_guess_segment_properties(buffer.get());
  hb_shape(shaper_.get(), buffer.get(), nullptr, 0);
  const hb_glyph_position_t* position = hb_buffer_get_glyph_positions(buffer.get(), nullptr);
  std::vector<ShapedGlyph> glyphs;
  for (const hb_glyph_info_t& glyph : contents_of(buffer)) {
    glyphs.push_back({glyph.codepoint, glyph.cluster,
                      glm::vec2(position->x_offset, -position->y_offset) / units_in_pixel,
                      position->x_advance / units_in_pixel});
    ++position;
  }
  return glyphs;
}

GlyphImage Face::draw(unsigned glyph) const {
  if (FT_Load_Glyph(face_, glyph, load_flags | FT_LOAD_RENDER) != 0) {
    fail("the font '{}' is damaged: glyph {} cannot be drawn", file_.path.string(), glyph);
  }
  const FT_GlyphSlotRec& slot = *face_->glyph;
  const int width = slot.bitmap.width;
  const int height = slot.bitmap.rows;
  if (width == 0 || height == 0) return {};
  Image image({width, height, {Channels::graya}});
  std::byte* to = image.view().planes[0].data;
  for (std::ptrdiff_t y = 0; y < height; ++y) {
    for (const unsigned char coverage :
         std::span(slot.bitmap.buffer + y * slot.bitmap.pitch, width)) {
      *to++ = std::byte{255};
      *to++ = std::byte{coverage};
    }
  }
  return {std::move(image), {slot.bitmap_left, -slot.bitmap_top}};
}

std::vector<std::uint32_t> characters_of(std::string_view text) {
  const Buffer buffer(hb_buffer_create(), hb_buffer_destroy);
  hb_buffer_add_utf8(buffer.get(), text.data(), text.size(), 0, text.size());
  std::vector<std::uint32_t> characters;
  for (const hb_glyph_info_t& character : contents_of(buffer))
    characters.push_back(character.codepoint);
  return characters;
}

bool is_mark(char32_t character) {
  const auto category = hb_unicode_general_category(hb_unicode_funcs_get_default(), character);
  return category == HB_UNICODE_GENERAL_CATEGORY_NON_SPACING_MARK ||
         category == HB_UNICODE_GENERAL_CATEGORY_SPACING_MARK ||
         category == HB_UNICODE_GENERAL_CATEGORY_FORMAT;
}

}  // namespace gaso::scene
