#include "lower/phase_cost.hpp"

#include <algorithm>
#include <map>

#include "lower/cpu/turns.hpp"

namespace gaso::lower {
namespace {

// Pricing a move takes time for each stage in the phase, so without a limit it would be quadratic.
constexpr std::size_t most_inlined_stages = 128;
// It may have more than a group, since it hides the latency of memory by loading ahead.
constexpr double most_sliding_registers = 112;
// Few sliding windows fit on a multiprocessor, so each operation takes this much longer.
constexpr double sliding_burden = 1.15;
// And memory serves strips, which lie far apart, more slowly than a band of blocks.
constexpr double sliding_memory_burden = 0.25;
// Loading more than this at once begins to cost threads too.
constexpr double comfortable_words = 56;

// A group takes a branch if any of its pixels does, and holds all their values meanwhile.
constexpr int most_pixels_with_branches = 8;
constexpr int most_samples_with_branches = 128;
// Where the place alone decides, neighbours nearly always agree.
constexpr int most_bytes_with_branches = 16;
constexpr double large_table_bytes = 32 << 10;
constexpr int widest_group_with_tables = 4;

struct Totals {
  double operations = 0;
  double code = 0;
  double own_code = 0;  // With every inlined stage counted once.
  double longest_stage = 0;
  double registers = 0;
  double words_loaded = 0;
  double scattered_samples = 0;
  double lookup_bytes = 0;
  int warm_up = 0;
  bool can_slide = true;
  bool has_branches = false;
  bool branches_on_pixels = false;
  bool crosses_rows = false;
  bool looks_up_rows = false;
  std::vector<StageId> inlined;
  std::vector<Footprint> footprints;
};

Demand::Axis through(const Demand::Axis& from, const Access::Axis& access) {
  const Coordinate& at = access.coordinate;
  const double ratio = std::abs(at.scale) / static_cast<double>(at.divisor);
  Demand::Axis to{.count = from.count * access.taps, .step = from.step * ratio};
  if (at.kind == Coordinate::Kind::table) to.count = std::ceil(from.count * ratio) * access.taps;
  to.in_order = from.in_order && at.regular() && to.step == std::floor(to.step);
  to.span =
      std::floor(((from.span - 1) * std::abs(at.scale) + at.bias.high - at.bias.low) / at.divisor) +
      1 + (at.offset.high - at.offset.low);
  if (to.in_order && (at.compiled_in || access.taps == 1)) to.count = std::min(to.count, to.span);
  return to;
}

Footprint through(Footprint footprint, const Access& access, Size consumer, Size producer) {
  footprint.stage = access.stage;
  for (int index = 0; index < 2; ++index) {
    const Coordinate& at = access.axes[index].coordinate;
    const bool exact = at.kind == Coordinate::Kind::affine && at.divisor == 1;
    const double ratio = at.kind == Coordinate::Kind::table
                             ? producer[index] / static_cast<double>(consumer[index])
                             : std::abs(at.scale) / static_cast<double>(at.divisor);
    footprint.density[index] *= ratio;
    footprint.halo[index] =
        footprint.halo[index] * ratio + (at.offset.high - at.offset.low) + (exact ? 0 : 2);
    footprint.bounded = footprint.bounded && at.kind != Coordinate::Kind::unknown &&
                        !(access.border == ir::Border::wrap && access.axes[index].leaves);
  }
  return footprint;
}

class Estimator {
 public:
  Estimator(const Analysis& analysis, std::span<const Placement> placements, bool on_margin,
            bool slides)
      : analysis_(analysis), placements_(placements), on_margin_(on_margin), slides_(slides) {}

  Totals run(StageId root, Size shape, bool is_turned_group = false) && {
    root_ = root;
    is_turned_group_ = is_turned_group;
    const double width = shape.width;
    const double height = shape.height;
    demands_[root] = {
        {{{width, width, width}, {height, height, height}}}, width * height, width * height};
    add_stores(analysis_.buffers[root], shape);
    // Consumers come later in a graph than their producers, and the map is in falling order.
    for (auto& [id, demand] : demands_) {
      const Summary& summary = analysis_.summaries[id];
      if (summary.needs_real_rows) demand.axes[1].in_order = false;
      totals_.operations += demand.evaluations * summary.work * narrowing(id);
      totals_.code += demand.copies * summary.code * narrowing(id);
      totals_.own_code += summary.code;
      totals_.longest_stage = std::max(totals_.longest_stage, summary.code);
      for (int axis = 0; axis < 2; ++axis) {
        totals_.operations += demand.axes[axis].count * summary.shared_work[axis];
      }
      totals_.lookup_bytes += summary.lookup_bytes;
      totals_.has_branches = totals_.has_branches || summary.has_branches;
      totals_.branches_on_pixels = totals_.branches_on_pixels || summary.branches_on_pixels;
      totals_.can_slide = totals_.can_slide && summary.can_slide;
      if (id != root) totals_.inlined.push_back(id);
      for (const Access& access : summary.accesses) add_access(id, demand, access);
    }
    return std::move(totals_);
  }

