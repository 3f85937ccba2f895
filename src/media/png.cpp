#include <png.h>

#include <array>
#include <bit>
#include <cstring>

#include "image/layout.hpp"
#include "media/orientation.hpp"
#include "media/picture.hpp"
#include "media/png_chunks.hpp"

namespace gaso::media {
namespace {

constexpr std::array<std::string_view, 1> extensions{".png"};
// By the number of channels, less one.
constexpr std::array color_types{PNG_COLOR_TYPE_GRAY, PNG_COLOR_TYPE_GRAY_ALPHA, PNG_COLOR_TYPE_RGB,
                                 PNG_COLOR_TYPE_RGB_ALPHA};
constexpr double best_deflate_ratio = 1032;
// Higher levels take several times as long to save a few percent.
constexpr int compression_level = 4;

// libpng's state. Its error callback must not return; ours throws where C would jump.
class Session {
 public:
  enum class Mode : std::uint8_t { read, write };

  explicit Session(Mode mode) : mode_(mode) {
    const auto ignore = [](png_structp, png_const_charp) {};
    png = mode == Mode::read
              ? png_create_read_struct(PNG_LIBPNG_VER_STRING, nullptr, on_read_error, ignore)
              : png_create_write_struct(PNG_LIBPNG_VER_STRING, nullptr, on_write_error, ignore);
    info = png_create_info_struct(png);
    if (info == nullptr) {
      destroy();
      throw std::bad_alloc();
    }
    png_set_user_limits(png, max_extent, max_extent);
  }
  Session(const Session&) = delete;
  Session& operator=(const Session&) = delete;
  ~Session() { destroy(); }

  png_structp png = nullptr;
  png_infop info = nullptr;

 private:
  static void on_read_error(png_structp /*png*/, png_const_charp message) {
    fail("the PNG data is damaged ({})", message);
  }
  static void on_write_error(png_structp /*png*/, png_const_charp message) {
    fail("the PNG encoder failed ({})", message);
  }
  void destroy() {
    if (mode_ == Mode::read) {
      png_destroy_read_struct(&png, &info, nullptr);
    } else {
      png_destroy_write_struct(&png, &info);
    }
  }

  Mode mode_;
};

void take_bytes(png_structp png, png_bytep data, std::size_t count) {
  auto& unread = *static_cast<std::string_view*>(png_get_io_ptr(png));
  if (count > unread.size()) fail_cut_off();
  std::memcpy(data, unread.data(), count);
  unread.remove_prefix(count);
}

void give_bytes(png_structp png, png_bytep data, std::size_t count) {
  static_cast<OutputFile*>(png_get_io_ptr(png))->write({reinterpret_cast<char*>(data), count});
}

void use_native_byte_order(png_structp png) {
  if constexpr (std::endian::native == std::endian::little) png_set_swap(png);
}

Decoded decode(std::string_view bytes, const LoadOptions& /*options*/) {
  const PngChunks chunks(bytes);
  const Session session(Session::Mode::read);
  png_structp png = session.png;
  png_infop info = session.info;
  png_set_read_fn(png, &bytes, take_bytes);
  // Text and profiles are not used, and could be made to unpack to any size.
  png_set_keep_unknown_chunks(png, PNG_HANDLE_CHUNK_NEVER, nullptr, -1);
  // Skipping a damaged chunk could lose the transparency in silence.
  png_set_crc_action(png, PNG_CRC_ERROR_QUIT, PNG_CRC_ERROR_QUIT);
  png_read_info(png, info);

  Layout layout{.width = static_cast<int>(png_get_image_width(png, info)),
                .height = static_cast<int>(png_get_image_height(png, info))};
  const double raw_bytes = static_cast<double>(png_get_rowbytes(png, info)) * layout.height;
  if (raw_bytes > best_deflate_ratio * static_cast<double>(bytes.size())) {
    fail_too_short_for(layout.width, layout.height);
  }

  png_set_expand(png);  // Palettes, depths under 8 bits and colour keys.
  use_native_byte_order(png);
  const int passes = png_set_interlace_handling(png);
  png_read_update_info(png, info);
  layout.format.channels = channels_by_count.at(png_get_channels(png, info) - 1);
  layout.format.type = png_get_bit_depth(png, info) == 16 ? SampleType::u16 : SampleType::u8;
  if (layout.format.has_alpha()) layout.tags.alpha = Alpha::straight;

  Image image(layout);
  const auto plane = image.view().planes[0];
  for (int pass = 0; pass < passes; ++pass) {
    for (int y = 0; y < layout.height; ++y) {
      png_read_row(png, reinterpret_cast<png_bytep>(plane.row(y)), nullptr);
    }
  }
  png_read_end(png, nullptr);
  return {turn_upright(std::move(image), exif_orientation(chunks.data("eXIf"))), chunks.losses()};
}

Storage storage_for(const Layout& layout) {
  return picture_storage(
      layout, {.name = "PNG", .deepest = SampleType::u16, .alpha = true, .extent = max_extent});
}

void encode(const ConstView& image, OutputFile& file, const SaveOptions& /*options*/) {
  const Session session(Session::Mode::write);
  png_structp png = session.png;
  const Layout& layout = image.layout;
  png_set_write_fn(png, &file, give_bytes, [](png_structp) {});
  png_set_compression_level(png, compression_level);
  png_set_IHDR(png, session.info, layout.width, layout.height, 8 * sample_bytes(layout.format.type),
               color_types.at(layout.format.channel_count() - 1), PNG_INTERLACE_NONE,
               PNG_COMPRESSION_TYPE_DEFAULT, PNG_FILTER_TYPE_DEFAULT);
  png_write_info(png, session.info);
  use_native_byte_order(png);
  for (int y = 0; y < layout.height; ++y) {
    png_write_row(png, reinterpret_cast<png_const_bytep>(image.planes[0].row(y)));
  }
  png_write_end(png, nullptr);
}

}  // namespace

constinit const Codec png_codec{"\x89PNG\r\n\x1a\n", extensions, decode, storage_for, encode};

}  // namespace gaso::media
