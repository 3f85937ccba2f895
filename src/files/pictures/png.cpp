#include <png.h>

#include <array>
#include <climits>
#include <cstring>
#include <new>

#include "pictures/deflate.hpp"
#include "pictures/picture.hpp"
#include "pictures/png_chunks.hpp"
#include "pictures/png_encode.hpp"

namespace gaso::pictures {
namespace {

constexpr std::array<std::string_view, 1> png_extensions{".png"};

// libpng's state. Its error callback must not return; ours throws where C would jump.
struct PngSession {
  PngSession() {
    png = png_create_read_struct(PNG_LIBPNG_VER_STRING, nullptr, on_error,
                                 [](png_structp, png_const_charp) {});
    info = png_create_info_struct(png);
    if (info == nullptr) {
      png_destroy_read_struct(&png, nullptr, nullptr);
      throw std::bad_alloc();
    }
  }
  PngSession(const PngSession&) = delete;
  PngSession& operator=(const PngSession&) = delete;
  ~PngSession() { png_destroy_read_struct(&png, &info, nullptr); }

  static void on_error(png_structp /*png*/, png_const_charp message) {
    fail("the PNG data is damaged ({})", message);
  }

  png_structp png = nullptr;
  png_infop info = nullptr;
};

void take_bytes(png_structp png, png_bytep data, std::size_t count) {
  auto& unread = *static_cast<std::string_view*>(png_get_io_ptr(png));
  if (count > unread.size()) fail_cut_off();
  std::memcpy(data, unread.data(), count);
  unread.remove_prefix(count);
}

Decoded decode_png(std::string_view bytes, const LoadOptions& options) {
  const PngSession session;
  png_structp png = session.png;
  png_infop info = session.info;
  std::string_view unread = bytes;
  png_set_read_fn(png, &unread, take_bytes);
  png_set_user_limits(png, max_extent, max_extent);
  // libpng would unpack text that is not used, and rejects profiles that viewers accept.
  png_set_keep_unknown_chunks(png, PNG_HANDLE_CHUNK_NEVER, nullptr, -1);
  // Skipping a damaged chunk could lose the transparency in silence.
  png_set_crc_action(png, PNG_CRC_ERROR_QUIT, PNG_CRC_ERROR_QUIT);
  png_read_info(png, info);

  const auto width = static_cast<int>(png_get_image_width(png, info));
  const auto height = static_cast<int>(png_get_image_height(png, info));
  if (png_get_rowbytes(png, info) * height > best_deflate_ratio * bytes.size()) {
    fail_too_short_for(width, height);
  }

  const bool as_indices =
      options.palette_indices &&
      (png_get_color_type(png, info) == PNG_COLOR_TYPE_PALETTE || png_get_bit_depth(png, info) < 8);
  as_indices ? png_set_packing(png)
             : png_set_expand(png);  // Palettes, depths under 8 bits and colour keys.
  png_set_swap(png);
  const int passes = png_set_interlace_handling(png);
  png_read_update_info(png, info);
  const SampleType type = png_get_bit_depth(png, info) == 16 ? SampleType::u16 : SampleType::u8;
  Decoded decoded{Image(picture_layout(width, height, png_get_channels(png, info), type))};
  const auto plane = decoded.image.view().planes[0];
  for (int pass = 0; pass < passes; ++pass) {
    for (int y = 0; y < height; ++y) {
      png_read_row(png, reinterpret_cast<png_bytep>(plane.row(y)), nullptr);
    }
  }
  png_read_end(png, nullptr);
  read_png_metadata(bytes, decoded);
  if (as_indices) decoded.metadata.icc.clear(), decoded.image.tags() = {};
  note_trailing_data(unread, decoded);
  return decoded;
}

Storage png_storage(const Layout& layout) {
  Storage storage = picture_storage(
      layout, {.name = png_codec.name,
               .deepest = SampleType::u16,
               .alpha = true,
               .room = {INT_MAX / 2, INT_MAX / 2, INT_MAX / 2, INT_MAX / 8, true, true}});
  storage.medium.holds_colour_tags = true;
  return storage;
}

}  // namespace

constinit const Codec png_codec{
    .name = "PNG",
    .extensions = png_extensions,
    .recognises = [](std::string_view start) { return has_signature(start, png_signature); },
    .decode = decode_png,
    .storage_for = png_storage,
    .encode = encode_png};

}  // namespace gaso::pictures
