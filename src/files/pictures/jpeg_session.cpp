#include "pictures/jpeg_session.hpp"

#include <algorithm>
#include <array>
#include <new>

// Names the warnings. It needs jpeglib.h before it.
#include <jerror.h>

#include "base/arithmetic.hpp"
#include "base/limits.hpp"
#include "pictures/bytes.hpp"
#include "pictures/exif.hpp"
#include "pictures/jpeg_markers.hpp"
#include "pictures/jpeg_scan.hpp"

namespace gaso::pictures {
namespace {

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

// Each scan is a pass over all blocks, and libjpeg walks its list of markers for each new one.
void count_marker(int code, JpegReading& reading) {
  constexpr std::array kept{JTRC_MISC_MARKER,   JTRC_APP0,       JTRC_APP14,
                            JTRC_ADOBE,         JTRC_JFIF,       JTRC_JFIF_EXTENSION,
                            JTRC_THUMB_PALETTE, JTRC_THUMB_JPEG, JTRC_THUMB_RGB};
  if (code == JTRC_SOS)
    check_limit(Limit::scans, reading.jpeg.input_scan_number + 1, "a JPEG file");
  if (std::ranges::count(kept, code) > 0)
    check_limit(Limit::parts, ++reading.kept_markers, "a JPEG file's metadata");
}

// After most warnings libjpeg goes on with invented pixels. These few leave them right.
void on_message(j_common_ptr jpeg, int level) {
  const int code = jpeg->err->msg_code;
  JpegReading* reading = reading_of(jpeg);
  if (level >= 0 && reading != nullptr) count_marker(code, *reading);
  if (level >= 0 || code == JWRN_JFIF_MAJOR || code == JWRN_NOT_SEQUENTIAL ||
      code == JWRN_ADOBE_XFORM) {
    return;
  }
  if (reading != nullptr) {
    const jpeg_decompress_struct& state = reading->jpeg;
    reading->ran_out |= code == JWRN_JPEG_EOF;
    // Arithmetic coding goes on past the end without a word.
    if (code == JWRN_JPEG_EOF && state.arith_code == FALSE) return;
    if (code == JWRN_EXTRANEOUS_DATA && are_harmless(state, *reading)) return;
  }
  on_error(jpeg);
}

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

}  // namespace

jpeg_error_mgr* throwing_errors(jpeg_error_mgr& errors) {
  jpeg_std_error(&errors);
  errors.error_exit = on_error;
  errors.emit_message = on_message;
  return &errors;
}

JpegReading::JpegReading(std::string_view bytes, int shrink) : file(bytes) {
  if (!jpeg_codec.recognises(bytes)) fail("it is not a JPEG file");
  jpeg_create_decompress(&jpeg);
  jpeg.client_data = this;
  jpeg_mem_src(&jpeg, as_bytes(bytes), bytes.size());
  keep_jpeg_markers(jpeg);
  jpeg_read_header(&jpeg, TRUE);
  if (ran_out) fail_cut_off();
  check_claimed_size(jpeg, bytes.size());
  if (jpeg.out_color_space == JCS_UNKNOWN) {
    fail("a JPEG of {} components is neither gray, colour nor CMYK", jpeg.num_components);
  }
  check_layout(shape(false).layout());
  jpeg.scale_num = 1;
  jpeg.scale_denom = shrink;
}

JpegShape JpegReading::shape(bool upright) const {
  const auto shrunk = [&](JDIMENSION side) {
    return static_cast<int>(ceil_div(side, jpeg.scale_denom));
  };
  JpegShape shape{.size = {shrunk(jpeg.image_width), shrunk(jpeg.image_height)},
                  .channels = jpeg.num_components == 1 ? Channels::gray : Channels::rgb,
                  .orientation = upright ? exif_orientation(jpeg_exif(jpeg)) : 1};
  if (turn_of(shape.orientation).transposes) std::swap(shape.size.width, shape.size.height);
  return shape;
}

std::string_view JpegReading::unread() const {
  return as_text(jpeg.src->next_input_byte, jpeg.src->bytes_in_buffer);
}

}  // namespace gaso::pictures
