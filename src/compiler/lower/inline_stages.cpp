#include "lower/inline_stages.hpp"

#include <algorithm>
#include <map>
#include <set>

#include "base/arithmetic.hpp"
#include "base/error.hpp"
#include "ir/rewrite.hpp"
#include "lower/gpu/sliding_window.hpp"
#include "lower/schedule.hpp"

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

  // Lets the group leave out the borders of gathers; see gathers.hpp.
  void allow_misses() { missed_ = builder_.boolean(false); }

  Routine compute(StageId root, Size shape, int row_period, int row_spacing = 1) {
    const Value left = builder_.x(max_extent / shape.width) * shape.width;
    const Value top = builder_.y(max_extent / row_period) * row_period;
    std::vector<Point> points;
    for (int row = 0; row < shape.height; ++row) {
      for (int column = 0; column < shape.width; ++column)
        points.push_back({left + column, top + row * row_spacing});
    }
    ir::Values results;
    const Summary& summary = analysis_.summaries[root];
    const bool is_in_lockstep = summary.shares_loops || summary.needs_lockstep;
    if (is_in_lockstep) {
      results = in_lockstep(root, points);
    } else {
      for (const auto [x, y] : points)
        std::ranges::copy(pixel_of(root, x, y, 0), std::back_inserter(results));
    }
    const bool may_miss = missed_ && missed_->constant() != 0.0;
    if (may_miss) results.push_back(*missed_);
    return {.code = builder_.finish(results), .may_miss = may_miss, .keeps_order = is_in_lockstep};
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
    const bool has_surplus_rows = slides_ || (phase_ != nullptr && !phase_->needs_whole_groups);
    if (!summary.needs_real_rows || !has_surplus_rows) return y;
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
    ir::Values pixel = ir::replay(*summary.body, builder_, [&](ir::Id own, const ir::Node& node) {
      return replacement(summary, own, node, point, lead);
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
        const std::optional<Value> replaced = replacement(summary, source, node, points[index], 0);
        copies[index].push_back(replaced ? *replaced : ir::copy_node(body, source, node, builder_));
      }
    }
    ir::Values results;
    for (const ir::Values& pixel : copies) {
      for (const ir::Id result : body.results) results.push_back(pixel[result]);
    }
    return results;
  }

  std::optional<Value> replacement(const Summary& summary, ir::Id id, ir::Node node, Point point,
                                   int lead) {
    if (node.op == Op::x) return point.x;
    if (node.op == Op::y) return point.y;
    if (node.op == Op::load) {
      const auto gather = summary.gathers.find(id);
      if (missed_ && gather != summary.gathers.end() && made_in_loops_.empty())
        return gathered(node, gather->second);
      return load(summary.access(node), node, lead);
    }
    if (node.op == Op::less_unsigned && known_inside_.contains({node.args[0], node.args[1]}))
      return builder_.boolean(true);
    // A GPU computes a pixel that has missed nearly as fast as any, so it need not test for them.
    const bool trusts_gathers = missed_ && analysis_.target.has_wide_accesses &&
                                !summary.gathers.empty() && made_in_loops_.empty();
    if (node.op == Op::select && node.immediate == ir::near_window && trusts_gathers)
      return Value{&builder_, node.args[1]};
    if (node.op == Op::select && node.immediate == ir::within_sides &&
        steps_through_interior(point.x))
      return Value{&builder_, node.args[1]};
    if (node.op == Op::select && summary.branch_marks[id] != 0) {
      node.immediate = summary.branch_marks[id];
      return builder_.make(node);
    }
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
    return select(inside, sample_of(node, at, lead), 0);
  }

  Value gathered(const ir::Node& node, const Gather& gather) {
    const graph::Extent& size = analysis_.graph[node.immediate].extent;
    const int bytes = std::ranges::min(buffers_, {}, &Buffer::pixel_bytes).pixel_bytes();
    std::array<Value, 2> at;
    for (int axis = 0; axis < 2; ++axis) {
      const int before = axis == 0 ? ceil_div(room_before_gather, bytes) : 0;
      const int after = gather.span[axis] + (axis == 0 ? ceil_div(room_after_gather, bytes) : 0);
      const std::int64_t last = before + after - 1;
      phase_->narrow_interior({.kind = Coordinate::Kind::affine, .offset = {last, last}},
                              size[axis]);
      const Value extent = length_of(builder_, axis, size[axis]);
      const Value wanted = Value{&builder_, node.args[axis]} - gather.place[axis];
      const Value first = max(min(wanted, extent - after), before);
      missed_ = *missed_ | !equal(first, wanted);
      at[axis] = first + gather.place[axis];
      known_inside_.insert({node.args[axis], extent.id});
    }
    far_inside_[{at[0].id, at[1].id}] = size;
    return sample_of(node, at, 0);
  }

  // At a place that needs no border, but for the clamp of a buffer's rows.
  Value sample_of(const ir::Node& load, std::array<Value, 2> at, int lead) {
    const graph::Stage& producer = analysis_.graph[load.immediate];
    const auto buffer = std::ranges::find(buffers_, load.immediate, &Buffer::stage);
    if (buffer == buffers_.end()) return pixel_of(load.immediate, at[0], at[1], lead)[load.channel];
    const auto tested = far_inside_.find({at[0].id, at[1].id});
    const bool is_tested = tested != far_inside_.end() && tested->second == producer.extent;
    const Value sample = builder_.make({.op = Op::read,
                                        .type = load.type,
                                        .border = is_tested ? Border::far_inside : Border::inside,
                                        .channel = load.channel,
                                        .immediate = static_cast<int>(buffer - buffers_.begin()),
                                        .args = {at[0].id, at[1].id, ir::none}},
                                       producer.channels[load.channel].bounds);
    if (slides_) leads_.try_emplace(sample.id, lead);
    return sample;
  }

  // Only then are a stage's evenly spaced loads still so here, and sure to narrow the interior.
  bool steps_through_interior(Value x) const {
    if (phase_ == nullptr) return false;
    const Coordinate coordinate = coordinate_of(builder_.function(), x.id, 0);
    return coordinate.fixed() && coordinate.scale != 0;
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
  std::optional<Value> missed_;
  // Unless the group has missed: positions with an extent that they lie in, and tested places.
  std::set<std::pair<ir::Id, ir::Id>> known_inside_;
  std::map<std::pair<ir::Id, ir::Id>, graph::Extent> far_inside_;
};

