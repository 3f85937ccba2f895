#include "pictures/jpeg_markers.hpp"

#include <algorithm>
#include <cmath>
#include <string>
#include <vector>

#include <fmt/ranges.h>
#include <set>
#include "pictures/bytes.hpp"
#include "pictures/exif.hpp"
#include "pictures/iptc.hpp"
#include "pictures/tiff_directory.hpp"

namespace gaso::pictures {
namespace {

using namespace std::string_view_literals;

constexpr int exif_marker = JPEG_APP0 + 1;  // Also XMP.
constexpr int photoshop_marker = JPEG_APP0 + 13;
constexpr std::string_view photoshop_label = "Photoshop 3.0\0"sv;
constexpr std::string_view xmp_label = "http://ns.adobe.com/xap/1.0/\0"sv;
constexpr int per_inch = 1;
constexpr int per_centimetre = 2;

// What follows `label` in each marker that starts with it.
std::vector<std::string_view> labelled(const jpeg_decompress_struct& jpeg, std::string_view label) {
  std::vector<std::string_view> found;
  for (jpeg_saved_marker_ptr marker = jpeg.marker_list; marker != nullptr; marker = marker->next) {
    const std::string_view data = as_text(marker->data, marker->data_length);
    if (data.starts_with(label)) found.push_back(data.substr(label.size()));
  }
  return found;
}

// Each part starts with its number and the count of parts.
void read_profile(const jpeg_decompress_struct& jpeg, Decoded& decoded) {
  std::vector<std::string_view> parts = labelled(jpeg, "ICC_PROFILE\0"sv);
  std::ranges::sort(parts);
  for (std::size_t index = 0; index < parts.size(); ++index) {
    if (number_at(parts[index], 0, 1) != index + 1 ||
        number_at(parts[index], 1, 1) != parts.size()) {
      decoded.left_out.emplace_back("has an ICC profile that is damaged, and is not read");
      decoded.metadata.icc.clear();
      return;
    }
    decoded.metadata.icc += parts[index].substr(2);
  }
}

// Those that are read, and those that hold only previews or the old encoder's settings.
bool is_known_segment(std::string_view data) {
  constexpr std::array labels{"JFIF"sv,  "JFXX"sv,          "AVI1"sv,  "Exif\0"sv,
                              xmp_label, "ICC_PROFILE\0"sv, "MPF\0"sv, "FPXR"sv,
                              "Ducky"sv, photoshop_label,   "Adobe"sv};
  return data.find_first_not_of('\0') == std::string_view::npos ||
         std::ranges::any_of(labels, [&](auto label) { return data.starts_with(label); });
}

void read_other_segments(const jpeg_decompress_struct& jpeg, Decoded& decoded) {
  std::set<int> unknown;
  for (jpeg_saved_marker_ptr marker = jpeg.marker_list; marker != nullptr; marker = marker->next) {
    const std::string_view data = as_text(marker->data, marker->data_length);
    if (marker->marker != JPEG_COM) {
      if (!is_known_segment(data)) unknown.insert(marker->marker - JPEG_APP0);
    } else if (const std::string_view text = data.substr(0, data.find('\0')); !text.empty()) {
      decoded.metadata.texts.push_back({std::string(Text::comment), std::string(text)});
    }
  }
  if (unknown.empty()) return;
  decoded.left_out.push_back(
      fmt::format("has segments that are not read (APP{})", fmt::join(unknown, ", APP")));
}

// The index has 16 bytes for each picture, which start with its kind and its size.
std::size_t read_further_pictures(std::string_view index, Decoded& decoded) {
  const TiffDirectory directory = first_tiff_directory(index);
  const TiffField* entries = directory.find(0xB002);
  bool only_previews = entries != nullptr;
  std::size_t bytes = 0;
  for (std::size_t at = 16; entries != nullptr && at < entries->value.size(); at += 16) {
    const auto word = [&](std::size_t offset) {
      return number_at(entries->value, at + offset, 4, tiff_byte_order(index));
    };
    only_previews &= (word(0) & 0xFF0000) == 0x010000;
    bytes += word(4);
  }
  if (!only_previews) {
    decoded.left_out.emplace_back(
        "holds further pictures, such as a second view or an HDR gain map; only the first is read");
  }
  return bytes;
}

void write_marker(jpeg_compress_struct& jpeg, int marker, std::string_view label,
                  std::string_view data) {
  if (data.empty()) return;
  const std::string whole = std::string(label).append(data);
  jpeg_write_marker(&jpeg, marker, as_bytes(whole), whole.size());
}

}  // namespace

void keep_jpeg_markers(jpeg_decompress_struct& jpeg) {
  for (int number = 0; number < 16; ++number) jpeg_save_markers(&jpeg, JPEG_APP0 + number, 0xFFFF);
  jpeg_save_markers(&jpeg, JPEG_COM, 0xFFFF);
}

std::string jpeg_exif(const jpeg_decompress_struct& jpeg) {
  const auto exif = labelled(jpeg, "Exif\0"sv);
  return exif.empty() || exif[0].empty() ? "" : exif_in(exif[0].substr(1));
}

std::size_t read_jpeg_metadata(const jpeg_decompress_struct& jpeg, Decoded& decoded) {
  Metadata::Content& metadata = decoded.metadata;
  metadata.exif = jpeg_exif(jpeg);
  if (const auto xmp = labelled(jpeg, xmp_label); !xmp.empty()) metadata.xmp = xmp[0];
  read_profile(jpeg, decoded);
  if (jpeg.density_unit == per_inch || jpeg.density_unit == per_centimetre) {
    const double scale = jpeg.density_unit == per_inch ? 1 : 2.54;
    metadata.dots_across = jpeg.X_density * scale;
    metadata.dots_down = jpeg.Y_density * scale;
  }
  std::string blocks;
  for (const std::string_view part : labelled(jpeg, photoshop_label)) blocks += part;
  read_photoshop_blocks(blocks, decoded);
  read_other_segments(jpeg, decoded);
  const auto index = labelled(jpeg, "MPF\0"sv);
  return index.empty() ? 0 : read_further_pictures(index[0], decoded);
}

void start_jpeg(jpeg_compress_struct& jpeg, const Metadata::Content& metadata) {
  if (metadata.dots_across >= 1 && metadata.dots_down >= 1) {
    jpeg.density_unit = per_inch;
    jpeg.X_density = std::lround(std::min(metadata.dots_across, 65535.0));
    jpeg.Y_density = std::lround(std::min(metadata.dots_down, 65535.0));
  }
  jpeg_start_compress(&jpeg, TRUE);
  write_marker(jpeg, exif_marker, "Exif\0\0"sv, metadata.exif);
  write_marker(jpeg, exif_marker, xmp_label, metadata.xmp);
  if (!metadata.icc.empty()) {
    jpeg_write_icc_profile(&jpeg, as_bytes(metadata.icc), metadata.icc.size());
  }
  if (!metadata.iptc.empty())
    write_marker(jpeg, photoshop_marker, photoshop_label, photoshop_block_of(metadata.iptc));
  for (const Text& text : metadata.texts) {
    constexpr std::size_t longest = 65533;
    const std::string comment = as_comment(text);
    for (std::size_t at = 0; at < comment.size(); at += longest) {
      write_marker(jpeg, JPEG_COM, "", std::string_view(comment).substr(at, longest));
    }
  }
}

}  // namespace gaso::pictures
