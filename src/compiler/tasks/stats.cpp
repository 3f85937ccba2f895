#include <algorithm>
#include <array>
#include <cmath>
#include <limits>

#include "base/arithmetic.hpp"
#include "tasks/job.hpp"

namespace gaso::tasks {
namespace {

// Of some samples of one channel. The sums are of their distances from its origin.
struct Moments {
  double sum = 0;
  double squares = 0;
  float low = INFINITY;
  float high = -INFINITY;

  void add(const Moments& other) {
    sum += other.sum;
    squares += other.squares;
    low = std::min(low, other.low);
    high = std::max(high, other.high);
  }
};

// Integers are exact in any order, and taller pieces take less folding.
int piece_height(const Part& part) { return is_float(part.type) ? Stats::piece_height : 128; }

Size pieces_of(const Part& part) {
  return {ceil_div(part.size.width, Stats::piece_width(part.type)),
          ceil_div(part.size.height, piece_height(part))};
}

std::int64_t piece_count(const Part& part) {
  return std::int64_t{pieces_of(part).width} * pieces_of(part).height;
}

template <class Sample>
double origin_of(const Job& job, int channel, int frame) {
  const auto first = static_cast<double>(row_of<Sample>(job.source, 0, frame)[channel]);
  return std::isfinite(first) ? first : 0;
}

// The sums down each column of a few pieces that lie side by side. Integers are exact in any order,
// so they stay narrow, and are moved to the origin at the end.
template <class Sample>
class Columns {
 public:
  static constexpr bool exact = std::is_integral_v<Sample>;
  static constexpr int capacity = 2048 / (exact ? sizeof(Sample) : 2);

  Columns(int samples, std::span<const double> origins) : samples_(samples) {
    using Limits = std::numeric_limits<Level>;
    std::fill_n(sums_.begin(), samples, 0);
    std::fill_n(squares_.begin(), samples, 0);
    std::fill_n(lows_.begin(), samples, exact ? Limits::max() : Limits::infinity());
    std::fill_n(highs_.begin(), samples, exact ? Level{0} : -Limits::infinity());
    if (exact) return;
    std::ranges::copy(origins, origins_.begin());
    for (int x = origins.size(); x < samples; ++x) origins_[x] = origins_[x - origins.size()];
  }

  template <int rows>
  void add(const Sample* __restrict first, std::ptrdiff_t stride) {
    for (int x = 0, end = samples_; x < end; ++x) {
      Sum sum = sums_[x];
      Square squares = squares_[x];
      Level low = lows_[x];
      Level high = highs_[x];
      for (int y = 0; y < rows; ++y) {
        const auto sample = static_cast<Level>(first[y * stride + x]);
        Sum term = sample;
        if constexpr (!exact) term -= origins_[x];
        sum += term;
        squares += static_cast<Sum>(term * term);
        low = sample < low ? sample : low;
        high = sample > high ? sample : high;
      }
      sums_[x] = sum;
      squares_[x] = squares;
      lows_[x] = low;
      highs_[x] = high;
    }
  }

  // Of the samples from `begin` to `end`, `step` apart. Spoils their sums.
  template <int step>
  Moments fold(int begin, int end, int rows, double origin) {
    Level low = lows_[begin];
    Level high = highs_[begin];
    for (int x = begin; x < end; x += step) {
      low = std::min(low, lows_[x]);
      high = std::max(high, highs_[x]);
    }
    Moments moments{.low = static_cast<float>(low), .high = static_cast<float>(high)};
    if constexpr (exact) {
      std::int64_t sum = 0;
      std::int64_t squares = 0;
      for (int x = begin; x < end; x += step) {
        sum += sums_[x];
        squares += squares_[x];
      }
      const auto shift = static_cast<std::int64_t>(origin);
      const std::int64_t shifts = shift * rows * ceil_div(end - begin, step);
      moments.sum = static_cast<double>(sum - shifts);
      moments.squares = static_cast<double>(squares - (2 * sum - shifts) * shift);
    } else {
      for (int gap = step; gap < end - begin; gap *= 2) {
        for (int x = begin; x + gap < end; x += 2 * gap) {
          sums_[x] += sums_[x + gap];
          squares_[x] += squares_[x + gap];
        }
      }
      moments.sum = sums_[begin];
      moments.squares = squares_[begin];
    }
    return moments;
  }

