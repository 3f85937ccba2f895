#include "filters/window.hpp"

#include <algorithm>
#include <map>

#include "base/error.hpp"
#include "filters/pictures.hpp"

namespace gaso::filters {
namespace {

using graph::StageBuilder;
using ir::Type;
using ir::Value;
using ir::Values;

constexpr int taps_per_iteration = 8;
// In a longer loop, the rounding errors of a float sum would add up to something visible.
constexpr int longest_plain_loop = 64;

Value multiply_add(Value sample, Value weight, Value sum) {
  return sample.type() == Type::f32 ? fma(sample, weight, sum) : sample * weight + sum;
}

// `sums` is empty before the first tap.
void add_tap(Values& sums, const Tap& tap) {
  for (std::size_t c = 0; c < tap.pixel.size(); ++c) {
    const Value sample = tap.pixel[c];
    if (sums.size() == c) {
      sums.push_back(tap.weight ? sample * tap.weight(sample.type()) : sample);
    } else {
      sums[c] =
          tap.weight ? multiply_add(sample, tap.weight(sample.type()), sums[c]) : sums[c] + sample;
    }
  }
}

// Adds up `part(i)` in a loop. `like` gives the channels' types.
Values loop_sum(ir::Builder& builder, int count, const Values& like,
                const std::function<Values(Value)>& part) {
  const std::size_t channels = like.size();
  const bool compensated = count > longest_plain_loop;
  Values zeros;
  for (std::size_t i = 0; i < channels * (compensated ? 2 : 1); ++i) {
    zeros.push_back(builder.constant(like[i % channels].type(), 0));
  }
  Values sums = builder.repeat(count, false, zeros, [&](Value iteration, Values state) {
    const Values terms = part(iteration);
    for (std::size_t c = 0; c < channels; ++c) {
      const Value before = state[c];
      const bool kahan = compensated && before.type() == Type::f32;
      const Value term = kahan ? terms[c] - state[channels + c] : terms[c];
      state[c] = before + term;
      if (!kahan) continue;
      // An infinite sum has no error to carry.
      const Value error = (state[c] - before) - term;
      state[channels + c] = select(abs(error) < INFINITY, error, 0);
    }
    return state;
  });
  sums.resize(channels);
  return sums;
}

Values pixel_at(StageBuilder& stage, graph::StageId from, const Window& window, Value column,
                Value row) {
  const Value x = stage.x() * window.step.width + column + window.left;
  const Value y = stage.y() * window.step.height + row + window.top;
  return stage.pixel(from, x, y, window.border);
}

// Taps with weights of one size are added first and multiplied once, the lightest first.
Values written_sum(StageBuilder& stage, graph::StageId from, const Window& window) {
  struct Group {
    double weight = 0;
    Values sums;
  };
  std::map<double, Group> groups;
  for (int k = 0; k < std::ssize(window.weights); ++k) {
    const double weight = window.weights[k];
    if (weight == 0) continue;
    const Values pixel = pixel_at(stage, from, window, stage.integer(k % window.size.width),
                                  stage.integer(k / window.size.width));
    const auto [entry, is_new] = groups.try_emplace(std::abs(weight), Group{weight, pixel});
    Group& group = entry->second;
    for (std::size_t c = 0; !is_new && c < pixel.size(); ++c) {
      group.sums[c] = weight == group.weight ? group.sums[c] + pixel[c] : group.sums[c] - pixel[c];
    }
  }
  Values sums;
  for (const auto& entry : groups) {
    const Group& group = entry.second;
    add_tap(sums, {group.sums, [&](Type type) { return stage.constant(type, group.weight); }});
  }
  if (!sums.empty()) return sums;
  for (const Value sample : stage.pixel(from)) sums.push_back(stage.constant(sample.type(), 0));
  return sums;
}

// From the top, so that a GPU thread that slides down can add each row as it comes to it.
Values column_sum(StageBuilder& stage, graph::StageId from, const Window& window) {
  Values sums;
  for (int k = 0; k < window.size.height; ++k) {
    if (window.weights[k] == 0) continue;
    add_tap(sums, {pixel_at(stage, from, window, stage.integer(0), stage.integer(k)),
                   [&](Type type) { return stage.constant(type, window.weights[k]); }});
  }
  return sums;
}

// A loop hides the bounds that let a back end choose narrow lanes.
Value with_bounds(Value sum, ir::Interval sample, const Window& window) {
  ir::Interval bounds{0, 0};
  for (const double weight : window.weights) {
    bounds.low += std::min(weight * sample.low, weight * sample.high);
    bounds.high += std::max(weight * sample.low, weight * sample.high);
  }
  const bool fits = sum.type() == Type::i32 && bounds.within(-0x1p31, 0x1p31 - 1);
  return fits ? clamp(sum, bounds.low, bounds.high) : sum;
}

// The weights as a table of either type, made when first needed.
class WeightTables {
 public:
  explicit WeightTables(const std::vector<double>& weights) : weights_(weights) {}

  const std::shared_ptr<const ir::Table>& of(Type type) {
    auto& table = tables_[type];
    if (table) return table;
    return table = type == Type::f32
                       ? ir::Table::of(std::vector<float>(weights_.begin(), weights_.end()))
                       : ir::Table::of(std::vector<std::int32_t>(weights_.begin(), weights_.end()));
  }

