#include "media/exif.hpp"

#include <algorithm>
#include <array>
#include <utility>

#include "media/bytes.hpp"
#include "media/tiff_directory.hpp"

namespace gaso::media {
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
constexpr int exif_directory = 0x8769;
constexpr int gps_directory = 0x8825;
constexpr int pixels_across = 0xA002;
constexpr int pixels_down = 0xA003;
constexpr int interoperability_directory = 0xA005;
}  // namespace tag

// The fields of a first directory that describe the subject and not how samples are stored: the
// document's name, description, make, model, software, date, artist, two ratings, copyright, and
// Windows' title, comment, author, keywords and subject.
constexpr std::array descriptive_tags{0x010D, 0x010E, 0x010F, 0x0110, 0x0131,
                                      0x0132, 0x013B, 0x4746, 0x4749, 0x8298,
                                      0x9C9B, 0x9C9C, 0x9C9D, 0x9C9E, 0x9C9F};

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
TiffField copy_directory(std::string_view from, const TiffField& pointer, std::string& to) {
  TiffDirectory copy;
  bool may_nest = pointer.tag == tag::exif_directory;
  for (TiffField& field : read_tiff_directory(from, pointer.number()).fields) {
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
void copy_description(std::string_view from, TiffDirectory first, std::string& to) {
  const TiffDirectory source = first_tiff_directory(from);
  for (const int wanted : descriptive_tags) {
    const TiffField* field = source.find(wanted);
    if (field != nullptr && !describes_storage(field->value)) first.fields.push_back(*field);
  }
  for (const int wanted : {tag::exif_directory, tag::gps_directory}) {
    if (const TiffField* field = source.find(wanted)) {
      first.fields.push_back(copy_directory(from, *field, to));
    }
  }
  const std::size_t at = append_tiff_directory(to, std::move(first));
  to.replace(4, 4, bytes_of(at, 4, std::endian::little));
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
  const TiffDirectory details = read_tiff_directory(exif, first.number(tag::exif_directory));
  set_number(exif, first, tag::width, width);
  set_number(exif, first, tag::height, height);
  set_number(exif, details, tag::pixels_across, width);
  set_number(exif, details, tag::pixels_down, height);
}

bool remove_exif_thumbnail(std::string& exif) {
  const TiffDirectory first = first_tiff_directory(exif);
  if (first.next == 0) return false;
  const TiffDirectory thumbnail = read_tiff_directory(exif, first.next);
  exif.replace(first.link_at, 4, 4, '\0');

  const bool is_jpeg = thumbnail.find(tag::jpeg) != nullptr;
  const std::size_t at = thumbnail.number(is_jpeg ? tag::jpeg : tag::strips);
  const std::size_t size = thumbnail.number(is_jpeg ? tag::jpeg_size : tag::strip_sizes);
  if (at <= first.link_at || at >= exif.size()) return false;
  if (size >= exif.size() - at) {
    exif.resize(at);
  } else {
    exif.replace(at, size, size, '\0');
  }
  return true;
}

std::string exif_of_tiff(std::string_view file) {
  std::string exif("II*\0\0\0\0\0"sv);
  copy_description(file, {}, exif);
  return first_tiff_directory(exif).fields.empty() ? "" : exif;
}

void add_exif_to_tiff(std::string& file, std::string_view exif) {
  if (!exif.empty()) copy_description(exif, first_tiff_directory(file), file);
}

}  // namespace gaso::media
