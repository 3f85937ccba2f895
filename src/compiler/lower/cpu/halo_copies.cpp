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

// The columns of a stage that a pixel needs, from its own, and the border that they come under.
struct Need {
  Reach columns;
  Border border = Border::inside;
};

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

// Nothing unless each buffer is read along its rows, under one border.
std::optional<ByStage<Need>> needs_of(const Analysis& analysis, StageId root, const Phase& phase) {
  ByStage<Need> needs{{root, {}}};
  for (const auto& [id, need] : needs) {
    if (id != root && !is_inlined(phase, id)) continue;
    if (need.border != Border::inside && !passes_border_on(analysis, id, need.border)) return {};
    for (const Access& access : analysis.summaries[id].accesses) {
      const Coordinate& column = access.axes[0].coordinate;
      if (!column.regular() || column.scale != 1 || column.divisor != 1 || column.varies())
        return {};
      const Need more{
          {need.columns.low + column.offset.low, need.columns.high + column.offset.high},
          access.axes[0].leaves ? access.border : need.border};
      Need& known = needs.try_emplace(access.stage, more).first->second;
      if (known.border == Border::inside) known.border = more.border;
      if (more.border != Border::inside && more.border != known.border) return {};
      known.columns = {std::min(known.columns.low, more.columns.low),
                       std::max(known.columns.high, more.columns.high)};
    }
  }
  return needs;
}

// The group's code trusts the bounds of what it reads.
bool may_hold_zero(const graph::Stage& stage) {
  return std::ranges::all_of(stage.channels, [](const ir::Channel& channel) {
    return channel.bounds.low <= 0 && channel.bounds.high >= 0;
  });
}

std::vector<HaloCopy> halo_copies_for(const Analysis& analysis, const Kernel& kernel,
                                      const Phase& phase) {
  const Buffer& result = kernel.buffers[phase.buffer];
  const int margin = result.size.width - phase.interior.size();
  const bool loops = std::ranges::count(phase.pixel.code.nodes, Op::loop, &ir::Node::op) > 0;
  if (phase.shape.width != 1 || margin == 0 ||
      (!loops && std::int64_t{margin} * phase.pixel.code.size() < least_margin_work)) {
    return {};
  }
  const std::optional<ByStage<Need>> needs = needs_of(analysis, result.stage, phase);
  if (!needs) return {};
  std::vector<HaloCopy> halo_copies;
  for (int index = 0; index < std::ssize(kernel.buffers); ++index) {
    const auto need = needs->find(kernel.buffers[index].stage);
    if (need == needs->end() || need->second.border == Border::inside) continue;
    const auto [columns, border] = need->second;
    if (border == Border::zero && !may_hold_zero(analysis.graph[need->first])) return {};
    halo_copies.push_back(
        {index, border, static_cast<int>(columns.low), static_cast<int>(columns.high), {}});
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
