#include "pictures/exif.hpp"

#include <algorithm>
#include <array>
#include <utility>

#include "pictures/bytes.hpp"
#include "pictures/tiff_directory.hpp"

namespace gaso::pictures {
namespace {

using namespace std::string_view_literals;

namespace tag {
constexpr int width = 0x0100;
constexpr int height = 0x0101;
constexpr int strips = 0x0111;
constexpr int orientation = 0x0112;
constexpr int strip_sizes = 0x0117;
constexpr int jpeg = 0x0201;
constexpr int jpeg_size = 0x0202;
constexpr int iptc = 0x83BB;
constexpr int exif_directory = 0x8769;
constexpr int gps_directory = 0x8825;
constexpr int user_comment = 0x9286;
constexpr int colour_space = 0xA001;
constexpr int pixels_across = 0xA002;
constexpr int pixels_down = 0xA003;
constexpr int interoperability_directory = 0xA005;
}  // namespace tag

constexpr int uncalibrated = 0xFFFF;

// The fields of a first directory that describe the subject and not how samples are stored: the
// document's name, description, make, model, software, date, artist, two ratings, copyright, and
// Windows' title, comment, author, keywords and subject.
constexpr std::array descriptive_tags{0x010D, 0x010E, 0x010F, 0x0110, 0x0131,
                                      0x0132, 0x013B, 0x4746, 0x4749, 0x8298,
                                      0x9C9B, 0x9C9C, 0x9C9D, 0x9C9E, 0x9C9F};

// Of the first directory, these too are harmless: orientation, resolution, the host computer, the
// white point, the primaries, and how YCbCr is made and sited.
constexpr std::array harmless_tags{0x0100, 0x0101, 0x0112, 0x011A, 0x011B, 0x0128,
                                   0x013C, 0x013E, 0x013F, 0x0211, 0x0213};

// The maker's note, and the serial numbers of the body, of the lens, and as two programs write
// them.
constexpr std::array private_tags{0x927C, 0xA431, 0xA435, 0xC62F, 0xFDE9};

void set_number(std::string& exif, const TiffDirectory& directory, int wanted, int value) {
  constexpr int short_type = 3;
  const std::endian order = tiff_byte_order(exif);
  for (const TiffField& field : directory.fields) {
    if (field.tag != wanted) continue;
    const bool is_short = field.type != TiffField::long_type && value <= 0xFFFF;
    std::string rest = bytes_of(is_short ? short_type : TiffField::long_type, 2, order) +
                       bytes_of(1, 4, order) + bytes_of(value, is_short ? 2 : 4, order);
    rest.resize(10);
    exif.replace(field.at + 2, rest.size(), rest);
  }
}

// Copies the directory that `pointer` leads to, and returns a field that leads to the copy.
TiffField copy_directory(std::string_view from, const TiffField& pointer, std::string& to,
                         std::span<const int> without = {}) {
  TiffDirectory copy;
  bool may_nest = pointer.tag == tag::exif_directory;
  for (TiffField& field : read_tiff_directory(from, pointer.number()).fields) {
    if (std::ranges::count(without, field.tag) > 0) continue;
    // Its characters are in the block's byte order, although its type is bytes.
    if (field.tag == tag::user_comment && field.value.starts_with("UNICODE\0"sv) &&
        tiff_byte_order(from) == std::endian::big) {
      swap_bytes(field.value.data() + 8, field.value.size() - 8, 2);
    }
    if (field.tag != tag::interoperability_directory) {
      copy.fields.push_back(std::move(field));
    } else if (std::exchange(may_nest, false)) {
      copy.fields.push_back(copy_directory(from, field, to));
    }
  }
  return TiffField::of_number(pointer.tag, append_tiff_directory(to, std::move(copy)));
}

// Scientific programs put an array's shape in the description, and trust it over the other fields.
bool describes_storage(std::string_view text) {
  return text.starts_with("ImageJ=") || text.starts_with(R"({"shape":)") ||
         text.find("<OME ") != std::string_view::npos;
}

// Gives `to` a new first directory: `first`, and whatever describes the subject in `from`.
void copy_description(std::string_view from, TiffDirectory first, std::string& to,
                      std::span<const int> without = {}) {
  const TiffDirectory source = first_tiff_directory(from);
  for (const int wanted : descriptive_tags) {
    const TiffField* field = source.find(wanted);
    if (field != nullptr && !describes_storage(field->value)) first.fields.push_back(*field);
  }
  for (const int wanted : {tag::exif_directory, tag::gps_directory}) {
    const TiffField* field = source.find(wanted);
    if (field == nullptr || std::ranges::count(without, wanted) > 0) continue;
    first.fields.push_back(copy_directory(from, *field, to, without));
  }
  const std::size_t at = append_tiff_directory(to, std::move(first));
  to.replace(4, 4, bytes_of(at, 4, std::endian::little));
}

// Empty if nothing is left.
std::string rewritten(std::string_view from, TiffDirectory first, std::span<const int> without) {
  std::string exif("II*\0\0\0\0\0"sv);
  copy_description(from, std::move(first), exif, without);
  return first_tiff_directory(exif).fields.empty() ? "" : exif;
}

TiffDirectory details_of(std::string_view exif) {
  return read_tiff_directory(exif, first_tiff_directory(exif).number(tag::exif_directory));
}

void remove_thumbnail(std::string& exif) {
  const TiffDirectory first = first_tiff_directory(exif);
  if (first.next == 0) return;
  const TiffDirectory thumbnail = read_tiff_directory(exif, first.next);
  exif.replace(first.link_at, 4, 4, '\0');

  const bool is_jpeg = thumbnail.find(tag::jpeg) != nullptr;
  const std::size_t at = thumbnail.number(is_jpeg ? tag::jpeg : tag::strips);
  const std::size_t size = thumbnail.number(is_jpeg ? tag::jpeg_size : tag::strip_sizes);
  if (at <= first.link_at || at >= exif.size()) return;
  if (size >= exif.size() - at) {
    exif.resize(at);
  } else {
    exif.replace(at, size, size, '\0');
  }
}

// Of the picture that starts there, or 0 if its markers do not lead to a scan.
std::size_t jpeg_size(std::string_view bytes) {
  constexpr int most_markers = 64;
  std::size_t at = 2;
  for (int markers = 0; markers < most_markers && number_at(bytes, at, 2) >= 0xFFC0; ++markers) {
    if (number_at(bytes, at, 2) == 0xFFDA)
      return std::min(bytes.find("\xFF\xD9", at), bytes.size() - 2) + 2;
    at += 2 + number_at(bytes, at + 2, 2);
  }
  return 0;
}

}  // namespace

std::string exif_in(std::string_view bytes) {
  if (bytes.starts_with("Exif\0"sv) && bytes.size() > 6) bytes.remove_prefix(6);
  return std::string(has_tiff_header(bytes) ? bytes : "");
}

int exif_orientation(std::string_view exif) {
  const std::size_t value = first_tiff_directory(exif).number(tag::orientation);
  return value >= 1 && value <= 8 ? static_cast<int>(value) : 1;
}

void set_exif_upright(std::string& exif) {
  set_number(exif, first_tiff_directory(exif), tag::orientation, 1);
}

void set_exif_size(std::string& exif, int width, int height) {
  const TiffDirectory first = first_tiff_directory(exif);
  const TiffDirectory details = details_of(exif);
  set_number(exif, first, tag::width, width);
  set_number(exif, first, tag::height, height);
  set_number(exif, details, tag::pixels_across, width);
  set_number(exif, details, tag::pixels_down, height);
}

void set_exif_colour_space(std::string& exif, bool is_srgb) {
  const TiffDirectory details = details_of(exif);
  set_number(exif, details, tag::colour_space, is_srgb ? 1 : uncalibrated);
}

void remove_exif_previews(std::string& exif) {
  remove_thumbnail(exif);
  // One maker overwrites the first byte of its previews.
  for (std::size_t at = 1; (at = exif.find("\xD8\xFF", at)) != std::string::npos; ++at) {
    const std::size_t size = jpeg_size(std::string_view(exif).substr(at - 1));
    exif.replace(at - 1, size, size, '\0');
  }
}

bool remove_private_exif(std::string& exif) {
  if (exif.empty()) return false;
  const TiffDirectory source = first_tiff_directory(exif);
  const TiffDirectory details = details_of(exif);
  // Without a fix, cameras write only the version, which is tag 0.
  const TiffDirectory place = read_tiff_directory(exif, source.number(tag::gps_directory));
  const auto is_there = [&](int wanted) {
    return source.find(wanted) != nullptr || details.find(wanted) != nullptr;
  };
  const bool found = std::ranges::any_of(place.fields, &TiffField::tag) ||
                     std::ranges::any_of(private_tags, is_there);
  TiffDirectory first;
  for (const int wanted : harmless_tags) {
    if (const TiffField* field = source.find(wanted)) first.fields.push_back(*field);
  }
  std::vector<int> without(private_tags.begin(), private_tags.end());
  without.push_back(tag::gps_directory);
  exif = rewritten(exif, std::move(first), without);
  return found;
}

bool exif_says_adobe_rgb(std::string_view exif) {
  const TiffDirectory details = details_of(exif);
  const TiffDirectory rules =
      read_tiff_directory(exif, details.number(tag::interoperability_directory));
  const TiffField* index = rules.find(1);
  return details.number(tag::colour_space) == uncalibrated && index != nullptr &&
         index->value.starts_with("R03");
}

std::string exif_of_tiff(std::string_view file) { return rewritten(file, {}, {}); }

bool is_carried_as_exif(int tag) {
  return tag == tag::exif_directory || tag == tag::gps_directory ||
         std::ranges::count(descriptive_tags, tag) > 0;
}

void add_to_tiff(std::string& file, std::string_view exif, std::string_view iptc) {
  constexpr int undefined_type = 7;
  if (exif.empty() && iptc.empty()) return;
  TiffDirectory first = first_tiff_directory(file);
  if (!iptc.empty())
    first.fields.push_back({tag::iptc, undefined_type, iptc.size(), std::string(iptc)});
  copy_description(exif, std::move(first), file);
}

}  // namespace gaso::pictures
