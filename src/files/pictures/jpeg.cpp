#include <array>

#include "pictures/bytes.hpp"
#include "pictures/jpeg_decode.hpp"
#include "pictures/jpeg_markers.hpp"
#include "pictures/jpeg_session.hpp"
#include "pictures/picture.hpp"

namespace gaso::pictures {
namespace {

constexpr std::array<std::string_view, 4> jpeg_extensions{".jpg", ".jpeg", ".jpe", ".jfif"};
// From here on, halving the chroma would lose more than quantising does.
constexpr int full_chroma_quality = 90;

Storage jpeg_storage(const Layout& layout) {
  return picture_storage(
      layout, {.name = jpeg_codec.name, .extent = JPEG_MAX_DIMENSION, .room = jpeg_room});
}

// Passes what libjpeg writes on to a file.
class Destination : public jpeg_destination_mgr {
 public:
  explicit Destination(OutputFile& file) : jpeg_destination_mgr{}, file_(&file) {
    init_destination = [](j_compress_ptr jpeg) { of(jpeg).drain(0); };
    empty_output_buffer = [](j_compress_ptr jpeg) -> boolean {
      of(jpeg).drain(buffer_bytes);
      return TRUE;
    };
    term_destination = [](j_compress_ptr jpeg) {
      of(jpeg).drain(buffer_bytes - jpeg->dest->free_in_buffer);
    };
  }

 private:
  static constexpr std::size_t buffer_bytes = 16384;

  static Destination& of(j_compress_ptr jpeg) { return *static_cast<Destination*>(jpeg->dest); }
  void drain(std::size_t count) {
    file_->write(as_text(buffer_.data(), count));
    next_output_byte = buffer_.data();
    free_in_buffer = buffer_bytes;
  }

  OutputFile* file_;
  std::array<JOCTET, buffer_bytes> buffer_{};
};

class JpegWriter final : public RowWriter {
 public:
  JpegWriter(const Layout& layout, OutputFile& file, const Encoding& encoding)
      : destination_(file) {
    jpeg_compress_struct& jpeg = session_.jpeg;
    jpeg_create_compress(&jpeg);
    jpeg.dest = &destination_;
    jpeg.image_width = layout.width;
    jpeg.image_height = layout.height;
    jpeg.input_components = layout.format.channel_count();
    jpeg.in_color_space = jpeg.input_components == 1 ? JCS_GRAYSCALE : JCS_RGB;
    jpeg_set_defaults(&jpeg);
    jpeg_set_quality(&jpeg, encoding.quality, TRUE);
    if (encoding.quality >= full_chroma_quality) {
      jpeg.comp_info[0].h_samp_factor = 1;
      jpeg.comp_info[0].v_samp_factor = 1;
    }
    // To fit the codes to the picture, libjpeg keeps two bytes for each of its samples.
    constexpr std::size_t few_samples = 12 << 20;
    jpeg.optimize_coding =
        !encoding.saves_memory || packed_size(layout) <= few_samples ? TRUE : FALSE;
    start_jpeg(jpeg, encoding.metadata);
  }

  void write(const ConstView& rows) override {
    for (int y = 0; y < rows.layout.height; ++y) {
      // libjpeg only reads it.
      auto* row = reinterpret_cast<JSAMPLE*>(const_cast<std::byte*>(rows.planes[0].row(y)));
      jpeg_write_scanlines(&session_.jpeg, &row, 1);
    }
  }
  void finish() override { jpeg_finish_compress(&session_.jpeg); }

 private:
  Destination destination_;
  JpegSession<jpeg_compress_struct> session_;
};

}  // namespace

constinit const Codec jpeg_codec{
    .name = "JPEG",
    .extensions = jpeg_extensions,
    .lossy = true,
    .recognises = [](std::string_view start) { return has_signature(start, "\xFF\xD8\xFF"); },
    .decode = [](std::string_view bytes,
                 const LoadOptions& options) { return decode_jpeg(bytes, 1, options.upright); },
    .storage_for = jpeg_storage,
    .encode = encode_with<JpegWriter>,
    .start = start_with<JpegWriter>};

}  // namespace gaso::pictures
