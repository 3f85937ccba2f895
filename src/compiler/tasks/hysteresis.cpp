// A flood fill on 64 pixels at a time: first within bands, side by side, and then across them. A
// cell is visited only when it has gained a pixel, so the time is linear whatever the paths.
#include <algorithm>
#include <array>
#include <bit>
#include <cstring>
#include <utility>

#include "base/arithmetic.hpp"
#include "tasks/job.hpp"

namespace gaso::tasks {
namespace {

using Bits = std::uint64_t;  // Bit i is pixel i.
static_assert(std::endian::native == std::endian::little);

constexpr int cell_width = 64;
constexpr int band_rows = 64;

struct Cell {
  Bits open = 0;  // Candidates that are not reached yet.
  Bits reached = 0;

  // Reaches `seeds`, and the rest of their runs.
  void reach(Bits seeds) {
    Bits runs = seeds | (((open + seeds) ^ open) & open);
    Bits through = open;
    for (int step = 1; step < cell_width; step *= 2) {
      runs |= through & runs >> step;
      through &= through >> step;
    }
    reached |= runs;
    open &= ~runs;
  }
};

// An empty cell ends each row.
std::int64_t row_cells(const Part& part) { return ceil_div(part.size.width, cell_width) + 1; }
std::int64_t all_cells(const Part& part) { return row_cells(part) * part.size.height; }

Cell packed(const std::uint8_t* pixels) {
  const auto lowest_bits = [](Bits bytes) {
    return (bytes & 0x0101010101010101) * 0x0102040810204080 >> 56;
  };
  Bits candidates = 0;
  Bits seeds = 0;
  for (int first = 0; first < cell_width; first += 8) {
    Bits bytes = 0;
    std::memcpy(&bytes, pixels + first, 8);
    candidates |= lowest_bits(bytes) << first;
    seeds |= lowest_bits(bytes >> 1) << first;
  }
  Cell cell{candidates};
  cell.reach(seeds);
  return cell;
}

void unpack(Bits bits, std::uint8_t* pixels) {
  static constexpr auto bytes_for = [] {
    std::array<Bits, 256> table{};
    for (int index = 0; index < 256; ++index) {
      for (int bit = 0; bit < 8; ++bit) table[index] |= Bits(index >> bit & 1) * 255 << 8 * bit;
    }
    return table;
  }();
  for (int first = 0; first < cell_width; first += 8) {
    std::memcpy(pixels + first, &bytes_for[bits >> first & 255], 8);
  }
}

// One frame's cells. Work on different rows may go on side by side.
class Grid {
 public:
  Grid(const Job& job, int frame)
      : width_(job.part.size.width),
        stride_(row_cells(job.part)),
        cells_(row_of<Cell>(job.scratch, 0, frame)),
        stack_(reinterpret_cast<std::int64_t*>(cells_ + all_cells(job.part))),
        stacked_(reinterpret_cast<bool*>(stack_ + all_cells(job.part))) {}

  void read_row(int y, const std::uint8_t* pixels) const {
    Cell* cell = cells_ + start_of(y);
    int x = 0;
    for (; x + cell_width <= width_; x += cell_width) *cell++ = packed(pixels + x);
    if (x < width_) {
      std::array<std::uint8_t, cell_width> rest{};
      std::copy(pixels + x, pixels + width_, rest.begin());
      *cell++ = packed(rest.data());
    }
    *cell = {};
    std::fill_n(stacked_ + start_of(y), stride_, false);
  }

  void write_row(int y, std::uint8_t* pixels) const {
    const Cell* cell = cells_ + start_of(y);
    int x = 0;
    for (; x + cell_width <= width_; x += cell_width) unpack(cell++->reached, pixels + x);
    if (x == width_) return;
    std::array<std::uint8_t, cell_width> rest{};
    unpack(cell->reached, rest.data());
    std::copy_n(rest.begin(), width_ - x, pixels + x);
  }

  // Follows every path from row `y` that stays in the rows from `top` up to `bottom`.
  void flood_from(int y, int top, int bottom) const {
    const std::int64_t begin = start_of(top);
    const std::int64_t end = start_of(bottom);
    std::int64_t* const base = stack_ + begin;
    std::int64_t* next = base;
    const auto touch = [&](std::int64_t index, Bits near) {
      if (near == 0 || index < begin || index >= end || (near & cells_[index].open) == 0) return;
      cells_[index].reach(near & cells_[index].open);
      if (!std::exchange(stacked_[index], true)) *next++ = index;
    };
    const auto visit = [&](std::int64_t index) {
      const Bits reached = cells_[index].reached;
      if (reached == 0) return;
      touch(index - stride_, reached | reached << 1 | reached >> 1);
      touch(index + stride_, reached | reached << 1 | reached >> 1);
      if ((reached << 63 | reached >> 63) == 0) return;
      for (const std::int64_t row : {index - stride_, index, index + stride_}) {
        touch(row - 1, reached << 63);
        touch(row + 1, reached >> 63);
      }
    };
    for (std::int64_t index = start_of(y); index < start_of(y + 1); ++index) {
      for (visit(index); next != base; visit(*next)) stacked_[*--next] = false;
    }
  }

 private:
  std::int64_t start_of(int y) const { return y * stride_; }

  int width_;
  std::int64_t stride_;
  Cell* cells_;
  std::int64_t* stack_;
  bool* stacked_;
};

}  // namespace

std::int64_t scratch_bytes(Hysteresis /*hysteresis*/, const Part& part) {
  return all_cells(part) * std::int64_t{sizeof(Cell) + sizeof(std::int64_t) + sizeof(bool)};
}

void run(Hysteresis /*hysteresis*/, const Job& job) {
  const int height = job.part.size.height;
  const int bands = ceil_div(height, band_rows);
  job.for_each(bands, [&](int frame, int band) {
    const Grid grid(job, frame);
    const int top = band * band_rows;
    const int bottom = std::min(top + band_rows, height);
    for (int y = top; y < bottom; ++y) grid.read_row(y, row_of<std::uint8_t>(job.source, y, frame));
    for (int y = top; y < bottom; ++y) grid.flood_from(y, top, bottom);
  });
  job.for_each(1, [&](int frame, std::int64_t /*only*/) {
    const Grid grid(job, frame);
    for (int top = band_rows; top < height; top += band_rows) {
      grid.flood_from(top - 1, 0, height);
      grid.flood_from(top, 0, height);
    }
  });
  job.for_each(bands, [&](int frame, int band) {
    const Grid grid(job, frame);
    for (int y = band * band_rows; y < std::min((band + 1) * band_rows, height); ++y) {
      grid.write_row(y, row_of<std::uint8_t>(job.result, y, frame));
    }
  });
}

}  // namespace gaso::tasks
