#include "media/metadata.hpp"

#include <fmt/format.h>

#include <utility>

#include "base/text.hpp"
#include "image/layout.hpp"
#include "media/exif.hpp"

namespace gaso {

std::string_view Metadata::icc_profile() const {
  return content_ ? content_->icc : std::string_view();
}
std::string_view Metadata::exif() const { return content_ ? content_->exif : std::string_view(); }
std::string_view Metadata::xmp() const { return content_ ? content_->xmp : std::string_view(); }

namespace media {
namespace {

// XMP repeats some of EXIF's numbers, each as an attribute or as an element.
void set_xmp_number(std::string& xmp, std::string_view name, int value) {
  for (std::size_t at = 0; (at = xmp.find(name, at)) != std::string::npos;) {
    at += name.size();
    const std::size_t first = xmp.find_first_not_of("=\"'> \t\r\n", at);
    if (first == at || first == std::string::npos) continue;
    std::size_t last = first;
    while (last < xmp.size() && is_digit(xmp[last])) ++last;
    if (last > first) xmp.replace(first, last - first, std::to_string(value));
  }
}

// Cuts out every element of this name, and says whether there was one.
bool remove_xmp_element(std::string& xmp, std::string_view name) {
  const std::string open = fmt::format("<{}>", name);
  const std::string close = fmt::format("</{}>", name);
  for (bool removed = false;; removed = true) {
    const std::size_t first = xmp.find(open);
    const std::size_t last = xmp.find(close, first);
    if (last == std::string::npos) return removed;
    xmp.erase(first, last + close.size() - first);
  }
}

void correct_size(Metadata::Content& metadata, const Layout& layout) {
  set_exif_size(metadata.exif, layout.width, layout.height);
  for (const char* name : {"exif:PixelXDimension", "tiff:ImageWidth"}) {
    set_xmp_number(metadata.xmp, name, layout.width);
  }
  for (const char* name : {"exif:PixelYDimension", "tiff:ImageLength"}) {
    set_xmp_number(metadata.xmp, name, layout.height);
  }
}

// A thumbnail would still show what the chain cropped or blurred away.
bool remove_thumbnails(Metadata::Content& metadata) {
  // This lists pictures that follow the first in its file, and they are not carried.
  remove_xmp_element(metadata.xmp, "Container:Directory");
  bool removed = remove_exif_thumbnail(metadata.exif);
  for (const char* name : {"xmp:Thumbnails", "xap:Thumbnails"}) {
    removed |= remove_xmp_element(metadata.xmp, name);
  }
  return removed;
}

bool same_colour_space(const Tags& a, const Tags& b) {
  const auto space = [](const Tags& tags) {
    return std::pair(tags.transfer == Transfer::unspecified ? Transfer::srgb : tags.transfer,
                     tags.primaries == Primaries::unspecified ? Primaries::bt709 : tags.primaries);
  };
  return space(a) == space(b);
}

void drop_false_colours(Metadata::Content& metadata, const Layout& layout,
                        std::vector<std::string>& notes) {
  if (!same_colour_space(metadata.tags, layout.tags)) {
    if (!metadata.icc.empty()) {
      notes.emplace_back("the ICC profile is dropped, since the colour space has changed");
    }
    metadata.icc.clear();
    metadata.png_colour.clear();
  }
  if (metadata.icc.empty()) return;
  constexpr std::size_t space_at = 16;
  const bool gray = layout.format.channel_count() < 3;
  if (metadata.icc.find(gray ? "GRAY" : "RGB ", space_at) != space_at) {
    notes.push_back(fmt::format("the ICC profile is dropped, since it is not one for {} pictures",
                                gray ? "gray" : "RGB"));
    metadata.icc.clear();
  }
}

}  // namespace

bool is_like_srgb(const Tags& tags) {
  return tags.transfer != Transfer::linear && tags.transfer != Transfer::pq &&
         tags.transfer != Transfer::hlg && tags.primaries != Primaries::bt2020 &&
         tags.primaries != Primaries::display_p3;
}

void mark_upright(Metadata::Content& metadata, int orientation) {
  set_exif_upright(metadata.exif);
  set_xmp_number(metadata.xmp, "tiff:Orientation", 1);
  if (orientation >= 5) std::swap(metadata.dots_across, metadata.dots_down);
}

Metadata::Content fit_metadata(Metadata::Content metadata, const Layout& layout,
                               std::string_view format, const MetadataRoom& room,
                               std::vector<std::string>& notes) {
  drop_false_colours(metadata, layout, notes);
  correct_size(metadata, layout);
  if (remove_thumbnails(metadata) && room.exif > 0) {
    notes.emplace_back("the thumbnail is dropped, since it shows the picture as it was");
  }
  const auto fit = [&](std::string& bytes, std::size_t most, std::string_view what) {
    if (bytes.size() <= most) return;
    notes.push_back(fmt::format("{} cannot hold {}{}, so it is dropped; a .png file keeps it",
                                format, what, most > 0 ? " of this size" : ""));
    bytes.clear();
  };
  fit(metadata.icc, room.icc, "an ICC profile");
  fit(metadata.exif, room.exif, "EXIF data");
  fit(metadata.xmp, room.xmp, "XMP data");
  // Floats are data, or linear light by custom.
  const bool unusual =
      !metadata.png_colour.empty() || (!is_like_srgb(layout.tags) && !is_float(layout.format.type));
  if (unusual && !room.colour_space && metadata.icc.empty()) {
    notes.push_back(fmt::format(
        "{} cannot say that the gamma or colour space is other than sRGB; a .png file can",
        format));
  }
  return metadata;
}

}  // namespace media
}  // namespace gaso
