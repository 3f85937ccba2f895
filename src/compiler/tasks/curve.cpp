#include <algorithm>

#include "tasks/job.hpp"

namespace gaso::tasks {
namespace {

using Histogram = std::span<const std::int64_t>;

int scaled(std::int64_t part, std::int64_t whole, int top) {
  // NOLINTNEXTLINE(bugprone-incorrect-roundings): it is not negative, and the GPU does the same.
  return static_cast<int>(static_cast<double>(part) * top / static_cast<double>(whole) + 0.5);
}

template <class Entry>
void equalize(const Curve& curve, Histogram counts, Entry* table) {
  const std::int64_t darkest = *std::ranges::find_if(counts, [](auto count) { return count > 0; });
  std::int64_t sum = 0;
  for (int bin = 0; bin < curve.bins; ++bin) {
    sum += counts[bin];
    table[bin] = darkest == curve.total ? bin
                                        : scaled(std::max<std::int64_t>(sum - darkest, 0),
                                                 curve.total - darkest, curve.top);
  }
}

template <class Entry>
void stepped(const Curve& curve, Histogram counts, Entry* table) {
  const std::int64_t lightest =
      *std::find_if(counts.rbegin(), counts.rend(), [](auto count) { return count > 0; });
  const std::int64_t step = (curve.total - lightest) / curve.top;
  std::int64_t sum = step / 2;
  for (int bin = 0; bin < curve.bins; sum += counts[bin++])
    table[bin] = step == 0 ? bin : std::min<std::int64_t>(sum / step, curve.top);
}

// What does not divide among the bins goes to evenly spaced ones, from the first.
template <class Entry>
void clip(const Curve& curve, Histogram counts, Entry* table) {
  std::int64_t excess = curve.total;
  for (const std::int64_t count : counts) excess -= std::min(count, curve.limit);
  const std::int64_t share = excess / curve.bins;
  const int rest = static_cast<int>(excess % curve.bins);
  const int spacing = curve.bins / std::max(rest, 1);
  std::int64_t sum = 0;
  for (int bin = 0, given = 0; bin < curve.bins; ++bin) {
    given += given < rest && bin == given * spacing ? 1 : 0;
    sum += std::min(counts[bin], curve.limit) + share;
    table[bin] = scaled(sum + given, curve.total, curve.top);
  }
}

// The first split that gives the most variance between its two classes.
int otsu(const Curve& curve, Histogram counts) {
  std::int64_t all_moments = 0;
  for (int bin = 0; bin < curve.bins; ++bin) all_moments += counts[bin] * bin;
  std::int64_t count = 0;
  std::int64_t moment = 0;
  double most = 0;
  int best = 0;
  for (int bin = 0; bin < curve.bins; ++bin) {
    count += counts[bin];
    moment += counts[bin] * bin;
    if (counts[bin] == 0 || count == curve.total) continue;
    const auto dark = static_cast<double>(count);
    const auto light = static_cast<double>(curve.total - count);
    const double gap =
        static_cast<double>(moment) / dark - static_cast<double>(all_moments - moment) / light;
    const double variance = dark * light * gap * gap;
    if (variance <= most) continue;
    most = variance;
    best = bin;
  }
  return best;
}

template <class Entry>
void make_tables(const Curve& curve, const Job& job) {
  const std::int64_t across = job.part.size.width / curve.bins;
  job.for_each(across * job.part.size.height, [&](int frame, std::int64_t index) {
    const std::int64_t first = index % across * curve.bins;
    const Histogram counts(row_of<std::int64_t>(job.source, index / across, frame) + first,
                           curve.bins);
    auto* row = row_of<Entry>(job.result, index / across, frame);
    if (curve.rule == Curve::Rule::equalize) return equalize(curve, counts, row + first);
    if (curve.rule == Curve::Rule::stepped) return stepped(curve, counts, row + first);
    if (curve.rule == Curve::Rule::clip) return clip(curve, counts, row + first);
    row[index % across] = otsu(curve, counts);
  });
}

}  // namespace

void run(const Curve& curve, const Job& job) {
  curve.top <= 255 ? make_tables<std::uint8_t>(curve, job) : make_tables<std::uint16_t>(curve, job);
}

}  // namespace gaso::tasks