 private:
  template <class Byte, class Word, class Float>
  using ByType =
      std::conditional_t<exact, std::conditional_t<sizeof(Sample) == 1, Byte, Word>, Float>;
  using Level = ByType<Sample, Sample, float>;
  using Sum = ByType<std::uint16_t, std::uint32_t, double>;
  using Square = ByType<std::uint32_t, std::uint64_t, double>;

  int samples_;
  alignas(64) std::array<Sum, capacity> sums_;
  std::array<Square, capacity> squares_;
  std::array<Level, capacity> lows_;
  std::array<Level, capacity> highs_;
  std::array<double, exact ? 1 : capacity> origins_;
};

template <class Sample, int channels>
void sum_band(const Job& job, int frame, std::int64_t band) {
  constexpr int rows_at_once = 4;
  const Part& part = job.part;
  const int piece = Stats::piece_width(part.type) * channels;
  const int span = round_down(Columns<Sample>::capacity, piece);
  const int top = static_cast<int>(band) * piece_height(part);
  const int rows = std::min(piece_height(part), part.size.height - top);
  const std::ptrdiff_t stride = job.source.row_stride / std::ptrdiff_t{sizeof(Sample)};
  std::array<double, channels> origins{};
  for (int c = 0; c < channels; ++c) origins[c] = origin_of<Sample>(job, c, frame);

  Moments* next = row_of<Moments>(job.scratch, 0, frame) + band * pieces_of(part).width * channels;
  for (int left = 0; left < part.size.width * channels; left += span) {
    const int samples = std::min(span, part.size.width * channels - left);
    const Sample* first = row_of<Sample>(job.source, top, frame) + left;
    Columns<Sample> columns(samples, origins);
    int y = 0;
    for (; y + rows_at_once <= rows; y += rows_at_once) {
      columns.template add<rows_at_once>(first + y * stride, stride);
    }
    for (; y < rows; ++y) columns.template add<1>(first + y * stride, stride);
    for (int begin = 0; begin < samples; begin += piece) {
      for (int c = 0; c < channels; ++c) {
        *next++ = columns.template fold<channels>(begin + c, std::min(begin + piece, samples), rows,
                                                  origins[c]);
      }
    }
  }
}

void combine(const Job& job, int frame, int channel, double origin) {
  const Part& part = job.part;
  const Moments* pieces = row_of<Moments>(job.scratch, 0, frame) + channel;
  std::array<Moments, Stats::totals> totals;
  for (std::int64_t index = 0, end = piece_count(part); index < end; ++index) {
    totals[index % Stats::totals].add(pieces[index * part.channels]);
  }
  for (int gap = 1; gap < Stats::totals; gap *= 2) {
    for (int index = 0; index < Stats::totals; index += 2 * gap) {
      totals[index].add(totals[index + gap]);
    }
  }
  const auto [sum, squares, low, high] = totals[0];
  const double count = static_cast<double>(part.size.width) * part.size.height;
  const double variance = (squares - sum * sum / count) / count;
  auto* row = row_of<double>(job.result, part.first_channel + channel, frame);
  // Only a NaN makes the squares NaN. Adding 0 drops the sign of a zero, which depends on order.
  row[0] = std::isnan(squares) ? squares : low + 0.0;
  row[1] = std::isnan(squares) ? squares : high + 0.0;
  row[2] = (origin * count + sum) / count;
  row[3] = variance < 0 ? 0 : std::sqrt(variance);
}

}  // namespace

std::int64_t scratch_bytes(Stats /*stats*/, const Part& part) {
  return piece_count(part) * part.channels * std::int64_t{sizeof(Moments)};
}

void run(Stats /*stats*/, const Job& job) {
  with_sample_type(job.part.type, [&]<class Sample>(Sample) {
    with_channels(job.part.channels, [&](auto channels) {
      job.for_each(pieces_of(job.part).height, [&](int frame, std::int64_t band) {
        vectorised([&] { sum_band<Sample, channels>(job, frame, band); });
      });
    });
    job.for_each(job.part.channels, [&](int frame, int channel) {
      combine(job, frame, channel, origin_of<Sample>(job, channel, frame));
    });
  });
}

}  // namespace gaso::tasks
