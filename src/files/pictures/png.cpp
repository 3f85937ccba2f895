#include <libdeflate.h>
#include <png.h>

#include <array>
#include <climits>
#include <new>

#include "pictures/bytes.hpp"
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

// Where the chunk that starts at `at` ends.
std::uint64_t end_of_chunk(const FileBytes& file, std::uint64_t at, std::string& start) {
  start.resize(8);
  if (file.read_at(at, start.data(), start.size()) < start.size()) fail_cut_off();
  const std::uint64_t end = at + 12 + number_at(start, 0, 4);
  if (end > file.view().size()) fail_cut_off();
  return end;
}

class PngRows final : public RowReader {
 public:
  PngRows(const FileBytes& file, const LoadOptions& options) : file_(file) {
    png_structp png = session_.png;
    png_infop info = session_.info;
    png_set_read_fn(png, this, take_bytes);
    png_set_compression_buffer_size(png, 1 << 17);
    png_set_user_limits(png, max_extent, max_extent);
    // libpng would unpack text that is not used, and rejects profiles that viewers accept.
    png_set_keep_unknown_chunks(png, PNG_HANDLE_CHUNK_NEVER, nullptr, -1);
    // Skipping a damaged chunk could lose the transparency in silence.
    png_set_crc_action(png, PNG_CRC_ERROR_QUIT, PNG_CRC_ERROR_QUIT);
    png_read_info(png, info);

    const auto width = static_cast<int>(png_get_image_width(png, info));
    const auto height = static_cast<int>(png_get_image_height(png, info));
    if (png_get_rowbytes(png, info) * height > best_deflate_ratio * file.view().size()) {
      fail_too_short_for(width, height);
    }

    as_indices_ =
        options.palette_indices && (png_get_color_type(png, info) == PNG_COLOR_TYPE_PALETTE ||
                                    png_get_bit_depth(png, info) < 8);
    as_indices_ ? png_set_packing(png)
                : png_set_expand(png);  // Palettes, depths under 8 bits and colour keys.
    png_set_swap(png);
    passes_ = png_set_interlace_handling(png);
    png_read_update_info(png, info);
    const SampleType type = png_get_bit_depth(png, info) == 16 ? SampleType::u16 : SampleType::u8;
    layout_ = picture_layout(width, height, png_get_channels(png, info), type);
  }

  const Layout& layout() const { return layout_; }
  // If so, it must be read all at once.
  bool is_interlaced() const { return passes_ > 1; }

  void read(const Rectangle& part, const View& to) override {
    for (; next_row_ < part.y; ++next_row_) png_read_row(session_.png, nullptr, nullptr);
    for (int pass = 0; pass < passes_; ++pass) {
      for (int y = 0; y < part.height; ++y)
        png_read_row(session_.png, reinterpret_cast<png_bytep>(to.planes[0].row(y)), nullptr);
    }
    next_row_ += part.height;
  }

  std::vector<std::string> finish() override {
    next_row_ == layout_.height ? png_read_end(session_.png, nullptr) : check_present_chunk();
    return {};
  }

  // Reads the chunks that are not samples.
  void read_metadata(Decoded& decoded) const {
    std::string others(png_signature);
    std::uint64_t at = others.size();
    for (std::string start; !start.ends_with("IEND");) {
      const std::uint64_t end = end_of_chunk(file_, at, start);
      if (start.ends_with("fdAT")) {
        others += png_chunk("fdAT", "-");
      } else if (!start.ends_with("IDAT")) {
        others += file_.view().substr(at, end - at);
      }
      at = end;
    }
    read_png_metadata(others, decoded);
    if (as_indices_) decoded.metadata.icc.clear(), decoded.image.tags() = {};
    note_trailing_data(file_.view().substr(at), decoded);
  }

 private:
  static void take_bytes(png_structp png, png_bytep data, std::size_t count) {
    auto& rows = *static_cast<PngRows*>(png_get_io_ptr(png));
    if (rows.file_.read_at(rows.position_, data, count) < count) fail_cut_off();
    rows.position_ += count;
  }

  // libpng checks a chunk only at its end, and the last rows that were read came from this one.
  void check_present_chunk() const {
    std::string bytes;
    std::uint64_t at = png_signature.size();
    std::uint64_t end = 0;
    while ((end = end_of_chunk(file_, at, bytes)) < position_) at = end;
    std::uint32_t sum = 0;
    for (at += 4; at < end - 4; at += bytes.size()) {
      bytes.resize(std::min<std::uint64_t>(end - 4 - at, 1 << 18));
      sum = libdeflate_crc32(sum, bytes.data(), file_.read_at(at, bytes.data(), bytes.size()));
    }
    if (sum != number_at(file_.view(), end - 4, 4))
      PngSession::on_error(nullptr, "IDAT: CRC error");
  }

  const FileBytes& file_;
  const PngSession session_;
  std::uint64_t position_ = 0;
  Layout layout_;
  bool as_indices_ = false;
  int passes_ = 1;
  int next_row_ = 0;
};

Decoded decode_png(std::string_view bytes, const LoadOptions& options) {
  const FileBytes file(bytes);
  PngRows rows(file, options);
  Decoded decoded{Image(rows.layout())};
  rows.read(all_of({rows.layout().width, rows.layout().height}), decoded.image);
  rows.finish();
  rows.read_metadata(decoded);
  return decoded;
}

Opened open_png(const FileBytes& file, const LoadOptions& options, InParallel /*in_parallel*/) {
  auto rows = std::make_unique<PngRows>(file, options);
  if (rows->is_interlaced()) return {};
  Decoded decoded{without_samples(rows->layout())};
  rows->read_metadata(decoded);
  return {std::move(decoded), std::move(rows)};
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
    .can_be_bilevel = true,
    .recognises = [](std::string_view start) { return has_signature(start, png_signature); },
    .decode = decode_png,
    .open = open_png,
    .storage_for = png_storage,
    .encode = encode_with<PngWriter>,
    .start = start_with<PngWriter>};

}  // namespace gaso::pictures