 private:
  const Costs& costs() const { return analysis_.target.costs; }

  // Work on 16 bits or fewer runs two to a lane.
  double narrowing(StageId id) const {
    const Storage storage = analysis_.buffers[id].storage;
    const auto& accesses = analysis_.summaries[id].accesses;
    const bool from_integers = std::ranges::all_of(accesses, [&](const Access& access) {
      const Buffer& source = analysis_.buffers[access.stage];
      const bool in_words =
          !analysis_.target.has_wide_accesses || group_width_ * source.pixel_bytes() % 4 == 0;
      return source.storage <= Storage::u16 && in_words;
    });
    const bool gathers = !analysis_.summaries[id].gathers.empty();
    return !on_margin_ && storage <= Storage::u16 && from_integers && !gathers ? 0.5 : 1;
  }

  // Whether a sliding window computes one row of the producer in each step, and keeps what it needs
  // of others.
  bool slides_over(const Demand& from, const Access& access) const {
    return slides_ && placements_[access.stage] == Placement::inlined && from.axes[1].in_order &&
           !analysis_.summaries[access.stage].is_cheap_point(
               analysis_.graph[access.stage].channels.size());
  }

  void add_access(StageId consumer, const Demand& from, const Access& access) {
    Demand to{{through(from.axes[0], access.axes[0]), through(from.axes[1], access.axes[1])}};
    const bool in_shared_loop = consumer == root_ && analysis_.summaries[root_].shares_loops &&
                                access.points > access.points_in_code;
    for (int axis = 0; in_shared_loop && axis < 2; ++axis) {
      const double taps = access.axes[axis].taps;
      if (!to.axes[axis].in_order || access.axes[1 - axis].taps > 1) continue;
      const double at_once = std::min(access.points_in_code, 8);
      to.axes[axis].count =
          std::min(to.axes[axis].count, taps / at_once * (at_once + from.axes[axis].count - 1));
    }
    to.in_shared_loop = in_shared_loop || from.in_shared_loop;
    const Coordinate& row = access.axes[1].coordinate;
    to.crosses_rows = from.crosses_rows || access.crosses_rows;
    // A CPU's lanes load runs only from the very places that were tested.
    const bool stays_gather = !analysis_.target.has_vector_lanes || access.is_in_place();
    to.is_gather = (from.is_gather && stays_gather) ||
                   (to.crosses_rows && !analysis_.summaries[consumer].gathers.empty());
    to.through_turn = from.through_turn || is_turn(analysis_, consumer);
    const bool keeps_window = slides_over(from, access);
    const Reach rows = row.offset;
    to.warm_up = from.warm_up + (keeps_window ? static_cast<int>(rows.high - rows.low) : 0);
    totals_.warm_up = std::max(totals_.warm_up, to.warm_up);
    if (keeps_window) to.axes[1] = from.axes[1];
    to.evaluations =
        std::min(to.axes[0].count * to.axes[1].count, from.evaluations * access.points);
    to.copies =
        std::min(to.evaluations * (in_shared_loop ? access.points_in_code / access.points : 1),
                 from.copies * access.points_in_code);
    to.footprint = through(from.footprint, access, analysis_.graph[consumer].size,
                           analysis_.graph[access.stage].size);
    if (!analysis_.target.moves_tiles &&
        (access.varies() || analysis_.graph[consumer].extent.varies() ||
         analysis_.graph[access.stage].extent.varies())) {
      to.footprint.bounded = false;
    }
    totals_.own_code += 2.0 * access.points_in_code * access.channels;
    if (placements_[access.stage] != Placement::inlined) return add_reads(to, access);

    // Once a border has been applied, equal coordinates no longer look alike.
    if (access.axes[1].leaves) to.axes[1].in_order = false;
    if (access.axes[0].leaves && on_margin_) to.axes[0].in_order = false;
    if (to.axes[1].count < from.axes[1].count * access.axes[1].taps) {
      const double kept = keeps_window ? rows.high - rows.low : access.axes[1].taps;
      double window = kept * to.axes[0].count * access.channels;
      if (keeps_window && access.channels > std::ssize(analysis_.graph[consumer].channels))
        window = std::min(window, analysis_.summaries[consumer].kept_values * from.axes[0].count);
      // Rows that share a window add each row to their sums as it comes.
      if (analysis_.summaries[consumer].row_block > 1)
        window = std::min(window, 2 * from.evaluations * access.channels);
      const bool packs = analysis_.buffers[access.stage].storage <= Storage::u16;
      totals_.registers += packs ? window / 2 : window;
    }
    const auto [place, is_new] = demands_.try_emplace(access.stage, to);
    if (!is_new) combine(place->second, to);
  }

