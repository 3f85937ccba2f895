#include <array>
#include <cstdio>
#include <optional>

// These need <cstdio> before them, and this order.
#include <jpeglib.h>
// Names the warnings.
#include <jerror.h>

#include "media/orientation.hpp"
#include "media/picture.hpp"

namespace gaso::media {
namespace {

constexpr std::array<std::string_view, 2> extensions{".jpg", ".jpeg"};
constexpr int exif_marker = JPEG_APP0 + 1;
constexpr int extension_marker = JPEG_APP0 + 2;  // Profiles, and the index of further pictures.
// From here on, halving the chroma would lose more than quantising does.
constexpr int full_chroma_quality = 90;

// libjpeg's error callback must not return; this one throws where C would jump.
[[noreturn]] void on_error(j_common_ptr jpeg) {
  const int code = jpeg->err->msg_code;
  if (code == JWRN_JPEG_EOF || code == JERR_INPUT_EOF) fail_cut_off();
  if (code == JERR_OUT_OF_MEMORY) throw std::bad_alloc();
  std::array<char, JMSG_LENGTH_MAX> message{};
  jpeg->err->format_message(jpeg, message.data());
  if (jpeg->is_decompressor == FALSE) fail("the JPEG encoder failed ({})", message.data());
  fail("the JPEG data is damaged or of an unsupported kind ({})", message.data());
}

// After most warnings libjpeg goes on with invented pixels. These few leave them right.
void on_message(j_common_ptr jpeg, int level) {
  const int code = jpeg->err->msg_code;
  const bool harmless = code == JWRN_EXTRANEOUS_DATA || code == JWRN_JFIF_MAJOR ||
                        code == JWRN_NOT_SEQUENTIAL || code == JWRN_ADOBE_XFORM;
  if (level < 0 && !harmless) on_error(jpeg);
}

// Owns libjpeg's state for compressing or decompressing.
template <class State>
struct Session {
  Session() {
    jpeg.err = jpeg_std_error(&errors);
    errors.error_exit = on_error;
    errors.emit_message = on_message;
  }
  Session(const Session&) = delete;
  Session& operator=(const Session&) = delete;
  ~Session() { jpeg_destroy(reinterpret_cast<j_common_ptr>(&jpeg)); }

