#include "lower/inline_stages.hpp"

#include <algorithm>
#include <map>

#include "base/error.hpp"
#include "ir/rewrite.hpp"
#include "lower/gpu/sliding_window.hpp"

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
  // With a phase, borders at the sides are left out where narrowing its interior makes up for that.
  Inliner(const Analysis& analysis, std::span<const Buffer> buffers, Phase* phase)
      : analysis_(analysis), buffers_(buffers), phase_(phase) {}

  Routine compute(StageId root, Size shape, int row_period) {
    const Value left = builder_.x(max_extent / shape.width) * shape.width;
    const Value top = builder_.y(max_extent / row_period) * row_period;
    std::vector<Point> points;
    for (int row = 0; row < shape.height; ++row) {
      for (int column = 0; column < shape.width; ++column)
        points.push_back({left + column, top + row});
    }
    if (analysis_.summaries[root].shares_loops) return {builder_.finish(in_lockstep(root, points))};
    ir::Values results;
    for (const auto [x, y] : points) {
      std::ranges::copy(pixel_of(root, x, y, 0), std::back_inserter(results));
    }
    return {builder_.finish(results)};
  }

  Routine slide(StageId root, int width) {
    slides_ = true;
    const Value left = builder_.x(max_extent / width) * width;
    const Value y = sliding_row(builder_);
    std::vector<ir::Id> results;
    for (int column = 0; column < width; ++column) {
      for (const Value sample : pixel_of(root, left + column, y, 0)) results.push_back(sample.id);
    }
    return slide_down(builder_.function(), leads_, results);
  }

 private:
  using Key = std::array<int, 3>;
  struct Point {
    Value x;
    Value y;
  };

  // A group at the bottom has surplus rows, and a sliding window starts above the image.
  Value real_row(StageId id, Value y) {
    const Summary& summary = analysis_.summaries[id];
    if (!summary.needs_real_rows || (phase_ == nullptr && !slides_)) return y;
    const Value last = length_of(builder_, 1, analysis_.graph[id].extent.height) - 1;
    const int block = summary.row_block;
    if (block == 1) return clamp(y, 0, last);
    return clamp(floor_div(y, block), 0, floor_div(last, block)) * block + floor_mod(y, block);
  }

  // `lead` is how far below a sliding window's row this pixel lies, but for borders.
  ir::Values pixel_of(StageId id, Value x, Value y, int lead) {
    const Key key{id, x.id, y.id};
    if (const auto known = pixels_.find(key); known != pixels_.end()) return known->second;
    const Summary& summary = analysis_.summaries[id];
    const Point point{x, real_row(id, y)};
    ir::Values pixel = ir::replay(*summary.body, builder_, [&](ir::Id, const ir::Node& node) {
      return replacement(summary, node, point, lead);
    });
    if (!made_in_loops_.empty()) made_in_loops_.back().push_back(key);
    return pixels_[key] = std::move(pixel);
  }

  // Node by node for all the pixels, so that one loop serves them all and they share its loads.
  ir::Values in_lockstep(StageId id, std::vector<Point> points) {
    const Summary& summary = analysis_.summaries[id];
    const ir::Function& body = *summary.body;
    for (Point& point : points) point.y = real_row(id, point.y);
    std::vector<ir::Values> copies(points.size());
    for (ir::Id source = 0; source < body.size(); ++source) {
      for (std::size_t index = 0; index < points.size(); ++index) {
        ir::Node node = body[source];
        if (index > 0 && (node.op == Op::loop || node.op == Op::end_loop)) {
          copies[index].push_back(copies[0].back());
          continue;
        }
        for (ir::Id& arg : node.args) {
          if (arg != ir::none) arg = copies[index][arg].id;
        }
        const std::optional<Value> replaced = replacement(summary, node, points[index], 0);
        copies[index].push_back(replaced ? *replaced : ir::copy_node(body, source, node, builder_));
      }
    }
    ir::Values results;
    for (const ir::Values& pixel : copies) {
      for (const ir::Id result : body.results) results.push_back(pixel[result]);
    }
    return results;
  }

  std::optional<Value> replacement(const Summary& summary, const ir::Node& node, Point point,
                                   int lead) {
    if (node.op == Op::x) return point.x;
    if (node.op == Op::y) return point.y;
    if (node.op == Op::load) return load(summary.access(node), node, lead);
    if (node.op == Op::loop) made_in_loops_.emplace_back();
    if (node.op == Op::end_loop) forget_loop();
    return {};
  }

  // A loop within this one has not run for the lanes that had already left it.
  void forget_loop() {
    for (const Key& key : made_in_loops_.back()) pixels_.erase(key);
    made_in_loops_.pop_back();
  }

  Value load(const Access& access, const ir::Node& node, int lead) {
    const graph::Stage& producer = analysis_.graph[access.stage];
    const auto buffer = std::ranges::find(buffers_, access.stage, &Buffer::stage);
    std::array at{Value{&builder_, node.args[0]}, Value{&builder_, node.args[1]}};
    if (slides_) {
      const Coordinate row = coordinate_of(builder_.function(), at[1].id, 1);
      if (row.regular() && row.scale == 1) lead = static_cast<int>(row.offset.low);
    }
    Value inside = builder_.boolean(true);
    for (int axis = 0; axis < 2; ++axis) {
      const graph::Number& size = producer.extent[axis];
      if (!access.axes[axis].leaves || (axis == 0 && narrow_interior(at[0], size))) continue;
      const Value extent = length_of(builder_, axis, size);
      if (node.border == Border::zero) {
        inside = inside & builder_.apply(Op::less_unsigned, at[axis], extent);
      }
      const bool read_clamps = axis == 1 && buffer != buffers_.end() &&
                               (node.border == Border::clamp || node.border == Border::zero);
      if (!read_clamps)
        at[axis] = with_border(at[axis], extent, node.border, access.axes[axis].far);
    }
    if (buffer == buffers_.end()) {
      return select(inside, pixel_of(access.stage, at[0], at[1], lead)[node.channel], 0);
    }
    const Value sample = builder_.make({.op = Op::read,
                                        .type = node.type,
                                        .channel = node.channel,
                                        .immediate = static_cast<int>(buffer - buffers_.begin()),
                                        .args = {at[0].id, at[1].id, ir::none}},
                                       producer.channels[node.channel].bounds);
    if (slides_) leads_.try_emplace(sample.id, lead);
    return select(inside, sample, 0);
  }

  bool narrow_interior(Value column, const graph::Number& width) {
    if (phase_ == nullptr) return false;
    const Coordinate coordinate = coordinate_of(builder_.function(), column.id, 0);
    if (coordinate.scale == 0 || coordinate.scattered) return false;
    phase_->narrow_interior(coordinate, width);
    return true;
  }

  const Analysis& analysis_;
  std::span<const Buffer> buffers_;
  Phase* phase_;
  bool slides_ = false;
  ir::Builder builder_;
  std::map<ir::Id, int> leads_;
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
  phase.interior = {0, analysis.graph[root].size.width / phase.shape.width};
  Inliner group(analysis, buffers, &phase);
  Inliner pixel(analysis, buffers, nullptr);
  if (phase.slides) {
    phase.group = group.slide(root, phase.shape.width);
    phase.pixel = pixel.slide(root, 1);
    return;
  }
  // Scaled rows fall into fixed phases only if groups start at multiples of their height.
  const auto divides = [&](StageId id) { return divides_rows(analysis.summaries[id]); };
  phase.row_period =
      divides(root) || std::ranges::any_of(phase.inlined, divides) ? phase.shape.height : 1;
  phase.group = group.compute(root, phase.shape, phase.row_period);
  phase.pixel = pixel.compute(root, {1, 1}, 1);
}

}  // namespace gaso::lower
