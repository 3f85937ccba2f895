// Follows what moving the image by some pixels would do to each value of each stage.
#include "reach.hpp"

#include <algorithm>
#include <bit>
#include <cmath>
#include <limits>
#include <map>
#include <numeric>
#include <vector>

#include "base/error.hpp"
#include "engine/build_graph.hpp"
#include "graph/history.hpp"
#include "ir/ops.hpp"
#include "lower/coordinates.hpp"

namespace gaso::python {
namespace {

using graph::Stage;
using ir::Op;

// One number for each axis.
using Pair = std::array<double, 2>;

// A value's slope is its change for each pixel that the image moves, by whole periods.
constexpr Pair steady{0, 0};
constexpr Pair erratic{std::numeric_limits<double>::quiet_NaN(), 0};
constexpr std::int64_t longest_period = 1 << 16;

Pair scaled(Pair slope, double factor) { return {slope[0] * factor, slope[1] * factor}; }
Pair sum(Pair a, Pair b) { return {a[0] + b[0], a[1] + b[1]}; }

[[noreturn]] void refuse(const Stage& stage, std::string_view reason) {
  fail<UsageError>("the pipeline cannot be run in chunks, since '{}' {}", stage.name, reason);
}

class Walk {
 public:
  explicit Walk(const graph::Graph& graph) : graph_(graph) {}

  std::array<Reach, 2> reach() {
    const Pair margin = margin_of(graph_.output().stage(), {1, 1});
    const auto along = [&](int axis) {
      return Reach{static_cast<int>(std::ceil(margin[axis])), static_cast<int>(periods_[axis])};
    };
    return {along(0), along(1)};
  }

 private:
  // `rate` is the slope of the stage's own x and y. The margin is in the input's pixels.
  Pair margin_of(graph::StageId id, Pair rate) {
    const std::pair key(id, rate);
    if (!margins_.contains(key)) margins_[key] = margin_of_stage(graph_[id], rate);
    return margins_[key];
  }

  Pair margin_of_stage(const Stage& stage, Pair rate) {
    if (stage.as<Stage::Input>() != nullptr && rate == Pair{1, 1}) return {};
    if (stage.as<Stage::Input>() != nullptr) refuse(stage, "is scaled");
    if (stage.as<Stage::Constant>() != nullptr) refuse(stage, "is a second image");
    if (const std::optional<int> side = stage.task() ? stage.task()->window() : std::nullopt)
      return sum(margin_of(stage.inputs()[0], rate), {*side / rate[0], *side / rate[1]});
    if (stage.body.results.empty()) refuse(stage, "needs the whole image");
    const ir::Function& body = body_of(stage);
    Pair most{};
    std::vector<Pair> slopes;
    for (const ir::Node& node : body.nodes) {
      slopes.push_back(slope_of(body, node, slopes, rate));
      if (ir::is_loop_part(node.op) && slopes.back() != steady) refuse(stage, placed);
      if (node.op != Op::load) continue;
      const Pair margin = margin_of_load(stage, node, slopes[node.args[0]], slopes[node.args[1]]);
      most = {std::max(most[0], margin[0]), std::max(most[1], margin[1])};
    }
    for (const ir::Id result : body.results) {
      if (slopes[result] != steady) refuse(stage, placed);
    }
    return most;
  }

  Pair margin_of_load(const Stage& stage, const ir::Node& load, Pair across, Pair down) {
    const bool is_constant = graph_[load.immediate].as<Stage::Constant>() != nullptr;
    if (across == steady && down == steady) {
      if (is_constant) return {};
      refuse(stage, "needs the whole image");
    }
    if (is_constant) refuse(stage, "has a second image");
    if (!(across[0] > 0 && across[1] == 0 && down[0] == 0 && down[1] > 0)) {
      refuse(stage, "moves pixels, or needs the whole image");
    }
    if (load.border == ir::Border::wrap) refuse(stage, "wraps around to the far side");
    const Pair rate{across[0], down[1]};
    Pair margin = margin_of(load.immediate, rate);
    for (int axis = 0; axis < 2; ++axis) {
      const lower::Coordinate at = lower::coordinate_of(body_of(stage), load.args[axis], axis);
      if (at.kind != lower::Coordinate::Kind::affine || at.scale < 1) {
        refuse(stage, "may read at any distance");
      }
      const auto farthest = [](lower::Reach r) { return std::max(-r.low, r.high); };
      const double rounding = 1.0 * (farthest(at.bias) + at.divisor - 1) / at.divisor;
      margin[axis] += (farthest(at.offset) + rounding) / rate[axis];
    }
    return margin;
  }

