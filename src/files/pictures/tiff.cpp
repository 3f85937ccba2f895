#include <algorithm>
#include <array>
#include <charconv>
#include <climits>
#include <vector>

#include <fmt/ranges.h>
#include "base/limits.hpp"
#include "image/samples.hpp"
#include "pictures/cmyk.hpp"
#include "pictures/exif.hpp"
#include "pictures/iptc.hpp"
#include "pictures/picture.hpp"
#include "pictures/tiff_directory.hpp"
#include "pictures/tiff_encode.hpp"
#include "pictures/tiff_rows.hpp"

namespace gaso::pictures {
namespace {

using namespace std::string_view_literals;

constexpr std::array<std::string_view, 2> tiff_extensions{".tif", ".tiff"};

bool is_tiff(std::string_view start) {
  return std::ranges::any_of(std::array{"II*\0"sv, "MM\0*"sv, "II+\0"sv, "MM\0+"sv},
                             [&](std::string_view kind) { return has_signature(start, kind); });
}

bool is_reduced(const TiffFile& file) {
  return (file.field<std::uint32_t>(TIFFTAG_SUBFILETYPE) & FILETYPE_REDUCEDIMAGE) != 0;
}

bool has_nested_pictures(const TiffFile& file) {
  std::uint16_t count = 0;
  const std::uint64_t* offsets = nullptr;
  return TIFFGetField(file.get(), TIFFTAG_SUBIFD, &count, &offsets) != 0 && count > 0;
}

// These look like a TIFF of their own preview.
void refuse_camera_raw(std::string_view bytes, const TiffFile& file) {
  if (bytes.substr(8).starts_with("CR\2") ||
      first_tiff_directory(bytes).find(TIFFTAG_DNGVERSION) != nullptr ||
      (is_reduced(file) && has_nested_pictures(file))) {
    fail("it is a camera's raw file; develop it into a TIFF or a JPEG first");
  }
}

// Whether it is read elsewhere, or only says how the samples are stored.
bool is_known_field(int tag) {
  const bool is_baseline =
      tag <= TIFFTAG_XMLPACKET || tag == TIFFTAG_IMAGEDEPTH || tag == TIFFTAG_TILEDEPTH;
  return is_baseline || tag == TIFFTAG_ICCPROFILE || is_carried_as_exif(tag);
}

void read_other_fields(std::string_view bytes, bool has_layers, Decoded& decoded) {
  constexpr std::array geo_tags{33550, 33922, 34264, 34735, 34736, 34737};
  constexpr int photoshop_layers = 37724;
  bool is_map = false;
  std::vector<int> unknown;
  for (const TiffField& field : first_tiff_directory(bytes).fields) {
    // These two hold bytes, whatever type they claim.
    const std::string_view raw = bytes.substr(field.value_at, field.value.size());
    if (field.tag == TIFFTAG_RICHTIFFIPTC) {
      decoded.metadata.iptc = raw;
    } else if (field.tag == TIFFTAG_PHOTOSHOP) {
      read_photoshop_blocks(raw, decoded);
    } else if (field.tag == photoshop_layers) {
      has_layers = true;
    } else if (std::ranges::count(geo_tags, field.tag) > 0) {
      is_map = true;
    } else if (!is_known_field(field.tag) && unknown.size() < 8) {
      unknown.push_back(field.tag);
    }
  }
  if (is_map) decoded.left_out.emplace_back("is a GeoTIFF, and its place on the map is not kept");
  if (has_layers)
    decoded.left_out.emplace_back("has layers or nested pictures, which are not read");
  if (!unknown.empty()) {
    decoded.left_out.push_back(
        fmt::format("has fields that are not read (tag {})", fmt::join(unknown, ", ")));
  }
}

void read_metadata(std::string_view bytes, const TiffFile& file, Decoded& decoded) {
  Metadata::Content& metadata = decoded.metadata;
  metadata.icc = file.bytes_field(TIFFTAG_ICCPROFILE);
  metadata.xmp = file.bytes_field(TIFFTAG_XMLPACKET);
  metadata.exif = exif_of_tiff(bytes);
  if (const int unit = file.field<std::uint16_t>(TIFFTAG_RESOLUTIONUNIT, RESUNIT_INCH);
      unit != RESUNIT_NONE) {
    const double scale = unit == RESUNIT_INCH ? 1 : 2.54;
    metadata.dots_across = file.field<float>(TIFFTAG_XRESOLUTION) * scale;
    metadata.dots_down = file.field<float>(TIFFTAG_YRESOLUTION) * scale;
  }
  read_other_fields(bytes, has_nested_pictures(file), decoded);
}

// Calls `visit` with each page in turn as the current directory. Says whether there are others.
template <class Visit>
bool for_each_page(TiffFile& file, Visit visit) {
  bool skipped = false;
  for (int page = 1;; ++page) {
    check_limit(Limit::pages, page, "a TIFF file");
    if (page == 1 || !is_reduced(file)) {
      visit(describe_tiff_page(file));
    } else {
      skipped = true;
    }
    if (TIFFLastDirectory(file.get()) != 0) return skipped;
    file.check(TIFFReadDirectory(file.get()) != 0);
  }
}

// ImageJ and OME say in the description what the pages mean.
void check_stack(std::string_view description, int pages, std::vector<std::string>& notes) {
  const bool is_imagej = description.starts_with("ImageJ=");
  if (!is_imagej && description.find("<OME ") == std::string_view::npos) return;
  constexpr std::string_view key = "\nimages=";
  int images = 0;
  if (const std::size_t at = description.find(key); is_imagej && at != std::string_view::npos) {
    std::from_chars(description.data() + at + key.size(), description.data() + description.size(),
                    images);
  }
  if (images > pages) {
    fail("it is an ImageJ stack of {} pictures in {} pages; export it as OME-TIFF", images, pages);
  }
  notes.emplace_back("has ImageJ's or OME's description of its axes, which is not kept");
}

// Returns the first page, with the count of pages as its frames.
TiffPage survey(const FileBytes& input) {
  const std::string_view bytes = input.view();
  TiffFile file(input);
  refuse_camera_raw(bytes, file);
  TiffPage whole = describe_tiff_page(file);
  const std::string description = file.field<const char*>(TIFFTAG_IMAGEDESCRIPTION, "");
  int pages = 0;
  double least_bytes = 0;
  const bool skipped = for_each_page(file, [&](const TiffPage& page) {
    ++pages;
    const auto is_cmyk = [](const TiffPage& one) { return one.colour == TiffPage::Colour::inks; };
    if (page.layout != whole.layout || page.orientation != whole.orientation ||
        is_cmyk(page) != is_cmyk(whole)) {
      fail(
          "its pages differ in size or kind (page 1 is {}, page {} is {}); split it first, as "
          "with tiffsplit",
          describe(whole.layout), pages, describe(page.layout));
    }
    least_bytes += page.least_bytes;
    if (least_bytes > static_cast<double>(bytes.size())) {
      fail_too_short_for(page.layout.width, page.layout.height);
    }
  });
  if (skipped)
    whole.left_out.emplace_back("holds smaller copies of its picture, which are not read");
  check_stack(description, pages, whole.left_out);
  whole.layout.frames = pages;
  return whole;
}

// All but the samples.
Decoded describe_tiff(const FileBytes& input, const TiffPage& whole) {
  Decoded decoded{.image = without_samples(whole.layout), .orientation = whole.orientation};
  decoded.left_out = whole.left_out;
  decoded.metadata.source.has_bands = whole.layout.format.has_alpha() &&
                                      whole.layout.tags.alpha == Alpha::independent &&
                                      whole.colour != TiffPage::Colour::inks;
  read_metadata(input.view(), TiffFile(input), decoded);
  return decoded;
}

Decoded decode_tiff(std::string_view bytes, const LoadOptions& /*options*/) {
  const FileBytes input(bytes);
  const TiffPage whole = survey(input);
  Decoded decoded = describe_tiff(input, whole);
  decoded.image = Image(whole.layout);
  TiffFile file(input);
  int frame = 0;
  for_each_page(file, [&](const TiffPage& page) {
    read_tiff_part(file, page, all_of({page.layout.width, page.layout.height}),
                   frames_of(decoded.image.view(), frame++));
  });
  if (whole.colour == TiffPage::Colour::inks) convert_cmyk(decoded);
  return decoded;
}

Opened open_tiff(const FileBytes& input, const LoadOptions& /*options*/, InParallel in_parallel) {
  const TiffPage whole = survey(input);
  if (whole.layout.frames > 1 || whole.colour == TiffPage::Colour::inks) return {};
  return {describe_tiff(input, whole), tiff_rows(input, whole, in_parallel)};
}

Storage tiff_storage(const Layout& layout) {
  constexpr std::size_t plenty = INT_MAX / 8;
  const std::size_t in_fields = needs_big_tiff(layout) ? 0 : plenty;
  return picture_storage(layout, {.name = tiff_codec.name,
                                  .deepest = SampleType::f32,
                                  .alpha = true,
                                  .frames = true,
                                  .room = {plenty, in_fields, plenty, in_fields}});
}

}  // namespace

constinit const Codec tiff_codec{.name = "TIFF",
                                 .extensions = tiff_extensions,
                                 .can_be_bilevel = true,
                                 .recognises = is_tiff,
                                 .decode = decode_tiff,
                                 .open = open_tiff,
                                 .storage_for = tiff_storage,
                                 .encode = encode_with<TiffWriter>,
                                 .start = start_with<TiffWriter>};

}  // namespace gaso::pictures
