#include <algorithm>
#include <array>
#include <cstdio>
#include <new>
#include <span>

// These need <cstdio> before them, and this order.
#include <jpeglib.h>
// Names the warnings.
#include <jerror.h>

#include "pictures/bytes.hpp"
#include "pictures/cmyk.hpp"
#include "pictures/jpeg_markers.hpp"
#include "pictures/jpeg_scan.hpp"
#include "pictures/picture.hpp"

namespace gaso::pictures {
namespace {

constexpr std::array<std::string_view, 4> jpeg_extensions{".jpg", ".jpeg", ".jpe", ".jfif"};
// From here on, halving the chroma would lose more than quantising does.
constexpr int full_chroma_quality = 90;

// What the callbacks learn of a file that is being read.
struct JpegReading {
  std::string_view file;
  bool ran_out = false;  // libjpeg then makes up an end marker, and complains if it needed more.
  bool has_stray_bytes = false;
  bool lost_step = false;
};

JpegReading* reading_of(j_common_ptr jpeg) { return static_cast<JpegReading*>(jpeg->client_data); }

// libjpeg's error callback must not return; this one throws where C would jump.
[[noreturn]] void on_error(j_common_ptr jpeg) {
  const int code = jpeg->err->msg_code;
  if (code == JERR_INPUT_EOF || (reading_of(jpeg) != nullptr && reading_of(jpeg)->ran_out))
    fail_cut_off();
  if (code == JERR_OUT_OF_MEMORY) throw std::bad_alloc();
  std::array<char, JMSG_LENGTH_MAX> message{};
  jpeg->err->format_message(jpeg, message.data());
  if (jpeg->is_decompressor == FALSE) fail("the JPEG encoder failed ({})", message.data());
  fail("the JPEG data is damaged or of an unsupported kind ({})", message.data());
}

// Cameras pad their scans with zeros or a few other bytes.
bool is_padding(const jpeg_decompress_struct& jpeg) {
  constexpr int few = 8;
  const int count = jpeg.err->msg_parm.i[0];
  if (jpeg.input_scan_number == 0 || count <= few) return true;
  const JOCTET* end = jpeg.src->next_input_byte;
  return std::count_if(end - count, end, [](JOCTET byte) { return byte != 0; }) <= few;
}

// Whether bytes that are left over before a marker touch no pixel.
bool are_harmless(const jpeg_decompress_struct& jpeg, JpegReading& reading) {
  const bool is_at_end = jpeg.err->msg_parm.i[1] == JPEG_EOI;
  if (reading.ran_out) return true;
  reading.has_stray_bytes |= is_at_end;
  if (is_padding(jpeg)) return true;
  if (!is_at_end) return false;
  if (jpeg.progressive_mode != FALSE || jpeg.arith_code != FALSE) return true;
  const std::string_view scanned =
      reading.file.substr(0, jpeg.src->next_input_byte - as_bytes(reading.file));
  reading.lost_step = ends_with_whole_blocks(jpeg, scanned);
  return !reading.lost_step;
}

// After most warnings libjpeg goes on with invented pixels. These few leave them right.
void on_message(j_common_ptr jpeg, int level) {
  const int code = jpeg->err->msg_code;
  if (level >= 0 || code == JWRN_JFIF_MAJOR || code == JWRN_NOT_SEQUENTIAL ||
      code == JWRN_ADOBE_XFORM) {
    return;
  }
  if (JpegReading* reading = reading_of(jpeg)) {
    const jpeg_decompress_struct& state = *reinterpret_cast<j_decompress_ptr>(jpeg);
    reading->ran_out |= code == JWRN_JPEG_EOF;
    // Arithmetic coding goes on past the end without a word.
    if (code == JWRN_JPEG_EOF && state.arith_code == FALSE) return;
    if (code == JWRN_EXTRANEOUS_DATA && are_harmless(state, *reading)) return;
  }
  on_error(jpeg);
}

// Owns libjpeg's state for compressing or decompressing.
template <class State>
struct JpegSession {
  JpegSession() {
    jpeg.err = jpeg_std_error(&errors);
    errors.error_exit = on_error;
    errors.emit_message = on_message;
  }
  JpegSession(const JpegSession&) = delete;
  JpegSession& operator=(const JpegSession&) = delete;
  ~JpegSession() { jpeg_destroy(reinterpret_cast<j_common_ptr>(&jpeg)); }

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

// A tool that mends a cut-off file just ends it after the last whole scan.
bool lacks_scans(const jpeg_decompress_struct& jpeg) {
  if (jpeg.progressive_mode == FALSE) {
    return std::ranges::any_of(std::span(jpeg.comp_info, jpeg.num_components),
                               [](const auto& part) { return part.quant_table == nullptr; });
  }
  return std::ranges::any_of(std::span(jpeg.coef_bits, jpeg.num_components), [](const auto& bits) {
    return std::ranges::any_of(bits, [](int missing) { return missing != 0; });
  });
}

// Reads on from the last pixel to the end marker, and returns what follows that.
std::string_view finish_reading(jpeg_decompress_struct& jpeg, JpegReading& reading,
                                Decoded& decoded) {
  try {
    jpeg_finish_decompress(&jpeg);
  } catch (const Error&) {
    if (reading.lost_step) throw;
    reading.has_stray_bytes = true;  // They looked like a marker.
  }
  if (reading.ran_out) {
    decoded.notes.emplace_back("has no end marker, but all of its pixels");
    return {};
  }
  if (reading.has_stray_bytes)
    decoded.notes.emplace_back("has stray bytes before its end marker, which touch no pixel");
  const std::string_view file = reading.file;
  const std::size_t end = file.find("\xFF\xD9", jpeg.src->next_input_byte - as_bytes(file) - 2);
  return end == std::string_view::npos ? "" : file.substr(end + 2);
}

Decoded decode_jpeg(std::string_view bytes, const LoadOptions& /*options*/) {
  JpegSession<jpeg_decompress_struct> session;
  jpeg_decompress_struct& jpeg = session.jpeg;
  JpegReading reading{bytes};
  jpeg_create_decompress(&jpeg);
  jpeg.client_data = &reading;
  jpeg_mem_src(&jpeg, as_bytes(bytes), bytes.size());
  keep_jpeg_markers(jpeg);
  jpeg_read_header(&jpeg, TRUE);
  check_claimed_size(jpeg, bytes.size());
  if (jpeg.out_color_space == JCS_UNKNOWN) {
    fail("a JPEG of {} components is neither gray, colour nor CMYK", jpeg.num_components);
  }
  Decoded decoded;
  const std::size_t further_bytes = read_jpeg_metadata(jpeg, decoded);

  jpeg_start_decompress(&jpeg);
  if (lacks_scans(jpeg)) {
    if (reading.ran_out) fail_cut_off();
    decoded.notes.emplace_back("lacks some of its progressive scans, so fine detail is missing");
  }
  decoded.image = Image({.width = static_cast<int>(jpeg.output_width),
                         .height = static_cast<int>(jpeg.output_height),
                         .format = {channels_by_count.at(jpeg.output_components - 1)}});
  const View view = decoded.image.view();
  for (int y = 0; y < view.layout.height; ++y) {
    auto* row = reinterpret_cast<JSAMPLE*>(view.planes[0].row(y));
    jpeg_read_scanlines(&jpeg, &row, 1);
  }
  const std::string_view rest = finish_reading(jpeg, reading, decoded);
  // Further pictures follow after some padding.
  const std::size_t listed =
      further_bytes == 0 ? 0 : std::min(rest.find("\xFF\xD8"), rest.size()) + further_bytes;
  note_trailing_data(rest.substr(std::min(listed, rest.size())), decoded);
  if (jpeg.out_color_space == JCS_CMYK) {
    // Files with Adobe's marker store what the ink leaves white, not the ink.
    if (jpeg.saw_Adobe_marker != FALSE) {
      for (std::byte& ink : std::span(view.planes[0].data, packed_size(view.layout))) ink = ~ink;
    }
    convert_cmyk(decoded);
  }
  return decoded;
}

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

void write_jpeg(const ConstView& image, OutputFile& file, const Encoding& encoding) {
  Destination destination(file);
  JpegSession<jpeg_compress_struct> session;
  jpeg_compress_struct& jpeg = session.jpeg;
  jpeg_create_compress(&jpeg);
  jpeg.dest = &destination;
  jpeg.image_width = image.layout.width;
  jpeg.image_height = image.layout.height;
  jpeg.input_components = image.layout.format.channel_count();
  jpeg.in_color_space = jpeg.input_components == 1 ? JCS_GRAYSCALE : JCS_RGB;
  jpeg_set_defaults(&jpeg);
  jpeg_set_quality(&jpeg, encoding.quality, TRUE);
  if (encoding.quality >= full_chroma_quality) {
    jpeg.comp_info[0].h_samp_factor = 1;
    jpeg.comp_info[0].v_samp_factor = 1;
  }
  start_jpeg(jpeg, encoding.metadata);
  for (int y = 0; y < image.layout.height; ++y) {
    // libjpeg only reads it.
    auto* row = reinterpret_cast<JSAMPLE*>(const_cast<std::byte*>(image.planes[0].row(y)));
    jpeg_write_scanlines(&jpeg, &row, 1);
  }
  jpeg_finish_compress(&jpeg);
}

}  // namespace

constinit const Codec jpeg_codec{
    .name = "JPEG",
    .extensions = jpeg_extensions,
    .lossy = true,
    .recognises = [](std::string_view start) { return has_signature(start, "\xFF\xD8\xFF"); },
    .decode = decode_jpeg,
    .storage_for = jpeg_storage,
    .encode = write_jpeg};

}  // namespace gaso::pictures
