#include "tasks/network/layer.hpp"

#include <algorithm>
#include <cmath>
#include <cstring>
#include <deque>

#include "base/arithmetic.hpp"
#include "ir/interpreter.hpp"
#include "network/winograd_transforms.hpp"

namespace gaso::tasks {
namespace {

constexpr int group_channels = 4;
constexpr int group_vectors = 3;
constexpr int group_width = group_vectors * most_lanes;
constexpr std::int64_t cached_floats =
    100 << 10;  // Of a ring and its sums, in a core's second-level cache.

constexpr int block_rows = 32;
constexpr int widest_pieces = 8;
static_assert(RowFormula::piece % group_width == 0);

using BandRows = std::array<const float*, network::points_for(network::most_band_rows)>;

// The points go to lines that lie `stride` apart. A row may be in its point's line.
template <int band_rows>
void lines_to_points(const BandRows rows, float* lines, std::int64_t stride, ir::Span places) {
  constexpr int count = network::points_for(band_rows);
#pragma GCC ivdep
  for (int x = places.begin; x < places.end; ++x) {
    std::array<float, count> samples, points;
    for (int row = 0; row < count; ++row) samples[row] = rows[row][x];
    network::rows_to_points<band_rows>(samples.data(), points.data());
    for (int point = 0; point < count; ++point) lines[point * stride + x] = points[point];
  }
}

template <int band_rows>
void sums_to_lines(float* lines, std::int64_t stride, int count) {
#pragma GCC ivdep
  for (int x = 0; x < count; ++x) {
    std::array<float, network::points_for(band_rows)> sums;
    std::array<float, band_rows> rows;
    for (int point = 0; point < std::ssize(sums); ++point) sums[point] = lines[point * stride + x];
    network::sums_to_rows<band_rows>(sums.data(), rows.data());
    for (int row = 0; row < band_rows; ++row) lines[row * stride + x] = rows[row];
  }
}

bool are_finite(const float* samples, int count) {
  int others = 0;
  for (int x = 0; x < count; ++x) others += std::abs(samples[x]) < INFINITY ? 0 : 1;
  return others == 0;
}

template <class Kind>
void add_taps(const float* ring, std::span<const std::int32_t> offsets, const float* weights,
              const float* bias, float* sums, std::int64_t sum_stride) {
  using Vector = typename Kind::Vector;
  std::array<std::array<Vector, group_vectors>, group_channels> held;
#pragma GCC unroll 4
  for (int channel = 0; channel < group_channels; ++channel) {
    Vector start;
    Kind::spread(start, bias[channel]);
    held[channel] = {start, start, start};
  }
  for (const std::int32_t offset : offsets) {
    std::array<Vector, group_vectors> samples;
#pragma GCC unroll 3
    for (int i = 0; i < group_vectors; ++i)
      std::memcpy(&samples[i], ring + offset + i * Kind::lanes, sizeof(Vector));
#pragma GCC unroll 12
    for (int i = 0; i < group_channels * group_vectors; ++i) {
      Vector& sum = held[i / group_vectors][i % group_vectors];
      Vector weight;
      Kind::spread(weight, weights[i / group_vectors]);
      Kind::fused(sum, samples[i % group_vectors], weight, sum);
    }
    weights += group_channels;
  }
#pragma GCC unroll 12
  for (int i = 0; i < group_channels * group_vectors; ++i) {
    const Vector sum = held[i / group_vectors][i % group_vectors];
    std::memcpy(sums + i / group_vectors * sum_stride + i % group_vectors * Kind::lanes, &sum,
                sizeof(Vector));
  }
}

}  // namespace

struct HostLayer::Work {
  std::span<const HostTensor> tensors;
  network::Area area;
  ir::Span rows;     // That it reads.
  ir::Span columns;  // Likewise,
  ir::Span inside;   // and those of them that exist.
  float* ring = nullptr;
  float* sums = nullptr;  // By point and channel.
  float* line = nullptr;
  std::int32_t* offsets = nullptr;  // Of each tap in the ring, for the present row.
  const float** ahead = nullptr;
  float* activation_room = nullptr;
  float* feature_room = nullptr;
  std::int64_t bytes = 0;
  // A weight of 0 adds nothing to a sum, unless its sample is NaN or infinite.
  bool skips_zeros = false;
};

HostLayer::HostLayer(const network::Network& network, const network::Step& step, Vectors vectors)
    : layer_(std::get<network::Layer>(step.work)),
      result_(step.result),
      channels_(network[result_].channels),
      input_size_(input_size(network, step)),
      vectors_(vectors),
      activation_(layer_.activation, network[result_].holds_halves, vectors),
      band_rows_(band_rows_of(network, step)),
      block_{widest_pieces * RowFormula::piece, block_rows} {
  if (layer_.inputs.empty()) return;
  reach_ = {reach_of(layer_, 0), reach_of(layer_, 1)};
  for (const network::Input& input : layer_.inputs) {
    features_.emplace_back(input.feature, false, vectors);
    lines_ += input_channels_.emplace_back(network.channels_of(input)) * layer_.stride[0];
  }
  tap_count_ = static_cast<int>(weight_count(step) / channels_);
  ring_rows_ = has_bands() ? points() : reach_[1][1] - reach_[1][0] + 1;
  const std::int64_t columns =
      cached_floats / (std::int64_t{lines_} * ring_rows_ + std::int64_t{channels_} * points());
  block_.width = RowFormula::piece *
                 std::clamp<int>(columns / RowFormula::piece, 1, widest_pieces / layer_.stride[0]);
  pitch_ = block_.width + round_up(reach_[0][1] - reach_[0][0], most_lanes);
}

HostLayer::Work HostLayer::work_in(std::byte* room) const {
  Work work;
  const auto take = [&]<class T>(T*& part, std::int64_t count) {
    if (room != nullptr) part = reinterpret_cast<T*>(room + work.bytes);
    work.bytes += round_up(count * std::int64_t{sizeof(T)}, 64);
  };
  std::int64_t feature_room = 0;
  std::int64_t runs = channels_ * (1 + std::ssize(layer_.activation.operands));
  for (std::size_t input = 0; input < features_.size(); ++input) {
    feature_room += features_[input].room();
    runs += input_channels_[input] * std::ssize(layer_.inputs[input].feature.operands);
  }
  take(work.ring, row_floats() * ring_rows_);
  take(work.sums, std::int64_t{points()} * round_up(channels_, group_channels) * block_.width);
  take(work.line, line_floats());
  take(work.offsets, tap_count_);
  take(work.ahead, runs * band_rows_);
  take(work.activation_room, activation_.room());
  take(work.feature_room, feature_room);
  return work;
}

std::int64_t HostLayer::room_bytes() const { return work_in(nullptr).bytes; }

void HostLayer::arrange() const {
  const int stride = layer_.stride[0];
  struct Source {
    const float* weights;  // For result channel 0.
    std::int64_t channel_stride;
    int row_stride;
  };
  std::vector<Source> sources;
  std::deque<std::vector<float>> of_points;
  for (int line = 0, index = 0; const network::Input& input : layer_.inputs) {
    const auto [across, down] = input.taps;
    const int channels = input_channels_[index++];
    const std::vector<float>& weights =
        has_bands() ? of_points.emplace_back(point_weights(input, band_rows_)) : input.weights;
    const int rows = has_bands() ? points() : down.count;
    for (int channel = 0; channel < channels; ++channel, line += stride) {
      for (int x = 0; x < across.count; ++x) {
        for (int y = 0; y < (has_bands() ? 1 : down.count); ++y) {
          const int column = across.at(x) - reach_[0][0];
          arranged_.taps.push_back(
              {down.at(y) - reach_[1][0], (line + column % stride) * pitch_ + column / stride});
          sources.push_back({&weights[(channel * rows + y) * across.count + x],
                             std::ssize(weights) / channels_, across.count});
        }
      }
    }
  }
  const int taps = static_cast<int>(sources.size());
  const int groups = ceil_div(channels_, group_channels);
  arranged_.weights.resize(std::size_t{group_channels} * points() * groups * taps);
  arranged_.ranges.resize(groups);
  arranged_.biases.resize(std::size_t{group_channels} * points() * groups);
  for (int channel = 0; channel < channels_; ++channel) {
    const int group = channel / group_channels;
    ir::Span& range = arranged_.ranges[group];
    // A sum that does not start as -0 never is.
    arranged_.biases[(has_bands() ? group_channels * groups : 0) + channel] =
        layer_.bias[channel] + 0.0F;
    for (int tap = 0; tap < taps; ++tap) {
      const auto [first, channel_stride, row_stride] = sources[tap];
      const float* column = first + channel * channel_stride;
      for (int point = 0; point < points(); ++point) {
        const float weight = column[std::int64_t{point} * row_stride];
        if (weight == 0) continue;
        const std::int64_t place = (std::int64_t{point} * groups + group) * taps + tap;
        arranged_.weights[place * group_channels + channel % group_channels] = weight;
        widen_to(range, {tap, tap + 1});
      }
    }
  }
  arranged_.has_short_range =
      std::ranges::any_of(arranged_.ranges, [&](ir::Span range) { return range.size() < taps; });
}

// The columns that the block reads, in a row that may lie beyond the image. If `may_lend`, those
// inside it may be left where they are, and the result then stands for `line` in those places.
const float* HostLayer::read_line(const Work& work, std::size_t input, int channel, int row,
                                  float* line, bool may_lend) const {
  const auto [first, end] = work.columns;
  const bool is_needed = row >= work.rows.begin && row < work.rows.end;
  const int y = is_needed ? ir::apply_border(layer_.border, row, input_size_.height) : -1;
  if (y < 0) {
    std::fill_n(line, end - first, 0.0F);
    return line;
  }
  const auto read = [&](int x, int count, int to) {
    features_[input].compute(work.tensors, {channel, x, y, count}, nullptr, line + (to - first),
                             work.feature_room);
  };
  for (const ir::Span edge : {ir::Span{first, work.inside.begin}, ir::Span{work.inside.end, end}}) {
    for (int x = edge.begin; x < edge.end; ++x) {
      const int from = ir::apply_border(layer_.border, x, input_size_.width);
      from < 0 ? static_cast<void>(line[x - first] = 0) : read(from, 1, x);
    }
  }
  if (work.inside.empty()) return line;
  const network::Formula& feature = layer_.inputs[input].feature;
  if (may_lend && feature.is_leaf()) return work.tensors[feature.operands[0]].at(channel, first, y);
  read(work.inside.begin, work.inside.size(), work.inside.begin);
  return line;
}

void HostLayer::fill_points(const Work& work, std::size_t input, int channel, int top,
                            float* lines) const {
  BandRows own{};
  BandRows lent{};
  for (int row = 0; row < points(); ++row) {
    float* line = lines + row * row_floats();
    own[row] = line;
    lent[row] = read_line(work, input, channel, top + row, line, true);
  }
  const ir::Span inside{work.inside.begin - work.columns.begin,
                        work.inside.end - work.columns.begin};
  with_vectors(vectors_, [&](auto) {
    const auto transform = [&](const BandRows& rows, ir::Span places) {
      band_rows_ == 2 ? lines_to_points<2>(rows, lines, row_floats(), places)
                      : lines_to_points<4>(rows, lines, row_floats(), places);
    };
    transform(own, {0, inside.begin});
    transform(own, {inside.end, work.columns.size()});
    transform(lent, inside);
  });
}

// Returns whether zeros may still be skipped.
bool HostLayer::fill_ring(Work work, ir::Span rows) const {
  const int stride = layer_.stride[0];
  const auto inspect = [&](const float* line) {
    if (!work.skips_zeros) return;
    with_vectors(vectors_, [&](auto) { work.skips_zeros = are_finite(line, work.columns.size()); });
  };
  float* lines = work.ring;
  for (std::size_t input = 0; input < features_.size(); ++input) {
    for (int channel = 0; channel < input_channels_[input]; ++channel, lines += line_floats()) {
      if (has_bands()) {
        fill_points(work, input, channel, rows.begin, lines);
        for (int point = 0; point < points(); ++point) inspect(lines + point * row_floats());
        continue;
      }
      for (int row = rows.begin; row < rows.end; ++row) {
        float* line = lines + floor_mod(row, ring_rows_) * row_floats();
        inspect(read_line(work, input, channel, row, stride == 1 ? line : work.line, false));
        for (int x = 0; stride > 1 && x < work.columns.size(); ++x)
          line[x % stride * pitch_ + x / stride] = work.line[x];
      }
    }
    work.feature_room += features_[input].room();
  }
  return work.skips_zeros;
}

// The runs that the band at `y` will write, and those that the next will read.
std::span<const float* const> HostLayer::runs_ahead(const Work& work, int y) const {
  std::size_t count = 0;
  const auto add = [&](network::TensorId id, int channels, int x, int top) {
    const HostTensor& tensor = work.tensors[id];
    const auto [columns, rows] = tensor.area;
    for (int row = std::max(top, rows.begin); row < std::min(top + band_rows_, rows.end); ++row) {
      for (int channel = 0; channel < channels; ++channel)
        work.ahead[count++] =
            tensor.at(channel, std::clamp(x, columns.begin, columns.end - 1), row);
    }
  };
  add(result_, channels_, work.area[0].begin, y);
  for (const network::TensorId id : layer_.activation.operands)
    add(id, channels_, work.area[0].begin, y);
  for (std::size_t input = 0; input < features_.size(); ++input) {
    const std::vector<network::TensorId>& operands = layer_.inputs[input].feature.operands;
    if (input > 0 && operands == layer_.inputs[input - 1].feature.operands) continue;
    for (const network::TensorId id : operands) {
      add(id, input_channels_[input], work.area[0].begin * layer_.stride[0],
          (y + band_rows_) * layer_.stride[1] + reach_[1][1]);
    }
  }
  return {work.ahead, count};
}

// Memory is idle meanwhile, so each turn also fetches its share of `ahead`.
void HostLayer::add_up(const Work& work, int first_row, std::span<const float* const> ahead) const {
  const int groups = ceil_div(channels_, group_channels);
  const std::span offsets(work.offsets, arranged_.taps.size());
  const ir::Span all_taps{0, static_cast<int>(offsets.size())};
  const int turn = has_bands() ? 0 : floor_mod(first_row, ring_rows_);
  std::ranges::transform(arranged_.taps, offsets.begin(), [&](Tap tap) {
    const int row = turn + tap.row;
    return (row < ring_rows_ ? row : row - ring_rows_) * lines_ * pitch_ + tap.offset;
  });
  const std::size_t share = ceil_div<std::size_t>(ahead.size(), std::size_t{1} * points() * groups);
  with_vectors(vectors_, [&]<class Kind>(Kind) {
    constexpr int width = group_vectors * Kind::lanes;
    for (int point = 0; point < points(); ++point) {
      for (int x = 0; x < work.area[0].size(); x += width) {
        for (int group = 0; group < groups; ++group) {
          const std::size_t place = std::size_t{1} * point * groups + group;
          for (std::size_t i = place * share; i < std::min((place + 1) * share, ahead.size());
               ++i) {
            for (int at = round_up(x, 16); at < x + width; at += 16)
              __builtin_prefetch(ahead[i] + at, 0, 2);
          }
          const ir::Span range = work.skips_zeros ? arranged_.ranges[group] : all_taps;
          add_taps<Kind>(
              work.ring + point * row_floats() + x, offsets.subspan(range.begin, range.size()),
              arranged_.weights.data() + (place * offsets.size() + range.begin) * group_channels,
              &arranged_.biases[place * group_channels],
              work.sums + place * group_channels * block_.width + x, block_.width);
        }
      }
    }
  });
}

void HostLayer::finish_band(const Work& work, int y) const {
  const std::int64_t stride = std::int64_t{round_up(channels_, group_channels)} * block_.width;
  const ir::Span columns = work.area[0];
  for (int channel = 0; channel < channels_; ++channel) {
    float* sums = work.sums + std::int64_t{channel} * block_.width;
    with_vectors(vectors_, [&](auto) {
      if (band_rows_ == 2) sums_to_lines<2>(sums, stride, columns.size());
      if (band_rows_ == 4) sums_to_lines<4>(sums, stride, columns.size());
    });
    for (int row = y; row < std::min(y + band_rows_, work.area[1].end); ++row, sums += stride) {
      if (row < work.area[1].begin) continue;
      activation_.compute(work.tensors, {channel, columns.begin, row, columns.size()}, sums,
                          work.tensors[result_].at(channel, columns.begin, row),
                          work.activation_room);
    }
  }
}

void HostLayer::compute(std::span<const HostTensor> tensors, const network::Area& area,
                        std::byte* room) const {
  Work work = work_in(room);
  work.tensors = tensors;
  work.area = area;
  const auto read_for = [&](int axis, ir::Span made) {
    return ir::Span{made.begin * layer_.stride[axis] + reach_[axis][0],
                    (made.end - 1) * layer_.stride[axis] + reach_[axis][1] + 1};
  };
  work.columns = read_for(0, area[0]);
  work.rows = read_for(1, network::rows_involved(band_rows_, area[1]));
  const auto within = [&](int x) { return std::clamp(x, work.columns.begin, work.columns.end); };
  work.inside = {within(0), within(input_size_.width)};
  // The last vectors may go beyond the block, and should meet no slow denormals there.
  for (int line = 0; area[0].size() % group_width != 0 && line < lines_ * ring_rows_; ++line)
    std::fill_n(work.ring + std::int64_t{line} * pitch_, pitch_, 0.0F);
  activation_.prepare(work.activation_room);
  for (float* own = work.feature_room; const RowFormula& feature : features_) {
    feature.prepare(own);
    own += feature.room();
  }
  if (!layer_.inputs.empty()) std::call_once(is_arranged_, [this] { arrange(); });
  work.skips_zeros = arranged_.has_short_range;
  for (int y = round_down(area[1].begin, band_rows_); y < area[1].end; y += band_rows_) {
    const int top = y * layer_.stride[1] + reach_[1][0];
    const bool keeps_rows = !has_bands() && y > area[1].begin;
    work.skips_zeros = fill_ring(
        work,
        {top + (keeps_rows ? std::max(ring_rows_ - layer_.stride[1], 0) : 0), top + ring_rows_});
    if (!layer_.inputs.empty()) add_up(work, top, runs_ahead(work, y));
    finish_band(work, y);
  }
}

}  // namespace gaso::tasks
