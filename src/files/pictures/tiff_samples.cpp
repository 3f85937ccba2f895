// Reading the strips or tiles of a page.
#include <algorithm>
#include <cmath>
#include <cstring>
#include <memory>

#include "base/arithmetic.hpp"
#include "base/bytes.hpp"
#include "image/layout.hpp"
#include "image/memory.hpp"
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

std::size_t stored_row_bytes(const TiffPage& page, std::size_t pixels) {
  return (pixels * (page.planar ? 1 : page.samples) * page.bits + 7) / 8;
}

std::ptrdiff_t pixel_bytes_of(const TiffPage& page) {
  return plane_row_bytes(page.layout, 0) / page.layout.width;
}

// Out to the edges of the blocks that hold it, or of the page.
Rectangle in_whole_blocks(const TiffPage& page, Size block, const Rectangle& part) {
  const auto end = [](std::int64_t past, int side, int most) {
    return static_cast<int>(std::min<std::int64_t>(round_up(past, side), most));
  };
  const int left = round_down(part.x, block.width);
  const int top = round_down(part.y, block.height);
  return {left, top, end(part.x + part.width, block.width, page.layout.width) - left,
          end(part.y + part.height, block.height, page.layout.height) - top};
}

void read_blocks(TiffFile& file, const TiffPage& page, const Rectangle& part, const View& to) {
  TIFF* tiff = file.get();
  const bool tiled = TIFFIsTiled(tiff) != 0;
  const auto [across, down] = tiff_block_size(file, page);
  const Rectangle held = in_whole_blocks(page, {across, down}, part);
  const std::size_t row_bytes = stored_row_bytes(page, across);
  const std::ptrdiff_t pixel_bytes = pixel_bytes_of(page);
  check_host_memory(row_bytes * down);
  const auto block = std::make_unique_for_overwrite<std::uint8_t[]>(row_bytes * down);
  for (int plane = 0; plane < (page.planar ? samples_read(page) : 1); ++plane) {
    for (int top = held.y; top < held.y + held.height; top += down) {
      const int rows = std::min(down, page.layout.height - top);
      const auto size = static_cast<tmsize_t>(row_bytes * (tiled ? down : rows));
      for (int left = held.x; left < held.x + held.width; left += across) {
        const std::uint32_t index =
            tiled ? TIFFComputeTile(tiff, left, top, 0, plane) : TIFFComputeStrip(tiff, top, plane);
        const auto read = tiled ? TIFFReadEncodedTile : TIFFReadEncodedStrip;
        file.check_decoding([&] { return read(tiff, index, block.get(), size) == size; });
        for (int y = std::max(top, part.y); y < std::min(top + rows, part.y + part.height); ++y) {
          place_row(page, &block[(y - top) * row_bytes], std::min(across, page.layout.width - left),
                    plane, to.planes[0].row(y - part.y) + left * pixel_bytes);
        }
      }
    }
  }
}

void read_other_colours(TiffFile& file, const TiffPage& page, const Rectangle& part,
                        const View& to) {
  const Rectangle held = in_whole_blocks(page, tiff_block_size(file, page), part);
  const std::size_t width = held.width;
  check_host_memory(sizeof(std::uint32_t) * width * held.height);
  const auto pixels = std::make_unique_for_overwrite<std::uint32_t[]>(width * held.height);
  file.check_decoding([&] {
    TIFFRGBAImage image{};
    std::array<char, 1024> problem{};
    if (TIFFRGBAImageBegin(&image, file.get(), 1, problem.data()) == 0) return false;
    image.req_orientation = page.orientation;  // libtiff then leaves it alone.
    image.col_offset = held.x;
    image.row_offset = held.y;
    const bool succeeded = TIFFRGBAImageGet(&image, pixels.get(), held.width, held.height) != 0;
    TIFFRGBAImageEnd(&image);
    return succeeded;
  });
  for (int y = 0; y < part.height; ++y) {
    std::byte* row = to.planes[0].row(y) + held.x * pixel_bytes_of(page);
    const std::uint32_t* found = &pixels[(part.y - held.y + y) * width];
    for (std::size_t x = 0; x < width; ++x) std::memcpy(row + 3 * x, found + x, 3);
  }
}

// Replaces each colour sample by `change(sample, x, y)`.
template <class Change>
void change_colours(const View& image, Change change) {
  const Format& format = image.layout.format;
  const int colours = format.channel_count() - (format.has_alpha() ? 1 : 0);
  for (int y = 0; y < image.layout.height; ++y) {
    for (int x = 0; x < image.layout.width; ++x) {
      for (int c = 0; c < colours; ++c) {
        write_sample(image, x, y, c, 0, change(read_sample(image, x, y, c), x, y));
      }
    }
  }
}

void invert(const View& image) {
  const Format& format = image.layout.format;
  if (is_float(format.type) || format.has_alpha()) {
    const double full = full_scale(format.type);
    return change_colours(image, [&](double sample, int, int) { return full - sample; });
  }
  // Most scanned pages come this way.
  const std::size_t row_bytes = plane_row_bytes(image.layout, 0);
  for (int y = 0; y < image.layout.height; ++y) {
    for (std::byte& part : std::span(image.planes[0].row(y), row_bytes)) part = ~part;
  }
}

void divide_by_alpha(const View& image) {
  const Format& format = image.layout.format;
  const double full = full_scale(format.type);
  change_colours(image, [&](double sample, int x, int y) {
    const double alpha = read_sample(image, x, y, format.channel_count() - 1);
    if (alpha == 0) return sample;
    const double straight = sample * full / alpha;
    return is_float(format.type) ? straight : std::min(std::round(straight), full);
  });
}

void make_plain(const TiffPage& page, const Rectangle& part, View rows) {
  rows.planes[0].data += part.x * pixel_bytes_of(page);
  rows.layout.width = part.width;
  if (page.premultiplied) divide_by_alpha(rows);
  if (page.colour == Colour::inverted) invert(rows);
}

}  // namespace

Size tiff_block_size(const TiffFile& file, const TiffPage& page) {
  const std::uint32_t height = page.layout.height;
  const bool tiled = TIFFIsTiled(file.get()) != 0;
  const std::uint32_t across =
      tiled ? file.field<std::uint32_t>(TIFFTAG_TILEWIDTH) : page.layout.width;
  const std::uint32_t down = tiled ? file.field<std::uint32_t>(TIFFTAG_TILELENGTH)
                                   : std::min(file.field(TIFFTAG_ROWSPERSTRIP, height), height);
  file.check(std::min(across, down) > 0 && std::max(across, down) <= max_extent);
  return {static_cast<int>(across), static_cast<int>(down)};
}

void read_tiff_part(TiffFile& file, const TiffPage& page, const Rectangle& part, const View& to) {
  if (page.colour == Colour::other) return read_other_colours(file, page, part, to);
  read_blocks(file, page, part, to);
  make_plain(page, part, to);
}

void read_tiff_rows(TiffFile& file, const TiffPage& page, int next_row, const Rectangle& part,
                    const View& to) {
  std::vector<std::uint8_t> row(stored_row_bytes(page, page.layout.width));
  const int first = std::max(next_row, round_down(part.y, tiff_block_size(file, page).height));
  for (int y = first; y < part.y + part.height; ++y) {
    file.check_decoding([&] { return TIFFReadScanline(file.get(), row.data(), y, 0) > 0; });
    if (y >= part.y)
      place_row(page, row.data(), page.layout.width, 0, to.planes[0].row(y - part.y));
  }
  make_plain(page, part, to);
}

}  // namespace gaso::pictures