 private:
  const std::vector<double>& weights_;
  std::map<Type, std::shared_ptr<const ir::Table>> tables_;
};

Values looped_sum(StageBuilder& stage, graph::StageId from, const Window& window) {
  WeightTables tables(window.weights);
  const bool all_ones = std::ranges::all_of(window.weights, [](double w) { return w == 1; });
  const auto tap_at = [&](Value column, Value row) {
    Tap tap{pixel_at(stage, from, window, column, row), nullptr};
    if (all_ones) return tap;
    const Value index = row * window.size.width + column;
    tap.weight = [&, index](Type type) { return stage.table(tables.of(type), index); };
    return tap;
  };
  const auto row_sum = [&](Value row) {
    return sum_of_taps(stage, window.size.width, [&](Value k) { return tap_at(k, row); });
  };
  const Value zero = stage.integer(0);
  const Values samples = pixel_at(stage, from, window, zero, zero);
  Values sums = window.size.width == 1 ? sum_of_taps(stage, window.size.height,
                                                     [&](Value k) { return tap_at(zero, k); })
                                       : loop_sum(stage, window.size.height, samples, row_sum);
  for (std::size_t c = 0; c < sums.size(); ++c) {
    sums[c] = with_bounds(sums[c], samples[c].bounds(), window);
  }
  return sums;
}

std::string advise_on_border(std::string_view word) {
  if (word != "mirror" && word != "reflect") return "";
  return fmt::format(
      "'{}' means different things in different libraries; use symmetric (ba|abc, which repeats "
      "the edge) or reflect101 (cb|abc, which does not)",
      word);
}

}  // namespace

Window centred_window(Size size, std::vector<double> weights, ir::Border border) {
  return {.size = size,
          .weights = std::move(weights),
          .left = -size.width / 2,
          .top = -size.height / 2,
          .border = border};
}

Values weighted_sum(StageBuilder& stage, graph::StageId from, const Window& window) {
  const bool is_line = window.size.width == 1 || window.size.height == 1;
  const auto taps = std::ssize(window.weights) - std::ranges::count(window.weights, 0.0);
  if (taps > (is_line ? longest_written_line : largest_written_area)) {
    return looped_sum(stage, from, window);
  }
  const bool of_floats = stage.pixel(from).back().type() == Type::f32;
  return window.size.width == 1 && taps > 0 && of_floats ? column_sum(stage, from, window)
                                                         : written_sum(stage, from, window);
}

Values sum_of_taps(ir::Builder& builder, int count, const std::function<Tap(Value)>& tap) {
  Values sums;
  const int iterations = count <= longest_written_line ? 0 : count / taps_per_iteration;
  if (iterations > 0) {
    // An iteration's taps are neighbours, so that neighbouring pixels share most of its loads.
    sums = loop_sum(builder, iterations, tap(builder.integer(0)).pixel, [&](Value iteration) {
      Values part;
      for (int i = 0; i < taps_per_iteration; ++i) {
        add_tap(part, tap(iteration * taps_per_iteration + i));
      }
      return part;
    });
  }
  for (int k = iterations * taps_per_iteration; k < count; ++k) {
    add_tap(sums, tap(builder.integer(k)));
  }
  return sums;
}

graph::StageId with_halo(graph::Graph& graph, graph::StageId from, int halo, ir::Border border,
                         const std::function<Value(Value)>& change) {
  const graph::Extent size = graph[from].extent;
  StageBuilder stage(graph, "halo",
                     {longer(graph, size.width, 2 * halo), longer(graph, size.height, 2 * halo)});
  Values pixel = stage.pixel(from, stage.x() - halo, stage.y() - halo, border);
  std::ranges::transform(pixel, pixel.begin(), change);
  return stage.finish(pixel);
}

// In a group of whole cells, the tests are constants.
Values pixel_in_cell(StageBuilder& stage, graph::StageId cells, Size cell, int channels) {
  const Value column = floor_div(stage.x(), cell.width);
  const Value row = floor_div(stage.y(), cell.height);
  const Value place =
      (stage.y() - row * cell.height) * cell.width + (stage.x() - column * cell.width);
  const Values all = stage.pixel(cells, column, row, ir::Border::inside);
  Values pixel(all.begin(), all.begin() + channels);
  for (int other = 1; other < cell.width * cell.height; ++other) {
    for (int c = 0; c < channels; ++c)
      pixel[c] = select(equal(place, other), all[other * channels + c], pixel[c]);
  }
  return pixel;
}

Parameter border_parameter() {
  return {.name = "border",
          .kind = Kind::choice,
          .help = "What lies beyond the edge.",
          .fallback = "clamp",
          .choices = {"clamp", "symmetric", "reflect101", "wrap", "zero"},
          .advise = advise_on_border};
}

// The choices follow ir::Border, but leave out `inside`.
ir::Border border_of(const Arguments& arguments) {
  return static_cast<ir::Border>(1 + arguments.choice<int>("border"));
}

void check_odd(const Literal& size) {
  const auto number = static_cast<int>(size.number);
  if (number % 2 == 1) return;
  fail<UsageError>("the size must be odd, so that the window has a centre; use {} or {}",
                   number - 1, number + 1);
}

}  // namespace gaso::filters
