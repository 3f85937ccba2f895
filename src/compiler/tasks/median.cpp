// Perreault and Hébert's median in constant time. Each column has a histogram of the window's rows,
// and the window's own is the sum of its columns'. Histograms have 16 coarse bins and 16 fine ones
// for each of those, and hold running counts, so that one comparison finds a rank.
#include <algorithm>
#include <array>
#include <cstring>

#include "base/arithmetic.hpp"
#include "tasks/job.hpp"

namespace gaso::tasks {
namespace {

constexpr int bins_in_a_level = 16;
constexpr int widest_strip = 256;  // Its histograms stay in the second-level cache.

using ColumnCounts [[gnu::vector_size(16)]] = std::uint8_t;
using WindowCounts [[gnu::vector_size(32)]] = std::uint16_t;
using ColumnsOfAStrip =
    std::array<std::array<std::uint8_t, bins_in_a_level>, widest_strip + Median::largest_size>;

// What a sample in each bin adds to the running counts.
constexpr auto steps_from = [] {
  std::array<std::array<std::uint8_t, bins_in_a_level>, bins_in_a_level> steps{};
  for (int bin = 0; bin < bins_in_a_level; ++bin)
    std::fill(steps[bin].begin() + bin, steps[bin].end(), 1);
  return steps;
}();

// One channel of a rectangle.
class MedianStrip {
 public:
  MedianStrip(int size, int width, int step) : size_(size), width_(width), step_(step) {}

  template <int sign>
  void count_row(const std::uint8_t* samples) {
    const int columns = width_ + size_ - 1;
    for (int x = 0, step = step_; x < columns; ++x, samples += step) {
      const int sample = *samples;
      add_step<sign>(coarse_[x], sample / bins_in_a_level);
      add_step<sign>(fine_[sample / bins_in_a_level][x], sample % bins_in_a_level);
    }
  }

  void find_row(std::uint8_t* medians) const {
    const int size = size_, width = width_, step = step_;
    const int rank = size * size / 2;
    Window coarse;
    std::array<Window, bins_in_a_level> fine;
    for (int x = 0; x < width; ++x, medians += step) {
      coarse.move_to(x, size, coarse_);
      const int high = coarse.bins_up_to(rank);
      const int below = high == 0 ? 0 : coarse.counts[high - 1];
      fine[high].move_to(x, size, fine_[high]);
      *medians = high * bins_in_a_level + fine[high].bins_up_to(rank - below);
    }
  }

 private:
  using Column = ColumnsOfAStrip::value_type;

  // A fine histogram is brought up to date only when a median falls into it.
  struct Window {
    WindowCounts counts{};
    int left = -Median::largest_size;

    void move_to(int x, int size, const ColumnsOfAStrip& columns) {
      if (2 * (x - left) > size) {
        counts = WindowCounts{};
        for (int column = x; column < x + size; ++column)
          counts +=
              __builtin_convertvector(std::bit_cast<ColumnCounts>(columns[column]), WindowCounts);
        left = x;
      }
      for (; left < x; ++left) {
        counts += __builtin_convertvector(std::bit_cast<ColumnCounts>(columns[left + size]),
                                          WindowCounts) -
                  __builtin_convertvector(std::bit_cast<ColumnCounts>(columns[left]), WindowCounts);
      }
    }

    int bins_up_to(int count) const {
      const auto flags = std::bit_cast<std::array<std::uint64_t, 2>>(
          __builtin_convertvector(counts <= static_cast<std::uint16_t>(count), ColumnCounts));
      return (std::popcount(flags[0]) + std::popcount(flags[1])) / 8;
    }
  };

  template <int sign>
  static void add_step(Column& column, int bin) {
    const auto counts = std::bit_cast<ColumnCounts>(column);
    const auto step = std::bit_cast<ColumnCounts>(steps_from[bin]);
    column = std::bit_cast<Column>(sign > 0 ? counts + step : counts - step);
  }

  int size_;
  int width_;
  int step_;
  ColumnsOfAStrip coarse_{};
  std::array<ColumnsOfAStrip, bins_in_a_level> fine_{};
};

}  // namespace

void run(Median median, const Job& job) {
  const int size = median.size;
  const int channels = job.part.channels;
  const Size result{job.part.size.width - size + 1, job.part.size.height - size + 1};
  const int band_rows = 8 * size;  // So that the rows above each band cost little.
  const std::int64_t strips = ceil_div(result.width, widest_strip);
  job.for_each(strips * ceil_div(result.height, band_rows), [&](int frame, std::int64_t index) {
    const int left = static_cast<int>(index % strips) * widest_strip;
    const int top = static_cast<int>(index / strips) * band_rows;
    for (int channel = 0; channel < channels; ++channel) {
      const auto row = [&](const Plane& plane, int y) {
        return row_of<std::uint8_t>(plane, y, frame) + std::ptrdiff_t{left} * channels + channel;
      };
      vectorised([&] {
        MedianStrip strip(size, std::min(widest_strip, result.width - left), channels);
        for (int y = top; y < top + size - 1; ++y) strip.count_row<1>(row(job.source, y));
        for (int y = top; y < std::min(top + band_rows, result.height); ++y) {
          strip.count_row<1>(row(job.source, y + size - 1));
          strip.find_row(row(job.result, y));
          strip.count_row<-1>(row(job.source, y));
        }
      });
    }
  });
}

}  // namespace gaso::tasks