  jpeg_error_mgr errors{};
  State jpeg{};
};

void check_claimed_size(const jpeg_decompress_struct& jpeg, std::size_t file_bytes) {
  // Huffman coding spends at least a bit on each block. Arithmetic coding has no such floor, so
  // it is believed up to a size that is harmless.
  constexpr std::size_t harmless_blocks = std::size_t{1} << 20;
  const std::size_t blocks =
      std::size_t{jpeg.comp_info[0].width_in_blocks} * jpeg.comp_info[0].height_in_blocks;
  if (blocks > 8 * file_bytes && (jpeg.arith_code == FALSE || blocks > harmless_blocks)) {
    fail_too_short_for(jpeg.image_width, jpeg.image_height);
  }
}

// What follows `label` and a zero byte in the first marker that starts with them.
std::optional<std::string_view> marker_data(const jpeg_decompress_struct& jpeg,
                                            std::string_view label) {
  for (jpeg_saved_marker_ptr marker = jpeg.marker_list; marker != nullptr; marker = marker->next) {
    const std::string_view data(reinterpret_cast<const char*>(marker->data), marker->data_length);
    if (data.starts_with(label) && data.find('\0') == label.size()) {
      return data.substr(label.size() + 1);
    }
  }
  return std::nullopt;
}

int orientation_of(const jpeg_decompress_struct& jpeg) {
  const std::string_view exif = marker_data(jpeg, "Exif").value_or("");
  return exif.empty() ? 1 : exif_orientation(exif.substr(1));
}

std::vector<std::string> losses_of(const jpeg_decompress_struct& jpeg) {
  std::vector<std::string> notes;
  if (jpeg.out_color_space == JCS_CMYK) {
    notes.emplace_back(
        "is CMYK, and becomes RGB without a profile, so its colours are approximate");
  } else if (marker_data(jpeg, "ICC_PROFILE")) {
    notes.emplace_back(profile_note);
  }
  if (marker_data(jpeg, "MPF")) {
    notes.emplace_back(
        "holds further pictures, such as a second view or an HDR gain map; only the first is read");
  }
  return notes;
}

// Without a profile. Files with Adobe's marker store what the ink leaves white, not the ink.
void cmyk_to_rgb(std::span<const JSAMPLE> cmyk, bool adobe, JSAMPLE* rgb) {
  const auto white = [&](std::size_t i) { return adobe ? cmyk[i] : 255 - cmyk[i]; };
  for (std::size_t pixel = 0; pixel < cmyk.size(); pixel += 4) {
    for (std::size_t ink = 0; ink < 3; ++ink) {
      *rgb++ = static_cast<JSAMPLE>((white(pixel + ink) * white(pixel + 3) + 127) / 255);
    }
  }
}

Decoded decode(std::string_view bytes, const LoadOptions& /*options*/) {
  Session<jpeg_decompress_struct> session;
  jpeg_decompress_struct& jpeg = session.jpeg;
  jpeg_create_decompress(&jpeg);
  jpeg_mem_src(&jpeg, reinterpret_cast<const unsigned char*>(bytes.data()), bytes.size());
  jpeg_save_markers(&jpeg, exif_marker, 0xFFFF);
  jpeg_save_markers(&jpeg, extension_marker, 16);
  jpeg_read_header(&jpeg, TRUE);
  check_claimed_size(jpeg, bytes.size());
  if (jpeg.out_color_space == JCS_UNKNOWN) {
    fail("a JPEG of {} components is neither gray, colour nor CMYK", jpeg.num_components);
  }
  const int orientation = orientation_of(jpeg);
  std::vector<std::string> notes = losses_of(jpeg);

  jpeg_start_decompress(&jpeg);
  Image image({.width = static_cast<int>(jpeg.output_width),
               .height = static_cast<int>(jpeg.output_height),
               .format = {jpeg.output_components == 1 ? Channels::gray : Channels::rgb}});
  const bool is_cmyk = jpeg.out_color_space == JCS_CMYK;
  std::vector<JSAMPLE> cmyk(is_cmyk ? std::size_t{4} * jpeg.output_width : 0);
  for (int y = 0; y < image.layout().height; ++y) {
    auto* row = reinterpret_cast<JSAMPLE*>(image.view().planes[0].row(y));
    JSAMPROW decoded = is_cmyk ? cmyk.data() : row;
    jpeg_read_scanlines(&jpeg, &decoded, 1);
    if (is_cmyk) cmyk_to_rgb(cmyk, jpeg.saw_Adobe_marker != FALSE, row);
  }
  jpeg_finish_decompress(&jpeg);
  return {turn_upright(std::move(image), orientation), std::move(notes)};
}

Storage storage_for(const Layout& layout) {
  return picture_storage(layout, {.name = "JPEG", .extent = JPEG_MAX_DIMENSION});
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
    file_->write({reinterpret_cast<const char*>(buffer_.data()), count});
    next_output_byte = buffer_.data();
    free_in_buffer = buffer_bytes;
  }

  OutputFile* file_;
  std::array<JOCTET, buffer_bytes> buffer_{};
};

void encode(const ConstView& image, OutputFile& file, const SaveOptions& options) {
  Destination destination(file);
  Session<jpeg_compress_struct> session;
  jpeg_compress_struct& jpeg = session.jpeg;
  jpeg_create_compress(&jpeg);
  jpeg.dest = &destination;
  jpeg.image_width = image.layout.width;
  jpeg.image_height = image.layout.height;
  jpeg.input_components = image.layout.format.channel_count();
  jpeg.in_color_space = jpeg.input_components == 1 ? JCS_GRAYSCALE : JCS_RGB;
  jpeg_set_defaults(&jpeg);
  jpeg_set_quality(&jpeg, options.quality, TRUE);
  jpeg.optimize_coding = TRUE;
  if (options.quality >= full_chroma_quality) {
    jpeg.comp_info[0].h_samp_factor = 1;
    jpeg.comp_info[0].v_samp_factor = 1;
  }
  jpeg_start_compress(&jpeg, TRUE);
  for (int y = 0; y < image.layout.height; ++y) {
    // libjpeg only reads it.
    auto* row = reinterpret_cast<JSAMPLE*>(const_cast<std::byte*>(image.planes[0].row(y)));
    jpeg_write_scanlines(&jpeg, &row, 1);
  }
  jpeg_finish_compress(&jpeg);
}

}  // namespace

constinit const Codec jpeg_codec{"\xFF\xD8\xFF", extensions, decode, storage_for, encode};

}  // namespace gaso::media