  // A shader's own passes show how far its network reads.
  static const ir::Function& body_of(const Stage& stage) {
    return stage.shader_body ? *stage.shader_body : stage.body;
  }

  Pair slope_of(const ir::Function& body, const ir::Node& node, const std::vector<Pair>& slopes,
                Pair rate) {
    if (node.op == Op::x) return {rate[0], 0};
    if (node.op == Op::y) return {0, rate[1]};
    if (node.op == Op::load) return steady;
    if (node.op == Op::uniform) {
      const ir::Uniform& uniform = body.uniforms[node.immediate];
      const bool is_extent = uniform.component < 0;
      return is_extent || uniform.slot == graph::time_slot ? erratic : steady;
    }
    const auto is_steady = [&](ir::Id id) { return id == ir::none || slopes[id] == steady; };
    if (std::ranges::all_of(node.args, is_steady)) return steady;
    if (node.type != ir::Type::i32 || node.args[1] == ir::none) return erratic;
    const Pair first = slopes[node.args[0]];
    if (node.op == Op::add) return sum(first, slopes[node.args[1]]);
    if (node.op == Op::sub) return sum(first, scaled(slopes[node.args[1]], -1));
    const ir::Node& second = body[node.args[1]];
    return second.op == Op::constant ? with_constant(node.op, first, second.immediate) : erratic;
  }

  Pair with_constant(Op op, Pair slope, std::int32_t constant) {
    const double power = std::ldexp(1, constant & 31);
    switch (op) {
      case Op::mul:
        return scaled(slope, constant);
      case Op::shift_left:
        return scaled(slope, power);
      case Op::floor_div:
        return scaled(in_steps_of(slope, constant), 1.0 / constant);
      case Op::shift_right:
      case Op::shift_right_unsigned:
        return scaled(in_steps_of(slope, power), 1 / power);
      case Op::bit_and: {
        const auto low_bits = static_cast<std::uint32_t>(constant < 0 ? ~constant : constant);
        const double step = std::ldexp(1, static_cast<int>(std::bit_width(low_bits)));
        return scaled(in_steps_of(slope, step), constant < 0 ? 1 : 0);
      }
      default:
        return erratic;
    }
  }

  // Lengthens the periods until they change a value of this slope by a multiple of `step`.
  Pair in_steps_of(Pair slope, double step) {
    for (int axis = 0; axis < 2; ++axis) {
      if (slope[axis] == 0) continue;
      const double pixels = step / std::min(std::abs(slope[axis]), 1.0);
      if (std::isnan(pixels) || pixels > longest_period || pixels != std::round(pixels)) {
        return erratic;
      }
      const std::int64_t period = std::lcm(periods_[axis], static_cast<std::int64_t>(pixels));
      if (period > longest_period) return erratic;
      periods_[axis] = period;
    }
    return slope;
  }

  static constexpr std::string_view placed = "depends on a pixel's place or the image's size";
  const graph::Graph& graph_;
  std::map<std::pair<graph::StageId, Pair>, Pair> margins_;
  std::array<std::int64_t, 2> periods_{1, 1};
};

std::array<Reach, 2> reach_at_size(const Pipeline& pipeline, const Layout& input) {
  const graph::Graph graph = engine::build_graph(pipeline, input, DiskCache::from_environment());
  const Layout& output = graph.output().layout;
  if (output.width != input.width || output.height != input.height || output.format.is_yuv() ||
      output.frames != input.frames) {
    fail<UsageError>("the pipeline cannot be run in chunks, since it turns {} into {}",
                     describe(input), describe(output));
  }
  if (graph.inputs().size() > 1 || graph.outputs().size() > 1) {
    fail<UsageError>(
        "the pipeline cannot be run in chunks, since it has a further output or reads earlier "
        "frames");
  }
  return Walk(graph).reach();
}

}  // namespace

std::array<Reach, 2> reach_of(const Pipeline& pipeline, const Layout& input) {
  const std::array reach = reach_at_size(pipeline, input);
  // A resize or crop to just this size adds no stage, but would not leave a chunk alone.
  Layout other = input;
  ++other.width;
  ++other.height;
  reach_at_size(pipeline, other);
  return reach;
}

}  // namespace gaso::python