  static void combine(Demand& into, const Demand& more) {
    into.evaluations += more.evaluations;
    into.copies += more.copies;
    into.crosses_rows = into.crosses_rows || more.crosses_rows;
    into.through_turn = into.through_turn || more.through_turn;
    into.footprint.bounded = into.footprint.bounded && more.footprint.bounded &&
                             into.footprint.density == more.footprint.density;
    for (int index = 0; index < 2; ++index) {
      Demand::Axis& axis = into.axes[index];
      axis.count += more.axes[index].count;
      axis.span += more.axes[index].span;
      axis.in_order = axis.in_order && more.axes[index].in_order;
      into.footprint.halo[index] += more.footprint.halo[index];
    }
  }

  void add_reads(const Demand& demand, const Access& access) {
    const Reads reads{analysis_,
                      root_,
                      analysis_.buffers[access.stage],
                      access,
                      demand,
                      placements_[access.stage] == Placement::tile,
                      group_width_,
                      demand.is_gather,
                      is_turned_group_};
    const ReadCost cost = on_margin_ ? ReadCost{reads.samples() * 4} : costs().reads(reads);
    totals_.footprints.push_back(demand.footprint);
    (reads.buffer.home == Buffer::Home::constant ? totals_.looks_up_rows : totals_.crosses_rows) |=
        demand.crosses_rows && !demand.is_gather;
    totals_.code += demand.copies * access.channels * (on_margin_ ? 2 : costs().code_of_a_read);
    totals_.operations += cost.operations;
    totals_.scattered_samples += demand.axes[0].in_order ? 0 : reads.samples();
    // Pixels in lockstep use each word of a tile as soon as it comes.
    constexpr double most_words_of_a_tile = 100;
    totals_.words_loaded += reads.from_tile && analysis_.summaries[root_].needs_lockstep
                                ? std::min(cost.words, most_words_of_a_tile)
                                : cost.words;
  }

  void add_stores(const Buffer& buffer, Size shape) {
    group_width_ = shape.width;
    totals_.code += 0.5 * shape.height * buffer.plane_count() * shape.width * buffer.places[0].step;
    totals_.operations += costs().stores(analysis_, buffer, shape, slides_);
  }

