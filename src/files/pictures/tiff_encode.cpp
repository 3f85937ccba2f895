#include "pictures/tiff_encode.hpp"

#include <algorithm>
#include <cstring>

#include "base/arithmetic.hpp"
#include "pictures/bilevel.hpp"
#include "pictures/bytes.hpp"
#include "pictures/exif.hpp"
#include "pictures/tiff_directory.hpp"
#include "pictures/tiff_file.hpp"

namespace gaso::pictures {
namespace {

constexpr std::int64_t strip_bytes = 256 << 10;
constexpr std::size_t strips_at_once = 32;

void describe_strips(const TiffFile& file, const Layout& layout, const Encoding& encoding,
                     int strip_rows) {
  const auto set = [&](std::uint32_t tag, auto... values) {
    file.check(TIFFSetField(file.get(), tag, values...) != 0);
  };
  const Format& format = layout.format;
  set(TIFFTAG_IMAGEWIDTH, layout.width);
  set(TIFFTAG_IMAGELENGTH, layout.height);
  set(TIFFTAG_SAMPLESPERPIXEL, format.channel_count());
  set(TIFFTAG_PLANARCONFIG, PLANARCONFIG_CONTIG);
  set(TIFFTAG_ROWSPERSTRIP, strip_rows);
  set(TIFFTAG_BITSPERSAMPLE, encoding.is_bilevel ? 1 : 8 * sample_bytes(format.type));
  if (encoding.is_bilevel) {
    set(TIFFTAG_PHOTOMETRIC, PHOTOMETRIC_MINISWHITE);
    set(TIFFTAG_COMPRESSION, COMPRESSION_CCITTFAX4);
    return;
  }
  set(TIFFTAG_SAMPLEFORMAT, is_float(format.type) ? SAMPLEFORMAT_IEEEFP : SAMPLEFORMAT_UINT);
  set(TIFFTAG_PHOTOMETRIC, format.channel_count() < 3 ? PHOTOMETRIC_MINISBLACK : PHOTOMETRIC_RGB);
  const bool is_band =
      encoding.metadata.source.has_bands && layout.tags.alpha == Alpha::independent;
  const std::uint16_t extra = is_band ? EXTRASAMPLE_UNSPECIFIED : EXTRASAMPLE_UNASSALPHA;
  if (format.has_alpha()) set(TIFFTAG_EXTRASAMPLES, 1, &extra);
  set(TIFFTAG_COMPRESSION, COMPRESSION_ADOBE_DEFLATE);
  set(TIFFTAG_ZIPQUALITY, 1);
  // Many readers lack the predictor for floats.
  if (!is_float(format.type)) set(TIFFTAG_PREDICTOR, PREDICTOR_HORIZONTAL);
}

void describe_picture(const TiffFile& file, const Metadata::Content& metadata) {
  const auto set = [&](std::uint32_t tag, auto... values) {
    file.check(TIFFSetField(file.get(), tag, values...) != 0);
  };
  if (metadata.dots_across > 0 && metadata.dots_down > 0) {
    set(TIFFTAG_RESOLUTIONUNIT, RESUNIT_INCH);
    set(TIFFTAG_XRESOLUTION, metadata.dots_across);
    set(TIFFTAG_YRESOLUTION, metadata.dots_down);
  }
  const auto set_bytes = [&](std::uint32_t tag, const std::string& bytes) {
    if (!bytes.empty()) set(tag, static_cast<std::uint32_t>(bytes.size()), bytes.data());
  };
  set_bytes(TIFFTAG_ICCPROFILE, metadata.icc);
  set_bytes(TIFFTAG_XMLPACKET, metadata.xmp);
}

// Replaces one of the field's numbers where it lies in the file.
void put_number(std::string& file, const TiffField& field, std::size_t index, std::size_t number) {
  const std::size_t size = field.value.size() / field.count;
  ensure(size == 8 || number >> 8 * size == 0, "a strip's place or size does not fit its field");
  file.replace(field.value_at + index * size, size, bytes_of(number, size, std::endian::little));
}

}  // namespace

TiffWriter::TiffWriter(const Layout& layout, OutputFile& file, const Encoding& encoding)
    : layout_(layout),
      file_(file),
      encoding_(encoding),
      row_bytes_(encoding.is_bilevel ? ceil_div(layout.width, 8) : plane_row_bytes(layout, 0)),
      strip_rows_(
          static_cast<int>(std::clamp<std::int64_t>(strip_bytes / row_bytes_, 1, layout.height))) {
  {
    const TiffFile tiff(head_, needs_big_tiff(layout));
    for (int frame = 0; frame < layout.frames; ++frame) {
      describe_strips(tiff, layout, encoding, strip_rows_);
      describe_picture(tiff, encoding.metadata);
      char stand_in = 0;
      for (int strip = 0; strip < ceil_div(layout.height, strip_rows_); ++strip)
        tiff.check(TIFFWriteRawStrip(tiff.get(), strip, &stand_in, 1) == 1);
      tiff.check(TIFFWriteDirectory(tiff.get()) != 0);
    }
  }
  add_to_tiff(head_, encoding.metadata.exif, encoding.metadata.iptc);
  if (encoding.can_seek) file.write(head_);
}

void TiffWriter::write(const ConstView& rows) {
  for (int frame = 0; frame < rows.layout.frames; ++frame) {
    for (int y = 0; y < rows.layout.height; ++y, next_row_ = (next_row_ + 1) % layout_.height) {
      if (next_row_ % strip_rows_ == 0) {
        if (waiting_.size() == strips_at_once) write_strips();
        waiting_.emplace_back().reserve(strip_rows_ * row_bytes_);
      }
      std::string& strip = waiting_.back();
      const std::byte* row = rows.planes[0].row(y, frame);
      strip += as_text(row, row_bytes_);
      if (!encoding_.is_bilevel) continue;
      const std::span bits = std::span(strip).last(row_bytes_);
      pack_bilevel(row, layout_.width, reinterpret_cast<std::uint8_t*>(bits.data()));
      for (char& eight : bits) eight = static_cast<char>(~eight);  // In a fax, 0 is white.
    }
  }
}

std::string TiffWriter::compressed(std::string& samples) const {
  Layout layout = layout_;
  layout.height = static_cast<int>(std::ssize(samples) / row_bytes_);
  std::string bytes;
  const TiffFile tiff(bytes, false);
  describe_strips(tiff, layout, encoding_, layout.height);
  tiff.check(TIFFWriteEncodedStrip(tiff.get(), 0, samples.data(), std::ssize(samples)) >= 0);
  return bytes.substr(TIFFGetStrileOffset(tiff.get(), 0), TIFFGetStrileByteCount(tiff.get(), 0));
}

void TiffWriter::write_strips() {
  encoding_.in_parallel(std::ssize(waiting_),
                        [&](std::int64_t index) { waiting_[index] = compressed(waiting_[index]); });
  for (const std::string& strip : waiting_) {
    strip_sizes_.push_back(strip.size());
    encoding_.can_seek ? file_.write(strip) : void(held_ += strip);
  }
  waiting_.clear();
}

void TiffWriter::finish() {
  write_strips();
  std::size_t place = head_.size();
  auto size = strip_sizes_.begin();
  for (TiffDirectory page = first_tiff_directory(head_); !page.fields.empty();
       page = read_tiff_directory(head_, page.next)) {
    const TiffField* offsets = page.find(TIFFTAG_STRIPOFFSETS);
    const TiffField* sizes = page.find(TIFFTAG_STRIPBYTECOUNTS);
    ensure(offsets != nullptr && sizes != nullptr, "a new TIFF page has no strips");
    for (std::size_t strip = 0; strip < offsets->count; ++strip, place += *size++) {
      put_number(head_, *offsets, strip, place);
      put_number(head_, *sizes, strip, *size);
    }
  }
  if (encoding_.can_seek) file_.seek(0);
  file_.write(head_);
  file_.write(held_);
}

}  // namespace gaso::pictures
