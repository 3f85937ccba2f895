// The last row of each band is found first, so that the bands can then be filled side by side.
#include <algorithm>
#include <array>

#include "base/arithmetic.hpp"
#include "tasks/job.hpp"

namespace gaso::tasks {
namespace {

template <class Sample, int channels>
class Summer {
 public:
  explicit Summer(const Job& job) : job_(job), samples_(job.part.size.width * channels) {}

  void run() const {
    const int height = job_.part.size.height;
    const int bands = ceil_div(height, band_rows);
    job_.for_each(bands,
                  [&](int frame, int band) { vectorised([&] { sum_band(frame, band, true); }); });
    job_.for_each(ceil_div(samples_, span), [&](int frame, int strip) {
      const int left = strip * span;
      const int count = std::min(span, samples_ - left);
      for (int top = band_rows; top < height; top += band_rows) {
        const Total* above = result(top - 1, frame) + left;
        Total* last = result(std::min(top + band_rows, height) - 1, frame) + left;
        for (int x = 0; x < count; ++x) last[x] += above[x];
      }
    });
    job_.for_each(bands,
                  [&](int frame, int band) { vectorised([&] { sum_band(frame, band, false); }); });
  }

 private:
  static constexpr bool exact = std::is_integral_v<Sample>;
  using Total = std::conditional_t<exact, std::uint64_t, double>;
  using Column = std::conditional_t<exact, std::uint32_t, double>;
  using Pixel = std::array<Total, channels>;
  static constexpr int span = 3072;  // Samples whose column sums stay in the first-level cache.
  // Integers are exact in any order, so they need no tiles.
  static constexpr int band_rows = exact ? 64 : Integral::tile_side;
  static constexpr int tile = exact ? span : Integral::tile_side * channels;
  static constexpr std::array<Total, span> zeros{};

  Total* result(int y, int frame) const { return row_of<Total>(job_.result, y, frame); }

  // Writes either the band's last row, as if nothing were above the band, or all its other rows.
  void sum_band(int frame, int band, bool last_row) const {
    const int top = band * band_rows;
    const int rows = std::min(band_rows, job_.part.size.height - top);
    std::array<Pixel, band_rows> lefts{};
    std::array<Column, span> columns;
    for (int left = 0; left < samples_; left += span) {
      const int count = std::min(span, samples_ - left);
      const Total* above = last_row || band == 0 ? zeros.data() : result(top - 1, frame) + left;
      std::fill_n(columns.begin(), count, 0);
      for (int y = 0; y < (last_row ? rows : rows - 1); ++y) {
        const Sample* row = row_of<Sample>(job_.source, top + y, frame) + left;
        for (int x = 0; x < count; ++x) columns[x] += static_cast<Column>(row[x]);
        if (last_row && y < rows - 1) continue;
        lefts[y] =
            sum_across(columns.data(), above, lefts[y], count, result(top + y, frame) + left);
      }
    }
  }

  static Pixel sum_across(const Column* columns, const Total* above, Pixel left, int count,
                          Total* __restrict row) {
    for (int begin = 0; begin < count; begin += tile) {
      Pixel sum = exact ? left : Pixel{};
#pragma GCC unroll 4
      for (int x = begin, end = std::min(begin + tile, count); x < end; x += channels) {
        for (int c = 0; c < channels; ++c) {
          sum[c] += columns[x + c];
          row[x + c] = above[x + c] + (exact ? sum[c] : left[c] + sum[c]);
        }
      }
      for (int c = 0; c < channels; ++c) left[c] = exact ? sum[c] : left[c] + sum[c];
    }
    return left;
  }

  const Job& job_;
  int samples_;  // In a row.
};

}  // namespace

void run(Integral /*integral*/, const Job& job) {
  with_sample_type(job.part.type, [&]<class Sample>(Sample) {
    with_channels(job.part.channels, [&](auto channels) { Summer<Sample, channels>(job).run(); });
  });
}

}  // namespace gaso::tasks