  const Analysis& analysis_;
  std::span<const Placement> placements_;
  bool on_margin_;
  bool slides_;
  StageId root_ = 0;
  bool is_turned_group_ = false;
  int group_width_ = 1;
  std::map<StageId, Demand, std::greater<>> demands_;
  Totals totals_;
};

double memory_slowdown(const Analysis& analysis, StageId root, Size shape) {
  const auto slowdown = analysis.target.costs.memory_slowdown;
  return slowdown != nullptr ? slowdown(analysis.buffers[root], shape) : 1;
}

double longest_group(const Analysis& analysis, StageId root, const Totals& pixel) {
  const auto longest = analysis.target.costs.longest_group;
  return longest != nullptr ? longest(analysis, root, std::max(pixel.longest_stage, pixel.code / 2))
                            : INFINITY;
}

std::vector<int> lengths_for(const Analysis& analysis, StageId root, std::vector<StageId> stages,
                             int axis) {
  const Target& target = analysis.target;
  std::vector<int> lengths = axis == 0 ? target.group_widths : target.group_heights;
  stages.push_back(root);
  const auto has_thirds = [&](StageId id) {
    return std::ranges::any_of(analysis.summaries[id].accesses, [&](const Access& access) {
      return access.axes[axis].coordinate.regular() && access.axes[axis].coordinate.divisor == 3;
    });
  };
  if (std::ranges::any_of(stages, has_thirds))
    std::ranges::copy(target.lengths_for_thirds[axis], std::back_inserter(lengths));
  return lengths;
}

std::vector<Size> shapes_for(const Analysis& analysis, StageId root, const Totals& pixel) {
  const graph::Extent& extent = analysis.graph[root].extent;
  std::vector<Size> shapes;
  for (const int width : lengths_for(analysis, root, pixel.inlined, 0)) {
    if ((analysis.channelwise[root] || extent.width.is_always(1)) && width > 1) break;
    for (const int height : lengths_for(analysis, root, pixel.inlined, 1)) {
      if (height == 1 || !extent.height.is_always(1)) shapes.push_back({width, height});
    }
  }
  return shapes;
}

bool is_short_enough(const Analysis& analysis, const Totals& pixel) {
  constexpr double long_code = 150;
  const Costs& costs = analysis.target.costs;
  const double longest =
      pixel.longest_stage > long_code ? costs.longest_pixel_of_long_stages : costs.longest_pixel;
  return pixel.code <= std::max(longest, 1.25 * pixel.own_code) &&
         pixel.inlined.size() <= most_inlined_stages;
}

// Long code must earn its compile time and its registers.
double burden_of(const Totals& group, double longest) {
  return 1 + 0.08 * std::min(group.code / longest, 1.0) +
         std::max(0.0, group.words_loaded - comfortable_words) / 150;
}

void add_groups(const Analysis& analysis, std::span<const Placement> placements, StageId root,
                const Totals& pixel, std::vector<GroupCost>& groups) {
  const Costs& costs = analysis.target.costs;
  const double longest = longest_group(analysis, root, pixel);
  const std::optional<int> turned = turned_rows(analysis, root, pixel.inlined);
  const std::vector<Size> shapes =
      turned ? std::vector<Size>{{1, *turned}} : shapes_for(analysis, root, pixel);
  for (const Size shape : shapes) {
    const Totals group = Estimator(analysis, placements, !analysis.target.has_interior, false)
                             .run(root, shape, turned.has_value());
    const int pixels = shape.width * shape.height;
    if (pixels > 1 && shapes.size() > 1 &&
        (group.code > longest || group.registers > costs.most_registers))
      continue;
    // Wide groups are stored through shared memory, which large tables need as their cache.
    if (group.lookup_bytes > large_table_bytes && shape.width > widest_group_with_tables) continue;
    const bool may_branch =
        pixels == 1 ||
        (pixels <= most_pixels_with_branches &&
         (!group.branches_on_pixels || group.scattered_samples <= most_samples_with_branches)) ||
        (!group.branches_on_pixels &&
         pixels * analysis.buffers[root].pixel_bytes() <= most_bytes_with_branches);
    if (group.has_branches && !may_branch && shapes.size() > 1) continue;
    const double crowding = std::max(0.0, group.registers - costs.comfortable_registers) / 120;
    groups.push_back({shape, (burden_of(group, longest) + crowding) * group.operations / pixels,
                      pixel.operations, memory_slowdown(analysis, root, shape)});
  }
}

void add_sliding_windows(const Analysis& analysis, std::span<const Placement> placements,
                         StageId root, std::vector<GroupCost>& groups) {
  const Totals pixel = Estimator(analysis, placements, true, true).run(root, {1, 1});
  if (!pixel.can_slide || pixel.warm_up == 0 || !is_short_enough(analysis, pixel)) return;
  const double longest = longest_group(analysis, root, pixel);
  for (const int width : analysis.target.group_widths) {
    // Loads of less than a word cost a sliding window more than it saves.
    if (width * analysis.buffers[root].pixel_bytes() % 4 != 0) continue;
    const Totals step = Estimator(analysis, placements, false, true).run(root, {width, 1});
    if (step.code > longest || step.registers + step.words_loaded > most_sliding_registers) return;
    const double steps = 1 + (step.warm_up + 1.0) / typical_strip;
    groups.push_back({{width, 1},
                      sliding_burden * burden_of(step, longest) * step.operations * steps / width,
                      pixel.operations * 2,
                      memory_slowdown(analysis, root, {width, 1}) + sliding_memory_burden,
                      step.warm_up});
  }
}

}  // namespace

PhaseCost estimate_phase(const Analysis& analysis, std::span<const Placement> placements,
                         StageId root) {
  const Totals pixel = Estimator(analysis, placements, true, false).run(root, {1, 1});
  PhaseCost cost{pixel.inlined, pixel.footprints, {}, pixel.crosses_rows, pixel.looks_up_rows};
  if (is_short_enough(analysis, pixel)) add_groups(analysis, placements, root, pixel, cost.groups);
  if (analysis.target.slides && pixel.can_slide && placements[root] == Placement::memory) {
    add_sliding_windows(analysis, placements, root, cost.groups);
  }
  return cost;
}

}  // namespace gaso::lower
