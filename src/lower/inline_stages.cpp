#include "lower/inline_stages.hpp"

#include <algorithm>
#include <map>

#include "base/error.hpp"
#include "ir/rewrite.hpp"

namespace gaso::lower {
namespace {

using ir::Border;
using ir::Op;
using ir::Value;

Value remainder(Value position, Value period) {
  const Value quotient = position.builder->apply(Op::div_signed, position, period);
  const Value rest = position - quotient * period;
  return select(rest < 0, rest + period, rest);
}

// As ir::apply_border. A division is needed only if the position can be `far` beyond the edge.
Value with_border(Value position, Value extent, Border border, bool far) {
  switch (border) {
    case Border::symmetric: {
      const Value phase = far ? remainder(position, extent * 2) : max(position, -1 - position);
      return min(phase, extent * 2 - 1 - phase);
    }
    case Border::reflect101: {
      const Value period = max(extent * 2 - 2, 1);
      const Value phase = far ? remainder(position, period) : abs(position);
      return min(phase, period - phase);
    }
    case Border::wrap:
      if (far) return remainder(position, extent);
      return position + select(position < 0, extent, select(position < extent, 0, -extent));
    default:
      return clamp(position, 0, extent - 1);
  }
}

class Inliner {
 public:
  // With an `interior`, borders at the sides are left out where narrowing it can make up for that.
  Inliner(const Analysis& analysis, std::span<const Buffer> buffers, Span* interior)
      : analysis_(analysis), buffers_(buffers), interior_(interior) {}

  ir::Function compute(StageId root, Size shape, int row_period) {
    const Value left = builder_.x(max_extent / shape.width) * shape.width;
    const Value top = builder_.y(max_extent / row_period) * row_period;
    ir::Values results;
    for (int row = 0; row < shape.height; ++row) {
      for (int column = 0; column < shape.width; ++column) {
        const Value y = top + row;
        std::ranges::copy(pixel_of(root, left + column, y), std::back_inserter(results));
      }
    }
    return builder_.finish(results);
  }

 private:
  using Key = std::array<int, 3>;

  ir::Values pixel_of(StageId id, Value x, Value y) {
    const Key key{id, x.id, y.id};
    if (const auto known = pixels_.find(key); known != pixels_.end()) return known->second;
    const graph::Stage& stage = analysis_.graph[id];
    // A group at the bottom has surplus rows.
    if (interior_ != nullptr && analysis_.summaries[id].needs_real_rows) {
      y = clamp(y, 0, builder_.extent(1, stage.size.height) - 1);
    }
    ir::Values pixel =
        ir::replay(stage.body, builder_, [&](ir::Id, const ir::Node& node) -> std::optional<Value> {
          if (node.op == Op::x) return x;
          if (node.op == Op::y) return y;
          if (node.op == Op::load) return load(analysis_.summaries[id].access(node), node);
          if (node.op == Op::loop) made_in_loops_.emplace_back();
          if (node.op == Op::end_loop) forget_loop();
          return {};
        });
    if (!made_in_loops_.empty()) made_in_loops_.back().push_back(key);
    return pixels_[key] = std::move(pixel);
  }

  // A loop within this one has not run for the lanes that had already left it.
  void forget_loop() {
    for (const Key& key : made_in_loops_.back()) pixels_.erase(key);
    made_in_loops_.pop_back();
  }

  Value load(const Access& access, const ir::Node& node) {
    const graph::Stage& producer = analysis_.graph[access.stage];
    const auto buffer = std::ranges::find(buffers_, access.stage, &Buffer::stage);
    std::array at{Value{&builder_, node.args[0]}, Value{&builder_, node.args[1]}};
    Value inside = builder_.boolean(true);
    for (int axis = 0; axis < 2; ++axis) {
      const int size = along(producer.size, axis);
      if (!access.axes[axis].leaves || (axis == 0 && narrow_interior(at[0], size))) continue;
      const Value extent = builder_.extent(axis, size);
      if (node.border == Border::zero) {
        inside = inside & builder_.apply(Op::less_unsigned, at[axis], extent);
      }
      const bool read_clamps = axis == 1 && buffer != buffers_.end() &&
                               (node.border == Border::clamp || node.border == Border::zero);
      if (!read_clamps)
        at[axis] = with_border(at[axis], extent, node.border, access.axes[axis].far);
    }
    if (buffer == buffers_.end()) {
      return select(inside, pixel_of(access.stage, at[0], at[1])[node.channel], 0);
    }
    const Value sample = builder_.make({.op = Op::read,
                                        .type = node.type,
                                        .channel = node.channel,
                                        .immediate = static_cast<int>(buffer - buffers_.begin()),
                                        .args = {at[0].id, at[1].id, ir::none}},
                                       producer.channels[node.channel].bounds);
    return select(inside, sample, 0);
  }

  bool narrow_interior(Value column, int width) {
    if (interior_ == nullptr) return false;
    const Coordinate coordinate = coordinate_of(builder_.function(), column.id, 0);
    if (!coordinate.regular() || coordinate.scale == 0) return false;
    *interior_ = coordinate.inside(*interior_, width);
    return true;
  }

  const Analysis& analysis_;
  std::span<const Buffer> buffers_;
  Span* interior_;
  ir::Builder builder_;
  std::map<Key, ir::Values> pixels_;
  std::vector<std::vector<Key>> made_in_loops_;
};

bool divides_rows(const Summary& summary) {
  return std::ranges::any_of(
      summary.accesses, [](const Access& access) { return access.axes[1].coordinate.divisor > 1; });
}

}  // namespace

void inline_stages(const Analysis& analysis, StageId root, std::span<const Buffer> buffers,
                   Phase& phase) {
  // Scaled rows fall into fixed phases only if groups start at multiples of their height.
  const auto divides = [&](StageId id) { return divides_rows(analysis.summaries[id]); };
  phase.row_period =
      divides(root) || std::ranges::any_of(phase.inlined, divides) ? phase.shape.height : 1;
  phase.interior = {0, analysis.graph[root].size.width / phase.shape.width};
  phase.group.code =
      Inliner(analysis, buffers, &phase.interior).compute(root, phase.shape, phase.row_period);
  phase.pixel.code = Inliner(analysis, buffers, nullptr).compute(root, {1, 1}, 1);
}

}  // namespace gaso::lower
