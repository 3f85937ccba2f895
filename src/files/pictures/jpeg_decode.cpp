#include "pictures/jpeg_decode.hpp"

#include <algorithm>
#include <span>

#include "image/samples.hpp"
#include "pictures/bytes.hpp"
#include "pictures/cmyk.hpp"
#include "pictures/jpeg_markers.hpp"
#include "pictures/jpeg_session.hpp"
#include "pictures/orientation.hpp"

namespace gaso::pictures {
namespace {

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
std::string_view finish_reading(JpegReading& reading, Decoded& decoded) {
  jpeg_decompress_struct& jpeg = reading.jpeg;
  try {
    jpeg_finish_decompress(&jpeg);
  } catch (const UsageError&) {
    throw;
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

// Starts decoding, and returns the part of the stored picture that must be decoded for `wanted` to
// be as it is in the whole.
Rectangle start_reading(JpegReading& reading, const Rectangle& wanted, Decoded& decoded) {
  jpeg_decompress_struct& jpeg = reading.jpeg;
  const Rectangle whole = all_of(reading.shape(false).size);
  // Coded data cannot hold these bytes. Without them, only decoding tells if the file is cut off.
  const bool is_part = wanted.width < whole.width || wanted.height < whole.height;
  const bool has_end = is_part && reading.unread().rfind("\xFF\xD9") != std::string_view::npos;
  jpeg_start_decompress(&jpeg);
  if (lacks_scans(jpeg)) {
    if (reading.ran_out) fail_cut_off();
    decoded.notes.emplace_back("lacks some of its progressive scans, so fine detail is missing");
    return whole;  // libjpeg then guesses at a block from those around it.
  }
  if (!has_end) return whole;
  // Chroma is smoothed as if the picture ended where the columns do.
  constexpr int margin = 2;
  JDIMENSION left = std::max(wanted.x - margin, 0);
  JDIMENSION width = std::min(wanted.x + wanted.width + margin, whole.width) - left;
  jpeg_crop_scanline(&jpeg, &left, &width);
  jpeg_skip_scanlines(&jpeg, wanted.y);
  return {static_cast<int>(left), wanted.y, static_cast<int>(width), wanted.height};
}

// As many rows as `to` has. Returns what follows the end marker, if the last row was among them.
std::string_view read_rows(JpegReading& reading, const View& to, Decoded& decoded) {
  jpeg_decompress_struct& jpeg = reading.jpeg;
  for (int y = 0; y < to.layout.height; ++y) {
    auto* row = reinterpret_cast<JSAMPLE*>(to.planes[0].row(y));
    jpeg_read_scanlines(&jpeg, &row, 1);
  }
  return jpeg.output_scanline < jpeg.output_height ? "" : finish_reading(reading, decoded);
}

// The further pictures that the metadata lists follow the first after some padding.
void note_unlisted_data(std::string_view rest, std::size_t further_bytes, Decoded& decoded) {
  const std::size_t listed =
      further_bytes == 0 ? 0 : std::min(rest.find("\xFF\xD8"), rest.size()) + further_bytes;
  note_trailing_data(rest.substr(std::min(listed, rest.size())), decoded);
}

View part_of(View view, const Rectangle& part) {
  const std::ptrdiff_t pixel_bytes = view.layout.format.channel_count();
  view.planes[0].data = view.planes[0].row(part.y) + part.x * pixel_bytes;
  view.layout.width = part.width;
  view.layout.height = part.height;
  return view;
}

// Reads the stored `part` to its place in `upright`, which is the whole picture. A photograph on
// its side is turned a few rows at a time, while they are in the cache.
std::string_view read_upright(JpegReading& reading, const JpegShape& shape, const Rectangle& part,
                              const View& upright, Decoded& decoded) {
  if (shape.orientation == 1) return read_rows(reading, part_of(upright, part), decoded);
  constexpr int band_height = 64;
  Image band({part.width, std::min(band_height, part.height), upright.layout.format});
  std::string_view rest;
  for (int top = 0; top < part.height; top += band_height) {
    const Rectangle stored{part.x, part.y + top, part.width,
                           std::min(band_height, part.height - top)};
    const View rows = rows_of(band.view(), 0, stored.height);
    rest = read_rows(reading, rows, decoded);
    copy_upright(rows, shape.orientation, part_of(upright, upright_part(shape, stored)));
  }
  return rest;
}

// Into a new image of just that part, which is gray or RGB.
void read_image(JpegReading& reading, int orientation, const Rectangle& part, Decoded& decoded) {
  const jpeg_decompress_struct& jpeg = reading.jpeg;
  const std::size_t further_bytes = read_jpeg_metadata(jpeg, decoded);
  const Rectangle stored = all_of({part.width, part.height});
  JpegShape own{
      {part.width, part.height}, channels_by_count.at(jpeg.output_components - 1), orientation};
  if (turn_of(orientation).transposes) std::swap(own.size.width, own.size.height);
  decoded.image = Image(own.layout());
  decoded.is_upright = orientation != 1;
  const View view = decoded.image.view();
  note_unlisted_data(read_upright(reading, own, stored, view, decoded), further_bytes, decoded);
  if (jpeg.out_color_space == JCS_CMYK) {
    // Files with Adobe's marker store what the ink leaves white, not the ink.
    if (jpeg.saw_Adobe_marker != FALSE) {
      for (std::byte& ink : std::span(view.planes[0].data, packed_size(view.layout))) ink = ~ink;
    }
    convert_cmyk(decoded);
  }
}

class JpegRows final : public RowReader {
 public:
  JpegRows(const FileBytes& file, int shrink) : file_(file), reading_(file.view(), shrink) {}

  const JpegReading& reading() const { return reading_; }
  void read_metadata(Decoded& decoded) {
    further_bytes_ = read_jpeg_metadata(reading_.jpeg, decoded);
  }

  void read(const Rectangle& part, const View& to) override {
    if (!columns_) {
      const int rows_left = reading_.shape(false).size.height - part.y;
      columns_ = start_reading(reading_, {part.x, part.y, part.width, rows_left}, found_);
    }
    const View kept = part_of(to, {columns_->x, 0, columns_->width, part.height});
    skip_to(part.y, kept);
    note_unlisted_data(read_rows(reading_, kept, found_), further_bytes_, found_);
    file_.release();
  }

  std::vector<std::string> finish() override {
    const std::string_view rest = reading_.ran_out ? "" : reading_.unread();
    // Without an end marker, only decoding tells if the file is cut off.
    if (columns_ && reading_.jpeg.output_scanline < reading_.jpeg.output_height &&
        jpeg_input_complete(&reading_.jpeg) == FALSE &&
        rest.rfind("\xFF\xD9") == std::string_view::npos) {
      const Layout whole = reading_.shape(false).layout();
      skip_to(whole.height, Image({whole.width, 1, whole.format}).view());
    }
    found_.notes.insert(found_.notes.begin(), found_.left_out.begin(), found_.left_out.end());
    return found_.notes;
  }

 private:
  void skip_to(int row, const View& spare) {
    while (static_cast<int>(reading_.jpeg.output_scanline) < row)
      read_rows(reading_, rows_of(spare, 0, 1), found_);
  }

  const FileBytes& file_;
  JpegReading reading_;
  std::size_t further_bytes_ = 0;
  std::optional<Rectangle> columns_;  // Those that are decoded, once that has started.
  Decoded found_;
};

}  // namespace

Opened open_jpeg(const FileBytes& file, int shrink) {
  auto rows = std::make_unique<JpegRows>(file, shrink);
  if (rows->reading().jpeg.out_color_space == JCS_CMYK) return {};
  Decoded decoded{without_samples(rows->reading().shape(false).layout())};
  rows->read_metadata(decoded);
  return {std::move(decoded), std::move(rows)};
}

Decoded decode_jpeg(std::string_view file, int shrink, bool upright) {
  JpegReading reading(file, shrink);
  Decoded decoded;
  const int orientation = reading.shape(upright).orientation;
  const Rectangle whole = start_reading(reading, all_of(reading.shape(false).size), decoded);
  read_image(reading, orientation, whole, decoded);
  return decoded;
}

Decoded with_jpeg_metadata(Image upright, std::string_view file) {
  JpegReading reading(file);
  Decoded decoded{.image = std::move(upright), .is_upright = true};
  const std::string_view scan = reading.unread();
  note_unlisted_data(scan.substr(scan.find("\xFF\xD9") + 2),
                     read_jpeg_metadata(reading.jpeg, decoded), decoded);
  return decoded;
}

void decode_jpeg_into(std::string_view file, const JpegTarget& target, bool upright) {
  JpegReading reading(file);
  const JpegShape shape = reading.shape(upright);
  const Rectangle wanted = stored_part(shape, target, Device::cpu());
  const bool has_inks = reading.jpeg.out_color_space == JCS_CMYK;
  if (!has_inks && target.view.layout.format.channels == Channels::rgb) {
    reading.jpeg.out_color_space = JCS_RGB;
  }
  Decoded decoded;
  const Rectangle part = start_reading(reading, wanted, decoded);
  if (has_inks) {
    read_image(reading, shape.orientation, part, decoded);
    copy_on_host(decoded.image, part_of(target.view, upright_part(shape, part)));
  } else {
    read_upright(reading, shape, part, target.view, decoded);
  }
}

}  // namespace gaso::pictures