bool divides_rows(const Summary& summary) {
  return std::ranges::any_of(
      summary.accesses, [](const Access& access) { return access.axes[1].coordinate.divisor > 1; });
}

bool gathers_near_its_row(const Summary& summary) {
  return std::ranges::any_of(summary.gathers, [&](const auto& gather) {
    return summary.access((*summary.body)[gather.first]).axes[1].coordinate.scale != 0;
  });
}

// A gather does not clamp its rows to those that are held. So it can read no tile, and a tile's
// surplus rows could take it beyond a strip. A GPU redoes groups only after its last phase.
bool can_redo_groups(const Analysis& analysis, const PhaseSchedule& phase,
                     std::span<const Buffer> buffers) {
  if (!analysis.target.has_interior) return false;
  if (std::ranges::count(buffers, Buffer::Home::tile, &Buffer::home) == 0) return true;
  const auto is_tile = [&](StageId id) {
    return std::ranges::find(buffers, id, &Buffer::stage)->home == Buffer::Home::tile;
  };
  const auto stays_near = [&](StageId id) { return gathers_near_its_row(analysis.summaries[id]); };
  return analysis.target.has_vector_lanes &&
         std::ranges::none_of(sources_of(analysis, phase), is_tile) &&
         std::ranges::none_of(phase.stages(), stays_near);
}

// Under a border rule, every window beyond the image misses, and not only those on its edge. Longer
// code would take more time to compile than it saves.
bool may_miss_often(const ir::Function& pixel) {
  constexpr int longest = 1200;
  return pixel.size() < longest && std::ranges::none_of(
                                       pixel.nodes,
                                       [](const ir::Node& node) {
                                         return node.op == Op::select &&
                                                node.immediate == ir::near_window;
                                       });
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
  if (can_redo_groups(analysis, {.stage = root, .inlined = phase.inlined}, buffers))
    group.allow_misses();
  phase.group = group.compute(root, phase.shape, phase.row_period, phase.row_spacing);
  phase.pixel = pixel.compute(root, {1, 1}, 1);
  if (analysis.target.has_vector_lanes && phase.group.may_miss &&
      may_miss_often(phase.pixel.code)) {
    phase.missed_row = Inliner(analysis, buffers, &phase).compute(root, {phase.shape.width, 1}, 1);
  }
}

}  // namespace gaso::lower
