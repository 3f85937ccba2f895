#include "lower/cpu/halo_copies.hpp"

#include <algorithm>
#include <map>
#include <optional>

#include "ir/ops.hpp"

namespace gaso::lower {
namespace {

using ir::Border;
using ir::Op;

// A margin with fewer operations than this in a row is quicker to compute than to copy.
constexpr int least_margin_work = 300;
constexpr std::int64_t most_halo_copy_bytes = 1 << 20;

// Consumers first.
template <class T>
using ByStage = std::map<StageId, T, std::greater<>>;

bool is_inlined(const Phase& phase, StageId id) {
  return std::ranges::count(phase.inlined, id) > 0;
}

bool uses_x_only_to_load(const ir::Function& body) {
  const auto is_x = [&](ir::Id id) { return id != ir::none && body[id].op == Op::x; };
  return std::ranges::none_of(body.results, is_x) &&
         std::ranges::all_of(body.nodes, [&](const ir::Node& node) {
           if (node.op == Op::load) return is_x(node.args[0]) && !is_x(node.args[1]);
           return std::ranges::none_of(node.args, is_x);
         });
}

// Whether the stage, computed beyond the side from what its sources' border gives, has its own.
bool passes_border_on(const Analysis& analysis, StageId id, Border border) {
  const graph::Stage& stage = analysis.graph[id];
  return border != Border::zero && uses_x_only_to_load(stage.body) &&
         std::ranges::all_of(analysis.summaries[id].accesses, [&](const Access& access) {
           return analysis.graph[access.stage].extent.width == stage.extent.width;
         });
}

// The border that each stage is read under. Nothing unless each has one, and is read along its
// rows.
std::optional<ByStage<Border>> borders_of(const Analysis& analysis, StageId root,
                                          const Phase& phase) {
  ByStage<Border> borders{{root, Border::inside}};
  for (const auto& [id, border] : borders) {
    if (id != root && !is_inlined(phase, id)) continue;
    if (border != Border::inside && !passes_border_on(analysis, id, border)) return {};
    for (const Access& access : analysis.summaries[id].accesses) {
      const Coordinate& column = access.axes[0].coordinate;
      if (!column.regular() || column.scale != 1 || column.divisor != 1) return {};
      const Border more = access.axes[0].leaves ? access.border : border;
      Border& known = borders.try_emplace(access.stage, more).first->second;
      if (known == Border::inside) known = more;
      if (more != Border::inside && more != known) return {};
    }
  }
  return borders;
}

// The group's code trusts the bounds of what it reads.
bool may_hold_zero(const graph::Stage& stage) {
  return std::ranges::all_of(stage.channels, [](const ir::Channel& channel) {
    return channel.bounds.low <= 0 && channel.bounds.high >= 0;
  });
}

std::vector<HaloCopy> halo_copies_for(const Analysis& analysis, const Kernel& kernel,
                                      const Phase& phase) {
  // A miss is computed again by code that reads the image itself, and not a copy of its side.
  if (phase.group.may_miss) return {};
  const Buffer& result = kernel.buffers[phase.buffer];
  const int margin = result.size.width - phase.interior.size();
  const bool loops = std::ranges::count(phase.pixel.code.nodes, Op::loop, &ir::Node::op) > 0;
  const bool may_widen = std::ranges::any_of(
      phase.limits, [](const InteriorLimit& limit) { return limit.coordinate.varies(); });
  const bool is_costly =
      margin > 0 && (loops || std::int64_t{margin} * phase.pixel.code.size() >= least_margin_work);
  if (phase.shape.width != 1 || (!is_costly && !may_widen)) return {};
  const std::optional<ByStage<Border>> borders = borders_of(analysis, result.stage, phase);
  if (!borders) return {};
  std::vector<HaloCopy> halo_copies;
  for (int index = 0; index < std::ssize(kernel.buffers); ++index) {
    const auto found = borders->find(kernel.buffers[index].stage);
    if (found == borders->end() || found->second == Border::inside) continue;
    if (found->second == Border::zero && !may_hold_zero(analysis.graph[found->first])) return {};
    halo_copies.push_back({index, found->second});
  }
  return halo_copies;
}

}  // namespace

void find_halo_copies(const Analysis& analysis, Kernel& kernel) {
  for (Phase& phase : kernel.phases) phase.halo_copies = halo_copies_for(analysis, kernel, phase);
}

void drop_large_halo_copies(Kernel& kernel) {
  const auto is_large = [&](const HaloCopy& halo) {
    const Buffer& buffer = kernel.buffers[halo.buffer];
    const std::int64_t rows = std::ranges::max(halo.rows, {}, &Span::size).size();
    return rows * (halo.right - halo.left) * buffer.pixel_bytes() * buffer.plane_count() >
           most_halo_copy_bytes;
  };
  for (Phase& phase : kernel.phases) {
    if (std::ranges::any_of(phase.halo_copies, is_large)) phase.halo_copies.clear();
  }
}

}  // namespace gaso::lower
