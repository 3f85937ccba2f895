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
constexpr int group_vectors = HostLayer::group_width / most_lanes;
constexpr std::int64_t cached_floats =
    100 << 10;  // Of a ring and its sums, in a core's second-level cache.

constexpr int block_rows = 32;
constexpr int widest_pieces = 8;
static_assert(RowFormula::piece % HostLayer::group_width == 0);

using BandRows = std::array<const float*, network::points_for(network::most_band_rows)>;

// Calls `body` with a function that does what a simple feature does.
template <class Body>
void with_feature(SimpleFeature feature, const Body& body) {
  if (feature == SimpleFeature::magnitude) return body([](float x) { return std::abs(x); });
  body([](float x) { return x; });
}

// The points go to lines that lie `stride` apart. A row may be in its point's line.
template <int band_rows>
void lines_to_points(const BandRows rows, auto feature, float* lines, std::int64_t stride,
                     ir::Span places) {
  constexpr int count = network::points_for(band_rows);
#pragma GCC ivdep
  for (int x = places.begin; x < places.end; ++x) {
    std::array<float, count> samples, points;
    for (int row = 0; row < count; ++row) samples[row] = feature(rows[row][x]);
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

SimpleFeature as_simple(const network::Formula& feature) {
  if (feature.is_leaf()) return SimpleFeature::same;
  const ir::Function& code = feature.code;
  const ir::Node& last = code[code.results[0]];
  const bool is_magnitude = last.op == ir::Op::abs && code[last.args[0]].op == ir::Op::uniform;
  return is_magnitude && feature.operands.size() == 1 ? SimpleFeature::magnitude
                                                      : SimpleFeature::none;
}

bool are_finite(const float* samples, int count) {
  int others = 0;
  for (int x = 0; x < count; ++x) others += std::abs(samples[x]) < INFINITY ? 0 : 1;
  return others == 0;
}

// `masks` is null, or points to the bits of each tap's samples that count.
template <class Kind, class Masks>
void add_taps(const float* ring, std::span<const std::ptrdiff_t> offsets, Masks masks,
              const float* weights, const float* bias, float* sums, std::int64_t sum_stride) {
  using Vector = typename Kind::Vector;
  std::array<std::array<Vector, group_vectors>, group_channels> held;
#pragma GCC unroll 4
  for (int channel = 0; channel < group_channels; ++channel) {
    Vector start;
    Kind::spread(start, bias[channel]);
    held[channel] = {start, start, start};
  }
  for (const std::ptrdiff_t offset : offsets) {
    std::array<Vector, group_vectors> samples;
#pragma GCC unroll 3
    for (int i = 0; i < group_vectors; ++i) {
      std::memcpy(&samples[i], ring + offset + i * Kind::lanes, sizeof(Vector));
      if constexpr (std::is_pointer_v<Masks>)
        samples[i] = Vector(typename Kind::Words(samples[i]) & *masks);
    }
    if constexpr (std::is_pointer_v<Masks>) ++masks;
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
  std::ptrdiff_t* offsets = nullptr;  // Of each tap from the ring, for the present row.
  const float** ahead = nullptr;
  RowFormula::Room activation_room;
  RowFormula::Room feature_room;
  std::int64_t bytes = 0;
  // A weight of 0 adds nothing to a sum, unless its sample is NaN or infinite.
  bool skips_zeros = false;
  bool reads_in_place = false;  // The taps are then in the tensors, and the ring is not filled.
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
  for (int nodes = 0; const network::Input& input : layer_.inputs) {
    const Feature& feature = features_.emplace_back(Feature{{input.feature, false, vectors},
                                                            as_simple(input.feature),
                                                            input.feature.operands[0],
                                                            network.channels_of(input),
                                                            nodes});
    nodes += feature.formula.nodes();
    for (int channel = 0; channel < feature.channels; ++channel, lines_ += layer_.stride[0])
      filling_order_.push_back({std::ssize(features_) - 1, channel, lines_});
  }
  std::ranges::stable_sort(filling_order_, {}, [&](const Channel& one) {
    return std::pair(features_[one.input].tensor, one.index);
  });
  tap_count_ = static_cast<int>(weight_count(step) / channels_);
  ring_rows_ = has_bands() ? points() : reach_[1][1] - reach_[1][0] + 1;
  const std::int64_t columns =
      cached_floats / (std::int64_t{lines_} * ring_rows_ + std::int64_t{channels_} * points());
  block_.width = RowFormula::piece *
                 std::clamp<int>(columns / RowFormula::piece, 1, widest_pieces / layer_.stride[0]);
  // An odd number of cache lines, so that the same column of all lines is spread over the cache.
  pitch_ = (ceil_div(block_.width + reach_[0][1] - reach_[0][0], most_lanes) | 1) * most_lanes;
}

HostLayer::Work HostLayer::work_in(std::byte* room) const {
  Work work;
  const auto take = [&]<class T>(T*& part, std::int64_t count) {
    if (room != nullptr) part = reinterpret_cast<T*>(room + work.bytes);
    work.bytes += round_up(count * std::int64_t{sizeof(T)}, 64);
  };
  const auto take_room = [&](RowFormula::Room& part, std::int64_t nodes) {
    take(part.pieces, nodes * RowFormula::piece);
    take(part.places, nodes);
  };
  std::int64_t feature_nodes = 0;
  std::int64_t runs = channels_ * (1 + std::ssize(layer_.activation.operands));
  for (std::size_t input = 0; input < features_.size(); ++input) {
    feature_nodes += features_[input].formula.nodes();
    runs += features_[input].channels * std::ssize(layer_.inputs[input].feature.operands);
  }
  take(work.ring, row_floats() * ring_rows_);
  take(work.sums, std::int64_t{points()} * round_up(channels_, group_channels) * block_.width);
  take(work.line, line_floats());
  take(work.offsets, tap_count_);
  take(work.ahead, runs * band_rows_);
  take_room(work.activation_room, activation_.nodes());
  take_room(work.feature_room, feature_nodes);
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
    const int channels = features_[index++].channels;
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
  const bool is_pointwise = reach_ == decltype(reach_){} && layer_.stride == std::array{1, 1};
  if (is_pointwise && !arranged_.has_short_range &&
      std::ranges::count(features_, SimpleFeature::none, &Feature::simple) == 0) {
    for (const Feature& feature : features_) {
      arranged_.masks.insert(arranged_.masks.end(), feature.channels,
                             feature.simple == SimpleFeature::magnitude ? ~0U >> 1 : ~0U);
    }
  }
}

// The columns that the block reads, in a row that may lie beyond the image. A simple feature is
// left to the caller. The samples inside the image then stay where they are, and the result stands
// for `line` in those places.
const float* HostLayer::read_line(const Work& work, std::size_t input, int channel, int row,
                                  float* line) const {
  const auto [first, end] = work.columns;
  const bool is_needed = row >= work.rows.begin && row < work.rows.end;
  const int y = is_needed ? ir::apply_border(layer_.border, row, input_size_.height) : -1;
  if (y < 0) {
    std::fill_n(line, end - first, 0.0F);
    return line;
  }
  const bool is_simple = features_[input].simple != SimpleFeature::none;
  const HostTensor& tensor = work.tensors[features_[input].tensor];
  const auto compute = [&](int x, int count, int to) {
    features_[input].formula.compute(work.tensors, {channel, x, y, count}, nullptr,
                                     line + (to - first),
                                     work.feature_room.from(features_[input].first_node));
  };
  for (const ir::Span edge : {ir::Span{first, work.inside.begin}, ir::Span{work.inside.end, end}}) {
    for (int x = edge.begin; x < edge.end; ++x) {
      const int from = ir::apply_border(layer_.border, x, input_size_.width);
      if (from >= 0 && !is_simple) {
        compute(from, 1, x);
      } else {
        line[x - first] = from < 0 ? 0 : *tensor.at(channel, from, y);
      }
    }
  }
  if (work.inside.empty()) return line;
  if (is_simple) return tensor.at(channel, first, y);
  compute(work.inside.begin, work.inside.size(), work.inside.begin);
  return line;
}

// Turns the rows from `top` into a band's points, or one row into a line.
void HostLayer::fill_lines(const Work& work, std::size_t input, int channel, int top,
                           float* lines) const {
  BandRows own{};
  BandRows lent{};
  for (int row = 0; row < points(); ++row) {
    float* line = lines + row * row_floats();
    own[row] = line;
    lent[row] = read_line(work, input, channel, top + row, line);
  }
  if (!has_bands() && features_[input].simple == SimpleFeature::none) return;
  const ir::Span inside{work.inside.begin - work.columns.begin,
                        work.inside.end - work.columns.begin};
  with_vectors(vectors_, [&](auto) {
    with_feature(features_[input].simple, [&](auto feature) {
      for (const auto& [rows, places] : {std::pair{&own, ir::Span{0, inside.begin}},
                                         {&own, {inside.end, work.columns.size()}},
                                         {&lent, inside}}) {
        if (band_rows_ == 1) lines_to_points<1>(*rows, feature, lines, row_floats(), places);
        if (band_rows_ == 2) lines_to_points<2>(*rows, feature, lines, row_floats(), places);
        if (band_rows_ == 4) lines_to_points<4>(*rows, feature, lines, row_floats(), places);
      }
    });
  });
}

// Returns whether zeros may still be skipped.
bool HostLayer::fill_ring(Work work, ir::Span rows) const {
  const int stride = layer_.stride[0];
  const auto inspect = [&](const float* line) {
    if (!work.skips_zeros) return;
    with_vectors(vectors_, [&](auto) { work.skips_zeros = are_finite(line, work.columns.size()); });
  };
  const int first_turn = floor_mod(rows.begin, ring_rows_);
  for (const auto [input, channel, first_line] : filling_order_) {
    float* const lines = work.ring + std::int64_t{first_line} * pitch_;
    if (has_bands()) {
      fill_lines(work, input, channel, rows.begin, lines);
      for (int point = 0; point < points(); ++point) inspect(lines + point * row_floats());
      continue;
    }
    for (int row = rows.begin, turn = first_turn; row < rows.end; ++row) {
      float* const line = lines + turn * row_floats();
      float* const whole = stride == 1 ? line : work.line;
      fill_lines(work, input, channel, row, whole);
      inspect(whole);
      for (int x = 0; stride > 1 && x < work.columns.size(); ++x)
        line[x % stride * pitch_ + x / stride] = whole[x];
      turn = turn + 1 == ring_rows_ ? 0 : turn + 1;
    }
  }
  return work.skips_zeros;
}

// The runs that the band at `y` will write, and those that the next will read.
std::span<const float* const> HostLayer::runs_ahead(const Work& work, int y) const {
  std::size_t count = 0;
  const auto add = [&](network::TensorId id, int channels, int x, int top) {
    const HostTensor& tensor = work.tensors[id];
    const int column = std::clamp(x, tensor.columns.begin, tensor.columns.end - 1);
    for (int row = std::max(top, 0); row < top + band_rows_; ++row) {
      const float* const first = tensor.at(0, column, row);
      for (int channel = 0; channel < channels; ++channel)
        work.ahead[count++] = first + channel * tensor.plane_stride;
    }
  };
  add(result_, channels_, work.area[0].begin, y);
  for (const network::TensorId id : layer_.activation.operands)
    add(id, channels_, work.area[0].begin, y);
  for (std::size_t input = 0; input < features_.size(); ++input) {
    const std::vector<network::TensorId>& operands = layer_.inputs[input].feature.operands;
    if (input > 0 && operands == layer_.inputs[input - 1].feature.operands) continue;
    for (const network::TensorId id : operands) {
      add(id, features_[input].channels, work.area[0].begin * layer_.stride[0],
          (y + band_rows_) * layer_.stride[1] + reach_[1][1]);
    }
  }
  return {work.ahead, count};
}

void HostLayer::find_taps(const Work& work, int first_row) const {
  if (work.reads_in_place) {
    for (const auto [input, channel, tap] : filling_order_) {
      const HostTensor& tensor = work.tensors[features_[input].tensor];
      work.offsets[tap] = tensor.at(channel, work.area[0].begin, first_row) - work.ring;
    }
    return;
  }
  const int turn = has_bands() ? 0 : floor_mod(first_row, ring_rows_);
  std::ranges::transform(arranged_.taps, work.offsets, [&](Tap tap) {
    const int row = turn + tap.row;
    return (row < ring_rows_ ? row : row - ring_rows_) * row_floats() + tap.offset;
  });
}

// Memory is idle meanwhile, so each turn also fetches its share of `ahead`.
void HostLayer::add_up(const Work& work, std::span<const float* const> ahead) const {
  const int groups = ceil_div(channels_, group_channels);
  const std::span offsets(work.offsets, arranged_.taps.size());
  const ir::Span all_taps{0, static_cast<int>(offsets.size())};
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
          const auto add = [&](int left, auto masks) {
            add_taps<Kind>(
                work.ring + point * row_floats() + left, offsets.subspan(range.begin, range.size()),
                masks,
                arranged_.weights.data() + (place * offsets.size() + range.begin) * group_channels,
                &arranged_.biases[place * group_channels],
                work.sums + place * group_channels * block_.width + left, block_.width);
          };
          // A tensor may end with the block, so the last vectors overlap those before.
          work.reads_in_place
              ? add(std::min(x, work.area[0].size() - width), arranged_.masks.data())
              : add(x, nullptr);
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
  activation_.prepare(work.activation_room);
  for (const Feature& feature : features_)
    feature.formula.prepare(work.feature_room.from(feature.first_node));
  if (!layer_.inputs.empty()) std::call_once(is_arranged_, [this] { arrange(); });
  work.skips_zeros = arranged_.has_short_range;
  work.reads_in_place = !arranged_.masks.empty() && area[0].size() >= group_width;
  // The last vectors may go beyond the block, and should meet no slow denormals there.
  const bool overruns = !work.reads_in_place && area[0].size() % group_width != 0;
  for (int line = 0; overruns && line < lines_ * ring_rows_; ++line)
    std::fill_n(work.ring + std::int64_t{line} * pitch_ + area[0].size(),
                std::min(pitch_ - area[0].size(), group_width + reach_[0][1] - reach_[0][0]), 0.0F);
  for (int y = round_down(area[1].begin, band_rows_); y < area[1].end; y += band_rows_) {
    const int top = y * layer_.stride[1] + reach_[1][0];
    const bool keeps_rows = !has_bands() && y > area[1].begin;
    const int kept = keeps_rows ? std::max(ring_rows_ - layer_.stride[1], 0) : 0;
    if (!work.reads_in_place) work.skips_zeros = fill_ring(work, {top + kept, top + ring_rows_});
    if (!layer_.inputs.empty()) {
      find_taps(work, top);
      add_up(work, runs_ahead(work, y));
    }
    finish_band(work, y);
  }
}

}  // namespace gaso::tasks
