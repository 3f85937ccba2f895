// Reading the strips or tiles of a page.
#include <algorithm>
#include <cmath>
#include <cstring>
#include <memory>

#include "base/bytes.hpp"
#include "image/layout.hpp"
#include "image/samples.hpp"
#include "pictures/tiff_page.hpp"

namespace gaso::pictures {
namespace {

using Colour = TiffPage::Colour;

template <class Number>
Number number_in(const std::uint8_t* row, std::size_t index) {
  return stored_at<Number>(row + index * sizeof(Number));
}

// libtiff puts whole bytes in this machine's order. Other depths are packed from the top bit down.
std::uint32_t bits_in(const std::uint8_t* row, std::size_t index, int bits) {
  if (bits == 8) return row[index];
  if (bits == 16) return number_in<std::uint16_t>(row, index);
  if (bits == 24) return number_in<std::uint16_t>(row + 3 * index, 0) | row[3 * index + 2] << 16;
  if (bits == 32) return number_in<std::uint32_t>(row, index);
  const std::size_t end = (index + 1) * bits;
  std::uint64_t window = 0;
  for (std::size_t at = (end - bits) / 8; at * 8 < end; ++at) window = window << 8 | row[at];
  return window >> (-end % 8) & ((std::uint64_t{1} << bits) - 1);
}

float real_in(const std::uint8_t* row, std::size_t index, const TiffPage& page) {
  if (page.sample_format == SAMPLEFORMAT_IEEEFP) {
    return page.bits == 64 ? static_cast<float>(number_in<double>(row, index))
                           : number_in<float>(row, index);
  }
  const std::int64_t value = bits_in(row, index, page.bits);
  const bool negative = page.sample_format == SAMPLEFORMAT_INT && value >> (page.bits - 1) != 0;
  return static_cast<float>(negative ? value - (std::int64_t{1} << page.bits) : value);
}

// One stored sample of each of `count` pixels in a row.
struct Run {
  const std::uint8_t* row;
  std::size_t first;
  std::size_t step;
  std::size_t count;
};

template <class Sample>
void place_integers(const TiffPage& page, const Run& run, int sample, Sample* out) {
  const std::size_t channels = page.layout.format.channel_count();
  const bool indexed = page.colour == Colour::palette;
  constexpr std::uint32_t full = static_cast<Sample>(~0U);
  const std::uint32_t most = (1U << page.bits) - 1;
  out += indexed && sample > 0 ? 3 : sample;
  for (std::size_t x = 0; x < run.count; ++x, out += channels) {
    const std::uint32_t value = bits_in(run.row, run.first + x * run.step, page.bits);
    if (indexed && sample == 0) {
      std::copy_n(&page.palette[std::size_t{3} * value], 3, out);
    } else {
      *out = most == full ? value : (value * full + most / 2) / most;
    }
  }
}

// `out` is the first pixel's place in the result.
void place_run(const TiffPage& page, const Run& run, int sample, std::byte* out) {
  const Format& format = page.layout.format;
  if (format.type == SampleType::u8) {
    place_integers(page, run, sample, reinterpret_cast<std::uint8_t*>(out));
  } else if (format.type == SampleType::f32) {
    const std::size_t channels = format.channel_count();
    for (std::size_t x = 0; x < run.count; ++x) {
      reinterpret_cast<float*>(out)[x * channels + sample] =
          real_in(run.row, run.first + x * run.step, page);
    }
  } else {
    // Halves are moved as their bits.
    place_integers(page, run, sample, reinterpret_cast<std::uint16_t*>(out));
  }
}

int samples_read(const TiffPage& page) {
  return page.layout.format.channel_count() - (page.colour == Colour::palette ? 2 : 0);
}

void place_row(const TiffPage& page, const std::uint8_t* row, std::size_t count, int plane,
               std::byte* out) {
  const Format& format = page.layout.format;
  if (page.planar) return place_run(page, {row, 0, 1, count}, plane, out);
  const std::size_t step = page.samples;
  const bool as_stored = page.colour != Colour::palette && page.samples == samples_read(page) &&
                         page.bits == 8 * sample_bytes(format.type) &&
                         is_float(format.type) == (page.sample_format == SAMPLEFORMAT_IEEEFP);
  if (as_stored) {
    std::memcpy(out, row, count * step * page.bits / 8);
    return;
  }
  for (int sample = 0; sample < samples_read(page); ++sample) {
    place_run(page, {row, static_cast<std::size_t>(sample), step, count}, sample, out);
  }
}

// A strip is taken as a tile of the page's width.
void read_blocks(TiffFile& file, const TiffPage& page, const View& to, int frame) {
  TIFF* tiff = file.get();
  const std::uint32_t width = page.layout.width;
  const std::uint32_t height = page.layout.height;
  const bool tiled = TIFFIsTiled(tiff) != 0;
  const std::size_t across = tiled ? file.field<std::uint32_t>(TIFFTAG_TILEWIDTH) : width;
  const std::size_t down = tiled ? file.field<std::uint32_t>(TIFFTAG_TILELENGTH)
                                 : std::min(file.field(TIFFTAG_ROWSPERSTRIP, height), height);
  file.check(across > 0 && down > 0);
  const std::size_t row_bytes = (across * (page.planar ? 1 : page.samples) * page.bits + 7) / 8;
  const std::size_t pixel_bytes = plane_row_bytes(page.layout, 0) / width;
  const auto block = std::make_unique_for_overwrite<std::uint8_t[]>(row_bytes * down);
  for (int plane = 0; plane < (page.planar ? samples_read(page) : 1); ++plane) {
    for (std::size_t top = 0; top < height; top += down) {
      const std::size_t rows = std::min(down, height - top);
      const auto size = static_cast<tmsize_t>(row_bytes * (tiled ? down : rows));
      for (std::size_t left = 0; left < width; left += across) {
        const std::uint32_t index =
            tiled ? TIFFComputeTile(tiff, left, top, 0, plane) : TIFFComputeStrip(tiff, top, plane);
        const auto read = tiled ? TIFFReadEncodedTile : TIFFReadEncodedStrip;
        file.check_decoding([&] { return read(tiff, index, block.get(), size) == size; });
        for (std::size_t y = 0; y < rows; ++y) {
          place_row(page, &block[y * row_bytes], std::min(across, width - left), plane,
                    to.planes[0].row(top + y, frame) + left * pixel_bytes);
        }
      }
    }
  }
}

void read_other_colours(TiffFile& file, const TiffPage& page, const View& to, int frame) {
  const std::size_t width = page.layout.width;
  const auto pixels = std::make_unique_for_overwrite<std::uint32_t[]>(width * page.layout.height);
  // Asking for the stored orientation makes libtiff leave it alone.
  file.check_decoding([&] {
    return TIFFReadRGBAImageOriented(file.get(), width, page.layout.height, pixels.get(),
                                     page.orientation, 1) != 0;
  });
  for (int y = 0; y < page.layout.height; ++y) {
    std::byte* row = to.planes[0].row(y, frame);
    for (std::size_t x = 0; x < width; ++x) std::memcpy(row + 3 * x, &pixels[y * width + x], 3);
  }
}

// Replaces each colour sample by `change(sample, x, y)`.
template <class Change>
void change_colours(const View& image, int frame, Change change) {
  const Format& format = image.layout.format;
  const int colours = format.channel_count() - (format.has_alpha() ? 1 : 0);
  for (int y = 0; y < image.layout.height; ++y) {
    for (int x = 0; x < image.layout.width; ++x) {
      for (int c = 0; c < colours; ++c) {
        write_sample(image, x, y, c, frame, change(read_sample(image, x, y, c, frame), x, y));
      }
    }
  }
}

void invert(const View& image, int frame) {
  const Format& format = image.layout.format;
  if (is_float(format.type) || format.has_alpha()) {
    const double full = full_scale(format.type);
    return change_colours(image, frame, [&](double sample, int, int) { return full - sample; });
  }
  // Most scanned pages come this way.
  std::byte* first = image.planes[0].row(0, frame);
  std::for_each(first, image.planes[0].row(image.layout.height, frame),
                [](std::byte& part) { part = ~part; });
}

void divide_by_alpha(const View& image, int frame) {
  const Format& format = image.layout.format;
  const double full = full_scale(format.type);
  change_colours(image, frame, [&](double sample, int x, int y) {
    const double alpha = read_sample(image, x, y, format.channel_count() - 1, frame);
    if (alpha == 0) return sample;
    const double straight = sample * full / alpha;
    return is_float(format.type) ? straight : std::min(std::round(straight), full);
  });
}

}  // namespace

void read_tiff_page(TiffFile& file, const TiffPage& page, const View& to, int frame) {
  if (page.colour == Colour::other) return read_other_colours(file, page, to, frame);
  read_blocks(file, page, to, frame);
  if (page.premultiplied) divide_by_alpha(to, frame);
  if (page.colour == Colour::inverted) invert(to, frame);
}

}  // namespace gaso::pictures
