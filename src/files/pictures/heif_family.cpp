#include "pictures/heif_family.hpp"

#include <climits>

#include "base/limits.hpp"
#include "base/naming_file.hpp"
#include "pictures/boxes.hpp"
#include "pictures/picture.hpp"

namespace gaso::pictures {
namespace {

// The boxes within one that starts with a version and flags.
std::string_view inner_boxes(std::string_view content) {
  return content.substr(std::min<std::size_t>(4, content.size()));
}

}  // namespace

void check_heif_parts(std::string_view file) {
  std::int64_t items = 0, uses = 0;
  const auto count = [&](std::string_view type, std::string_view content) {
    const std::size_t width = number_at(content, 0, 1) == 0 ? 2 : 4;
    if (type == "iinf") items += static_cast<std::int64_t>(number_at(content, 4, width));
    if (type != "iref") return;
    for_each_box(inner_boxes(content), [&](std::string_view, std::string_view references) {
      uses += static_cast<std::int64_t>(number_at(references, width, 2));
    });
  };
  for_each_box(file, [&](std::string_view type, std::string_view content) {
    if (type == "meta") for_each_box(inner_boxes(content), count);
  });
  check_limit(Limit::parts, std::max(items, uses), "a HEIC or AVIF file");
}

bool has_brand(std::string_view start, std::initializer_list<std::string_view> brands) {
  if (start.size() < 12 || start.substr(4, 4) != "ftyp") return false;
  start = start.substr(0, number_at(start, 0, 4));
  for (std::size_t at = 8; at + 4 <= start.size(); at += 4) {
    if (std::ranges::count(brands, start.substr(at, 4)) > 0) return true;
  }
  return false;
}

Storage heif_storage(const Layout& layout, std::string_view format, int deep_bits) {
  constexpr std::size_t plenty = INT_MAX / 8;
  constexpr int longest_side = 16384;  // Decoders take a larger picture only in tiles.
  Storage storage = picture_storage(layout, {.name = format,
                                             .deepest = SampleType::u16,
                                             .gray = false,
                                             .alpha = true,
                                             .extent = longest_side,
                                             .room = {plenty, plenty, plenty}});
  storage.medium.holds_colour_tags = true;
  if (layout.format.type != SampleType::u8)
    storage.notes = {
        fmt::format("{} is written with {} bits; a .tif file keeps all", format, deep_bits)};
  return storage;
}

Image room_for_picture(int width, int height, int channels, bool is_deep) {
  const Layout layout =
      picture_layout(width, height, channels, is_deep ? SampleType::u16 : SampleType::u8);
  check_layout(layout);
  return Image(layout);
}

CodecLibrary::CodecLibrary(const std::string& file, std::string_view format,
                           std::string_view package)
    : file_(file),
      library_(rewording([&] { return SharedLibrary(file); },
                         [&](const Error& error) {
                           return fmt::format(
                               "{} needs a library that cannot be loaded ({}); install {}", format,
                               error.what(), package);
                         })) {}

}  // namespace gaso::pictures
