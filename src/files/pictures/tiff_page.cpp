#include "pictures/tiff_page.hpp"

#include <algorithm>
#include <array>

#include "pictures/deflate.hpp"
#include "pictures/picture.hpp"

namespace gaso::pictures {
namespace {

using Colour = TiffPage::Colour;

Colour colour_of(const TiffFile& file, const TiffPage& page) {
  switch (file.field<std::uint16_t>(TIFFTAG_PHOTOMETRIC, PHOTOMETRIC_MINISBLACK)) {
    case PHOTOMETRIC_MINISBLACK:
    case PHOTOMETRIC_MASK:
    case PHOTOMETRIC_RGB:
      return Colour::plain;
    case PHOTOMETRIC_MINISWHITE:
      return Colour::inverted;
    case PHOTOMETRIC_PALETTE:
      return Colour::palette;
    case PHOTOMETRIC_SEPARATED:
      if (page.samples >= 4 &&
          file.field<std::uint16_t>(TIFFTAG_INKSET, INKSET_CMYK) == INKSET_CMYK)
        return Colour::inks;
      fail("it is a TIFF for inks other than CMYK; convert it to RGB");
    default:
      return Colour::other;
  }
}

SampleType type_of(TiffPage& page) {
  const bool is_real = page.sample_format == SAMPLEFORMAT_IEEEFP;
  const bool is_signed = page.sample_format == SAMPLEFORMAT_INT;
  const bool is_unsigned =
      page.sample_format == SAMPLEFORMAT_UINT || page.sample_format == SAMPLEFORMAT_VOID;
  if (is_unsigned && page.bits <= 16) return page.bits <= 8 ? SampleType::u8 : SampleType::u16;
  const bool known = is_real ? page.bits == 16 || page.bits == 32 || page.bits == 64
                             : (is_signed || is_unsigned) && page.bits <= 32;
  if (!known || page.colour == Colour::palette || page.colour == Colour::inks) {
    fail(
        "it is a TIFF with {}-bit samples of an unsupported kind; convert it to 16-bit integers "
        "or 32-bit floats",
        page.bits);
  }
  if (is_real && page.bits == 16) return SampleType::f16;
  if (!is_real || page.bits == 64) {
    page.left_out.push_back(
        fmt::format("has {}-bit {}, which become 32-bit floats of the nearest value", page.bits,
                    is_real     ? "floats"
                    : is_signed ? "signed integers"
                                : "integers"));
  }
  return SampleType::f32;
}

// Returns the type that holds it. Most palettes are 8-bit colours, widened in one of three ways.
SampleType read_palette(const TiffFile& file, TiffPage& page) {
  std::array<const std::uint16_t*, 3> maps{};
  file.check(TIFFGetField(file.get(), TIFFTAG_COLORMAP, &maps[0], &maps[1], &maps[2]) != 0);
  for (int index = 0; index < 1 << page.bits; ++index) {
    for (const std::uint16_t* map : maps) page.palette.push_back(map[index]);
  }
  if (page.bits > 8) return SampleType::u16;
  for (const int factor : {257, 256, 1}) {
    const auto fits = [&](int value) { return value % factor == 0 && value / factor <= 255; };
    if (!std::ranges::all_of(page.palette, fits)) continue;
    for (std::uint16_t& value : page.palette) value /= factor;
    return SampleType::u8;
  }
  return SampleType::u16;
}

int kind_of_extra_sample(const TiffFile& file) {
  std::uint16_t count = 0;
  const std::uint16_t* kinds = nullptr;
  TIFFGetField(file.get(), TIFFTAG_EXTRASAMPLES, &count, &kinds);
  return count > 0 ? kinds[0] : EXTRASAMPLE_UNSPECIFIED;
}

void describe_samples(const TiffFile& file, TiffPage& page) {
  Layout& layout = page.layout;
  layout.format.type = type_of(page);
  const int extra = kind_of_extra_sample(file);
  const bool alpha = extra != EXTRASAMPLE_UNSPECIFIED && page.colour != Colour::inks;
  const bool is_rgb = file.field<std::uint16_t>(TIFFTAG_PHOTOMETRIC) == PHOTOMETRIC_RGB;
  // Bands with no stated meaning are read as they come.
  const bool one_colour = page.colour == Colour::palette || (alpha && !is_rgb);
  const int read = std::min(page.samples, one_colour ? 2 : 4);
  if (read < page.samples) {
    page.left_out.push_back(
        fmt::format("has {} samples a pixel, and only the first {} are read", page.samples, read));
  }
  if (page.colour == Colour::palette) layout.format.type = read_palette(file, page);
  layout.format.channels =
      channels_by_count.at(page.colour == Colour::palette ? read + 1 : read - 1);
  if (alpha && layout.format.has_alpha()) {
    layout.tags.alpha = Alpha::straight;
    page.premultiplied = extra == EXTRASAMPLE_ASSOCALPHA;
  }
}

void describe_other_colours(const TiffFile& file, TiffPage& page) {
  std::array<char, 1024> problem{};
  if (TIFFRGBAImageOK(file.get(), problem.data()) == 0) {
    fail("it is a TIFF of an unsupported kind ({}); convert it to RGB", problem.data());
  }
  if (file.field<std::uint16_t>(TIFFTAG_PHOTOMETRIC) != PHOTOMETRIC_YCBCR) {
    page.left_out.emplace_back(
        "is in Lab or LogLuv, and becomes 8-bit RGB with approximate colours");
  }
}

double least_bytes_for(const TiffFile& file, const TiffPage& page) {
  const double width =
      std::max<double>(page.layout.width, file.field<std::uint32_t>(TIFFTAG_TILEWIDTH));
  const double height =
      std::max<double>(page.layout.height, file.field<std::uint32_t>(TIFFTAG_TILELENGTH));
  // YCbCr may be stored with hardly more than one sample a pixel.
  const double bytes =
      width * height * (page.colour == Colour::other ? 1 : page.samples) * page.bits / 8;
  switch (file.field<std::uint16_t>(TIFFTAG_COMPRESSION, COMPRESSION_NONE)) {
    case COMPRESSION_NONE:
      return bytes;
    case COMPRESSION_PACKBITS:
    case COMPRESSION_LZW:
    case COMPRESSION_DEFLATE:
    case COMPRESSION_ADOBE_DEFLATE:
    case COMPRESSION_JPEG:
      return bytes / (3 * best_deflate_ratio);  // LZW's best is a little better than deflate's.
    default:
      return bytes / 65536;
  }
}

}  // namespace

TiffPage describe_tiff_page(const TiffFile& file) {
  const auto width = file.field<std::uint32_t>(TIFFTAG_IMAGEWIDTH);
  const auto height = file.field<std::uint32_t>(TIFFTAG_IMAGELENGTH);
  if (std::min(width, height) < 1 || std::max(width, height) > max_extent) {
    fail("it claims {}x{} pixels, and a side must be from 1 to {}", width, height, max_extent);
  }
  if (file.field<std::uint32_t>(TIFFTAG_IMAGEDEPTH, 1) > 1) {
    fail("it is a TIFF that holds a volume; save its slices as pages");
  }
  TiffPage page{
      .layout = {.width = static_cast<int>(width), .height = static_cast<int>(height)},
      .samples = file.field<std::uint16_t>(TIFFTAG_SAMPLESPERPIXEL, 1),
      .bits = file.field<std::uint16_t>(TIFFTAG_BITSPERSAMPLE, 1),
      .sample_format = file.field<std::uint16_t>(TIFFTAG_SAMPLEFORMAT, SAMPLEFORMAT_UINT),
      .planar = file.field<std::uint16_t>(TIFFTAG_PLANARCONFIG) == PLANARCONFIG_SEPARATE,
      .orientation = std::clamp<int>(file.field<std::uint16_t>(TIFFTAG_ORIENTATION, 1), 1, 8)};
  file.check(page.samples > 0 && page.bits > 0);
  page.colour = colour_of(file, page);
  if (page.colour == Colour::other) {
    describe_other_colours(file, page);
  } else {
    describe_samples(file, page);
  }
  page.least_bytes = least_bytes_for(file, page);
  return page;
}

}  // namespace gaso::pictures
