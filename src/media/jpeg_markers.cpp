#include "media/jpeg_markers.hpp"

#include <algorithm>
#include <cmath>
#include <string>
#include <vector>

#include "media/bytes.hpp"
#include "media/exif.hpp"

namespace gaso::media {
namespace {

using namespace std::string_view_literals;

constexpr int exif_marker = JPEG_APP0 + 1;       // Also XMP.
constexpr int extension_marker = JPEG_APP0 + 2;  // Profiles, and the index of further pictures.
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
      decoded.notes.emplace_back("has an ICC profile that is damaged, and is not read");
      decoded.metadata.icc.clear();
      return;
    }
    decoded.metadata.icc += parts[index].substr(2);
  }
}

void write_marker(jpeg_compress_struct& jpeg, std::string_view label, std::string_view data) {
  if (data.empty()) return;
  const std::string whole = std::string(label).append(data);
  jpeg_write_marker(&jpeg, exif_marker, as_bytes(whole), whole.size());
}

}  // namespace

void keep_jpeg_markers(jpeg_decompress_struct& jpeg) {
  for (const int marker : {exif_marker, extension_marker}) jpeg_save_markers(&jpeg, marker, 0xFFFF);
}

void read_jpeg_metadata(const jpeg_decompress_struct& jpeg, Decoded& decoded) {
  Metadata::Content& metadata = decoded.metadata;
  if (const auto exif = labelled(jpeg, "Exif\0"sv); !exif.empty() && !exif[0].empty()) {
    metadata.exif = exif_in(exif[0].substr(1));
  }
  if (const auto xmp = labelled(jpeg, xmp_label); !xmp.empty()) metadata.xmp = xmp[0];
  read_profile(jpeg, decoded);
  if (jpeg.density_unit == per_inch || jpeg.density_unit == per_centimetre) {
    const double scale = jpeg.density_unit == per_inch ? 1 : 2.54;
    metadata.dots_across = jpeg.X_density * scale;
    metadata.dots_down = jpeg.Y_density * scale;
  }
  if (!labelled(jpeg, "MPF\0"sv).empty()) {
    decoded.notes.emplace_back(
        "holds further pictures, such as a second view or an HDR gain map; only the first is read");
  }
}

void start_jpeg(jpeg_compress_struct& jpeg, const Metadata::Content& metadata) {
  if (metadata.dots_across >= 1 && metadata.dots_down >= 1) {
    jpeg.density_unit = per_inch;
    jpeg.X_density = std::lround(std::min(metadata.dots_across, 65535.0));
    jpeg.Y_density = std::lround(std::min(metadata.dots_down, 65535.0));
  }
  jpeg_start_compress(&jpeg, TRUE);
  write_marker(jpeg, "Exif\0\0"sv, metadata.exif);
  write_marker(jpeg, xmp_label, metadata.xmp);
  if (!metadata.icc.empty()) {
    jpeg_write_icc_profile(&jpeg, as_bytes(metadata.icc), metadata.icc.size());
  }
}

}  // namespace gaso::media
