#include "tasks/network/layer.hpp"

#include <algorithm>
#include <cstring>

#include "base/arithmetic.hpp"
#include "ir/interpreter.hpp"

namespace gaso::tasks {
namespace {

constexpr int group_channels = 4;
constexpr int group_vectors = 3;
constexpr int group_width = group_vectors * most_lanes;
constexpr std::int64_t cached_floats = 56 << 10;  // Of a patch, in a core's second-level cache.

constexpr int winograd_rows = 4;
constexpr int winograd_points = 6;
// What each point, 0, 1, -1, 2, -2 and infinity, takes of the three weights in a column.
constexpr std::array<std::array<double, 3>, winograd_points> weight_shares{{
    {1. / 4, 0, 0},
    {-1. / 6, -1. / 6, -1. / 6},
    {-1. / 6, 1. / 6, -1. / 6},
    {1. / 24, 1. / 12, 1. / 6},
    {1. / 24, -1. / 12, 1. / 6},
    {0, 0, 1},
}};

// Both work in place, on lines that lie `stride` apart.
void rows_to_points(float* lines, std::int64_t stride, int count) {
#pragma GCC ivdep
  for (int x = 0; x < count; ++x) {
    const auto at = [&](int line) -> float& { return lines[line * stride + x]; };
    const float r0 = at(0), r1 = at(1), r2 = at(2), r3 = at(3), r4 = at(4), r5 = at(5);
    at(0) = 4 * r0 - 5 * r2 + r4;
    at(1) = (r4 - 4 * r2) + (r3 - 4 * r1);
    at(2) = (r4 - 4 * r2) - (r3 - 4 * r1);
    at(3) = (r4 - r2) + 2 * (r3 - r1);
    at(4) = (r4 - r2) - 2 * (r3 - r1);
    at(5) = 4 * r1 - 5 * r3 + r5;
  }
}

void points_to_rows(float* lines, std::int64_t stride, int count) {
#pragma GCC ivdep
  for (int x = 0; x < count; ++x) {
    const auto at = [&](int line) -> float& { return lines[line * stride + x]; };
    const float even1 = at(1) + at(2), odd1 = at(1) - at(2);
    const float even2 = at(3) + at(4), odd2 = at(3) - at(4);
    at(0) = at(0) + even1 + even2;
    at(1) = odd1 + 2 * odd2;
    at(2) = even1 + 4 * even2;
    at(3) = odd1 + 8 * odd2 + at(5);
  }
}

template <class Kind>
void add_taps(const float* patch, std::span<const std::int32_t> offsets, const float* weights,
              const std::array<float, group_channels>& bias, float* sums, int sum_stride) {
  using Vector = typename Kind::Vector;
  std::array<std::array<Vector, group_vectors>, group_channels> held;
#pragma GCC unroll 4
  for (int channel = 0; channel < group_channels; ++channel) {
    const Vector start = bias[channel] - Vector{};
    held[channel] = {start, start, start};
  }
  for (const std::int32_t offset : offsets) {
    std::array<Vector, group_vectors> samples;
#pragma GCC unroll 3
    for (int i = 0; i < group_vectors; ++i)
      std::memcpy(&samples[i], patch + offset + i * Kind::lanes, sizeof(Vector));
#pragma GCC unroll 12
    for (int i = 0; i < group_channels * group_vectors; ++i) {
      const int channel = i / group_vectors;
      Kind::add_product(held[channel][i % group_vectors], samples[i % group_vectors],
                        weights + channel);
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
  float* patch;
  float* sums;
  float* line;
  float* room;
};

HostLayer::HostLayer(const network::Network& network, const network::Step& step, Vectors vectors)
    : layer_(std::get<network::Layer>(step.work)),
      result_(step.result),
      channels_(network[result_].channels),
      input_size_(input_size(network, step)),
      vectors_(vectors),
      activation_(layer_.activation, network[result_].holds_halves, vectors),
      block_{16 * group_width, 4},
      formula_room_(activation_.room()) {
  if (layer_.inputs.empty()) return;
  reach_ = {reach_of(layer_, 0), reach_of(layer_, 1)};
  for (const network::Input& input : layer_.inputs) {
    formula_room_ =
        std::max(formula_room_, features_.emplace_back(input.feature, false, vectors).room());
    lines_ += input_channels_.emplace_back(network.channels_of(input)) * layer_.stride[0];
  }
  const auto has_three_rows = [&](const network::Input& input) {
    return input.taps[1] == network::Taps{3, reach_[1][0], 1};
  };
  is_transformed_ = network.is_fast && !layer_.is_whole && layer_.stride[1] == 1 &&
                    std::min(lines_, channels_) >= 8 &&
                    std::ranges::all_of(layer_.inputs, has_three_rows);

  const int halo = reach_[1][1] - reach_[1][0];
  const int height = is_transformed_ ? winograd_rows : halo == 0 ? 1 : 8;
  patch_rows_ = (height - 1) * layer_.stride[1] + halo + 1;
  const std::int64_t columns =
      cached_floats / (std::int64_t{lines_} * patch_rows_ + std::int64_t{channels_} * points());
  block_ = {group_width * std::clamp<int>(columns / group_width, 1, 8), height};
  pitch_ = block_.width + round_up(reach_[0][1] - reach_[0][0], most_lanes);
}

int HostLayer::points() const { return is_transformed_ ? winograd_points : 1; }

std::int64_t HostLayer::sum_floats() const {
  return std::int64_t{points()} * round_up(channels_, group_channels) * block_.width;
}

std::int64_t HostLayer::line_floats() const { return std::int64_t{pitch_} * layer_.stride[0]; }

void HostLayer::arrange() const {
  const int stride = layer_.stride[0];
  struct Source {
    const float* weights;  // For result channel 0.
    std::int64_t channel_stride;
    int row_stride;
  };
  std::vector<Source> sources;
  for (int line = 0, index = 0; const network::Input& input : layer_.inputs) {
    const auto [across, down] = input.taps;
    const int channels = input_channels_[index++];
    for (int channel = 0; channel < channels; ++channel, line += stride) {
      for (int x = 0; x < across.count; ++x) {
        for (int y = 0; y < (is_transformed_ ? 1 : down.count); ++y) {
          const int column = across.at(x) - reach_[0][0];
          arranged_.offsets.push_back(
              ((down.at(y) - reach_[1][0]) * lines_ + line + column % stride) * pitch_ +
              column / stride);
          sources.push_back({&input.weights[(channel * down.count + y) * across.count + x],
                             std::ssize(input.weights) / channels_, across.count});
        }
      }
    }
  }
  const int taps = static_cast<int>(sources.size());
  const int groups = ceil_div(channels_, group_channels);
  arranged_.weights.resize(std::size_t{group_channels} * points() * groups * taps);
  arranged_.ranges.resize(groups);
  for (int channel = 0; channel < channels_; ++channel) {
    const int group = channel / group_channels;
    ir::Span& range = arranged_.ranges[group];
    for (int tap = 0; tap < taps; ++tap) {
      const auto [first, channel_stride, row_stride] = sources[tap];
      const float* column = first + channel * channel_stride;
      for (int point = 0; point < points(); ++point) {
        double weight = column[0];
        if (is_transformed_) {
          const auto [top, middle, bottom] = weight_shares[point];
          weight = top * weight + middle * column[row_stride] + bottom * column[2L * row_stride];
        }
        if (weight == 0) continue;
        const std::int64_t place = (std::int64_t{point} * groups + group) * taps + tap;
        arranged_.weights[place * group_channels + channel % group_channels] =
            static_cast<float>(weight);
        widen_to(range, {tap, tap + 1});
      }
    }
  }
}

// The columns that the block reads, in a row that may lie beyond the image.
void HostLayer::read_line(const Work& work, std::size_t input, int channel, int row,
                          float* line) const {
  const int first = work.area[0].begin * layer_.stride[0] + reach_[0][0];
  const int end = (work.area[0].end - 1) * layer_.stride[0] + reach_[0][1] + 1;
  const int y = row > (work.area[1].end - 1) * layer_.stride[1] + reach_[1][1]
                    ? -1
                    : ir::apply_border(layer_.border, row, input_size_.height);
  // The last vector goes beyond the block, and should meet no slow denormals there.
  const std::int64_t padded = std::min<std::int64_t>(
      line_floats(), end - first + std::int64_t{group_width} * layer_.stride[0]);
  std::fill(line + (y < 0 ? 0 : end - first), line + padded, 0.0F);
  if (y < 0) return;
  const auto read = [&](int x, int count, int to) {
    features_[input].compute(work.tensors, {channel, x, y, count}, nullptr, line + (to - first),
                             work.room);
  };
  for (int x = first; x < end; ++x) {
    if (x >= 0 && x < input_size_.width) {
      const int count = std::min(end, input_size_.width) - x;
      read(x, count, x);
      x += count - 1;
    } else if (const int from = ir::apply_border(layer_.border, x, input_size_.width); from >= 0) {
      read(from, 1, x);
    } else {
      line[x - first] = 0;
    }
  }
}

void HostLayer::fill_patch(const Work& work) const {
  const int stride = layer_.stride[0];
  const int top = work.area[1].begin * layer_.stride[1] + reach_[1][0];
  float* lines = work.patch;
  for (std::size_t input = 0; input < features_.size(); ++input) {
    for (int channel = 0; channel < input_channels_[input]; ++channel) {
      for (int row = 0; row < patch_rows_; ++row) {
        float* line = lines + row * row_floats();
        read_line(work, input, channel, top + row, stride == 1 ? line : work.line);
        for (int x = 0; stride > 1 && x < line_floats(); ++x)
          line[x % stride * pitch_ + x / stride] = work.line[x];
      }
      if (is_transformed_) {
        with_vectors(vectors_, [&](auto) {
          rows_to_points(lines, row_floats(), static_cast<int>(line_floats()));
        });
      }
      lines += line_floats();
    }
  }
}

void HostLayer::add_up(const Work& work, const float* patch, int point) const {
  const int groups = ceil_div(channels_, group_channels);
  const std::int64_t taps = std::ssize(arranged_.offsets);
  // Point 1 goes into each of the four rows once.
  const bool has_bias = !is_transformed_ || point == 1;
  with_vectors(vectors_, [&]<class Kind>(Kind) {
    for (int x = 0; x < work.area[0].size(); x += group_vectors * Kind::lanes) {
      for (int group = 0; group < groups; ++group) {
        const int first = group * group_channels;
        std::array<float, group_channels> bias{};
        for (int i = 0; has_bias && i < group_channels && first + i < channels_; ++i)
          bias[i] = layer_.bias[first + i] + 0.0F;
        const ir::Span range = arranged_.ranges[group];
        const std::int64_t place = std::int64_t{point} * groups + group;
        add_taps<Kind>(patch + x, std::span(arranged_.offsets).subspan(range.begin, range.size()),
                       arranged_.weights.data() + (place * taps + range.begin) * group_channels,
                       bias, work.sums + place * group_channels * block_.width + x, block_.width);
      }
    }
  });
}

void HostLayer::finish_row(const Work& work, int channel, int y, const float* sums) const {
  const Run run{channel, work.area[0].begin, y, work.area[0].size()};
  activation_.compute(work.tensors, run, sums, work.tensors[result_].at(channel, run.x, y),
                      work.room);
}

void HostLayer::finish_points(const Work& work) const {
  const std::int64_t stride = sum_floats() / winograd_points;
  for (int channel = 0; channel < channels_; ++channel) {
    float* sums = work.sums + std::int64_t{channel} * block_.width;
    with_vectors(vectors_, [&](auto) { points_to_rows(sums, stride, work.area[0].size()); });
    for (int row = 0; row < work.area[1].size(); ++row)
      finish_row(work, channel, work.area[1].begin + row, sums + row * stride);
  }
}

void HostLayer::compute(std::span<const HostTensor> tensors, const network::Area& area,
                        float* room) const {
  Work work{tensors, area, room, room + patch_floats()};
  work.line = work.sums + sum_floats();
  work.room = work.line + line_floats();
  if (!layer_.inputs.empty()) {
    std::call_once(is_arranged_, [this] { arrange(); });
    fill_patch(work);
  }
  if (is_transformed_) {
    for (int point = 0; point < winograd_points; ++point)
      add_up(work, work.patch + point * row_floats(), point);
    return finish_points(work);
  }
  for (int row = 0; row < area[1].size(); ++row) {
    if (!layer_.inputs.empty()) add_up(work, work.patch + row_floats() * row * layer_.stride[1], 0);
    for (int channel = 0; channel < channels_; ++channel) {
      finish_row(work, channel, area[1].begin + row,
                 work.sums + std::int64_t{channel} * block_.width);
    }
  }
}

}  // namespace gaso::tasks
