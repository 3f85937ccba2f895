#include "lower/whole_rows.hpp"

#include <algorithm>
#include <set>

#include "base/arithmetic.hpp"
#include "base/error.hpp"
#include "base/lists.hpp"

namespace gaso::lower {
namespace {

// Few enough for the rows of a photograph to stay in a core's first-level cache.
constexpr int tile_rows = 4;

bool deserves_a_tile(const Analysis& analysis, StageId id) {
  const auto& size = analysis.graph[id].varying_size;
  const auto blends = [](const Access& access) { return access.points > 1; };
  return analysis.target.has_vector_lanes && size && (*size)[1].is_constant() &&
         std::ranges::any_of(analysis.summaries[id].accesses, blends);
}

bool keeps_rows(const Access& access) {
  const Coordinate& row = access.axes[1].coordinate;
  return row.regular() && std::abs(row.scale) == 1 && row.divisor == 1 && row.offset.single() &&
         !access.axes[1].leaves;
}

// Those of `inlined` that `root` reaches without passing a row tile, consumers first.
std::vector<StageId> reached_from(const Analysis& analysis, StageId root,
                                  const std::vector<StageId>& inlined) {
  std::set<StageId, std::greater<>> reached{root};
  for (const StageId id : reached) {
    for (const Access& access : analysis.summaries[id].accesses) {
      const bool is_inlined = std::ranges::count(inlined, access.stage) > 0;
      if (is_inlined && !deserves_a_tile(analysis, access.stage)) reached.insert(access.stage);
    }
  }
  return {std::next(reached.begin()), reached.end()};
}

}  // namespace

std::vector<StageId> pinned_by_whole_rows(const Analysis& analysis) {
  std::vector<StageId> pinned;
  std::vector<bool> read_from_other_rows(analysis.graph.size());
  for (StageId id = analysis.graph.size() - 1; id >= 0; --id) {
    for (const Access& access : analysis.summaries[id].accesses) {
      if (!read_from_other_rows[id] && keeps_rows(access)) continue;
      read_from_other_rows[access.stage] = true;
      if (deserves_a_tile(analysis, access.stage)) pinned.push_back(id);
    }
  }
  return pinned;
}

std::vector<StageId> tails_of_varying_work(const Analysis& analysis) {
  const graph::Graph& graph = analysis.graph;
  std::vector<int> readers(graph.size());
  std::vector<bool> in_tail(graph.size());
  std::vector<StageId> next(graph.size());
  std::vector<StageId> tails;
  for (StageId id = graph.size() - 1; id >= 0; --id) {
    const bool is_output = analysis.buffers[id].home == Buffer::Home::output;
    in_tail[id] = is_output || (in_tail[id] && readers[id] == 1 && analysis.can_fuse(id));
    for (const Access& access : analysis.summaries[id].accesses) {
      const Size read = graph[access.stage].size;
      ++readers[access.stage];
      next[access.stage] = id;
      in_tail[access.stage] = in_tail[id] && access.points == 1 && read == graph[id].size;
      if (!in_tail[id] || !graph[access.stage].varying_size) continue;
      for (StageId on = id; analysis.can_fuse(on); on = next[on]) tails.push_back(on);
    }
  }
  return tails;
}

void reject_long_varying_work(const Analysis& analysis) {
  if (std::ranges::none_of(analysis.buffers, &Buffer::varies)) return;
  fail<UsageError>(
      "the filters on the image whose size varies are too long to repeat for each sample that is "
      "read from it; put them after the step that brings it to one size");
}

void add_row_tiles(const Analysis& analysis, KernelSchedule& kernel) {
  std::vector<PhaseSchedule> tiles;
  for (PhaseSchedule& phase : kernel.phases) {
    bool reads_one = false;
    for (const StageId id : phase.inlined) {
      if (!deserves_a_tile(analysis, id)) continue;
      reads_one = true;
      if (std::ranges::count(tiles, id, &PhaseSchedule::stage) > 0) continue;
      tiles.push_back({id, reached_from(analysis, id, phase.inlined), {1, 1}});
    }
    if (reads_one)
      phase = {phase.stage, reached_from(analysis, phase.stage, phase.inlined), {1, 1}};
  }
  if (tiles.empty()) return;
  // Blocks side by side would each compute the same rows.
  const PhaseSchedule& last = kernel.phases.back();
  kernel.block = {
      round_up(analysis.graph[last.stage].size.width, last.shape.width),
      kernel.phases.size() == 1 ? round_up(tile_rows, last.shape.height) : kernel.block.height};
  kernel.phases.insert(kernel.phases.end(), tiles.begin(), tiles.end());
  std::ranges::sort(kernel.phases, {}, &PhaseSchedule::stage);
}

void pass_row_widths(const Analysis& analysis, Kernel& kernel) {
  for (Phase& phase : kernel.phases) {
    Buffer& tile = kernel.buffers[phase.buffer];
    if (!tile.varies) continue;
    // With no margin at the typical width, there is none at any.
    if (phase.interior.size() == tile.size.width) phase.interior.end = graph::max_varying_extent;
    const graph::Number& width = (*analysis.graph[tile.stage].varying_size)[0];
    const ir::Uniform uniform{ir::Type::i32, width.variable, width.component, width.components,
                              static_cast<std::uint32_t>(width.constant)};
    tile.width_uniform = find_or_add(kernel.uniforms, uniform);
  }
}

}  // namespace gaso::lower
