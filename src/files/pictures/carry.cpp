#include "pictures/carry.hpp"

#include <algorithm>
#include <cmath>

#include "base/privacy.hpp"
#include "colour/profiles.hpp"
#include "pictures/exif.hpp"
#include "pictures/iptc.hpp"
#include "pictures/xmp.hpp"

namespace gaso::pictures {
namespace {

using Content = Metadata::Content;

// Returns whether there was any.
bool remove_private(Content& metadata, Xmp& xmp) {
  bool found = remove_private_exif(metadata.exif);
  found |= remove_iptc_places(metadata.iptc);
  found |= xmp.remove([](const Xmp::Name& name) { return is_private_name(name.local); });
  return std::erase_if(metadata.texts, [](const Text& text) { return is_private_name(text.key); }) >
             0 ||
         found;
}

// A preview would still show what the chain cropped or blurred away.
void remove_previews(Content& metadata, Xmp& xmp) {
  remove_exif_previews(metadata.exif);
  remove_iptc_previews(metadata.iptc);
  xmp.remove([](const Xmp::Name& name) { return is_preview_name(name.local); });
  std::erase_if(metadata.texts, [](const Text& text) { return is_preview_name(text.key); });
}

// Gain maps, depth maps, sound and video that came with the picture are not carried.
bool describes_attachment(const Xmp::Name& name) {
  return has_any_part(name.space,
                      {"hdr-gain-map", "HDRGainMap", "/photos/1.0/container", "/xmp/note",
                       "/photos/1.0/camera", "/photos/1.0/depthmap", "/photos/1.0/image",
                       "/photos/1.0/audio", "/photos/1.0/focus", "/photos/dd/", "/g/img"});
}

void correct_size(Content& metadata, Xmp& xmp, const Layout& layout) {
  set_exif_size(metadata.exif, layout.width, layout.height);
  for (const char* name : {"PixelXDimension", "ImageWidth"}) xmp.set_number(name, layout.width);
  for (const char* name : {"PixelYDimension", "ImageLength"}) xmp.set_number(name, layout.height);
  // Faces and a panorama's frame are given as shares of the picture, which a crop makes false.
  const Layout& before = metadata.source.layout;
  if (std::abs(1.0 * layout.width * before.height - 1.0 * layout.height * before.width) <=
      std::max(before.width, before.height)) {
    return;
  }
  xmp.remove([](const Xmp::Name& name) {
    return name.local == "Regions" || name.local == "RegionInfo" ||
           has_part(name.space, "/photos/1.0/panorama");
  });
}

// The file's own description of its colours stays for as long as it is true.
void describe_colours(Content& metadata, Xmp& xmp, const Layout& layout, const MetadataRoom& room) {
  const bool gray = layout.format.channel_count() < 3;
  const bool unchanged = colour::says_the_same_of_colours(layout.tags, metadata.source.layout.tags);
  if (!unchanged || !room.png_colour) metadata.png_colour.clear();
  if (!unchanged && !colour::look_alike(layout.tags, metadata.source.layout.tags)) {
    set_exif_colour_space(metadata.exif, colour::is_like_srgb(layout.tags));
    xmp.remove([](const Xmp::Name& name) {
      return name.local == "ICCProfile" || name.local == "ColorSpace";
    });
  }
  const bool is_described = metadata.icc.empty() ? !metadata.png_colour.empty()
                                                 : colour::is_profile_for(metadata.icc, gray);
  if (room.icc == 0) {
    metadata.icc.clear();
  } else if (!unchanged || !is_described) {
    metadata.icc = colour::profile_for(layout.tags, gray).bytes();
  }
}

void add_texts(Xmp& xmp, const std::vector<Text>& texts) {
  constexpr auto properties =
      std::to_array<std::pair<std::string_view, const char*>>({{"Title", "dc:title"},
                                                               {"Author", "dc:creator"},
                                                               {"Description", "dc:description"},
                                                               {"Copyright", "dc:rights"}});
  std::string comment;
  for (const Text& text : texts) {
    const auto* known =
        std::ranges::find(properties, text.key, &decltype(properties)::value_type::first);
    if (known != properties.end() && xmp.add(known->second, {text.value})) continue;
    comment += (comment.empty() ? "" : "\n") + as_comment(text);
  }
  if (!comment.empty() && !xmp.add("exif:UserComment", {comment}))
    xmp.add("xmpDM:logComment", {comment});
}

}  // namespace

Carried carry(Metadata::Content given, MetadataPolicy policy, const Layout& layout,
              std::string_view format, const MetadataRoom& room) {
  Carried carried{std::move(given)};
  Content& metadata = carried.metadata;
  if (policy == MetadataPolicy::none) {
    metadata = {.icc = metadata.icc, .png_colour = metadata.png_colour, .source = metadata.source};
  }
  Xmp xmp(metadata.xmp);
  if (policy == MetadataPolicy::safe) carried.withheld = remove_private(metadata, xmp);
  remove_previews(metadata, xmp);
  xmp.remove(describes_attachment);
  correct_size(metadata, xmp, layout);
  describe_colours(metadata, xmp, layout, room);

  // XMP has a property for most of what these say.
  if (room.xmp > 0 && metadata.iptc.size() > room.iptc)
    add_iptc(xmp, std::exchange(metadata.iptc, {}));
  if (room.xmp > 0 && !room.texts) add_texts(xmp, std::exchange(metadata.texts, {}));
  metadata.xmp = xmp.text();

  const auto fit = [&](auto& items, std::size_t most, std::string_view what) {
    if (items.size() <= most) return;
    carried.dropped.push_back(
        fmt::format("{} cannot hold {}{}, so it is dropped; a .png file keeps it", format, what,
                    most > 0 ? " of this size" : ""));
    items.clear();
  };
  fit(metadata.icc, room.icc, "an ICC profile");
  fit(metadata.exif, room.exif, "EXIF data");
  fit(metadata.xmp, room.xmp, "XMP data");
  fit(metadata.iptc, room.iptc, "IPTC data");
  fit(metadata.texts, room.texts ? SIZE_MAX : 0, "a comment");
  carried.withheld &= room.exif > 0 || room.texts;
  return carried;
}

}  // namespace gaso::pictures
