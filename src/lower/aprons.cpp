#include "lower/aprons.hpp"

#include <algorithm>
#include <map>
#include <optional>

#include "ir/ops.hpp"

namespace gaso::lower {
namespace {

using ir::Border;
using ir::Op;

// A rim with fewer operations than this in a row is quicker to compute than to copy.
constexpr int least_rim_work = 300;
constexpr std::int64_t most_apron_bytes = 1 << 20;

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
           return analysis.graph[access.stage].size.width == stage.size.width;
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
      if (!column.regular() || column.scale != 1 || column.divisor != 1) return {};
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

ByStage<Span> rows_read(const Analysis& analysis, StageId root, const Phase& phase, Span rows) {
  ByStage<Span> spans{{root, rows}};
  for (const auto& [id, span] : spans) {
    if (id != root && !is_inlined(phase, id)) continue;
    for (const Access& access : analysis.summaries[id].accesses) {
      const Coordinate& row = access.axes[1].coordinate;
      const int height = analysis.graph[access.stage].size.height;
      const Span read = row.kind == Coordinate::Kind::unknown
                            ? Span{0, height}
                            : after_border(row.reach(span), access.border, height);
      Span& known = spans.try_emplace(access.stage, read).first->second;
      known = {std::min(known.begin, read.begin), std::max(known.end, read.end)};
    }
  }
  return spans;
}

// The group's code trusts the bounds of what it reads.
bool may_hold_zero(const graph::Stage& stage) {
  return std::ranges::all_of(stage.channels, [](const ir::Channel& channel) {
    return channel.bounds.low <= 0 && channel.bounds.high >= 0;
  });
}

std::vector<Apron> aprons_for(const Analysis& analysis, const Kernel& kernel, const Phase& phase) {
  const Buffer& result = kernel.buffers[phase.buffer];
  const int rim = result.size.width - phase.interior.size();
  const bool loops = std::ranges::count(phase.pixel.code.nodes, Op::loop, &ir::Node::op) > 0;
  if (phase.shape.width != 1 || rim == 0 || std::ranges::any_of(kernel.buffers, &Buffer::varies) ||
      (!loops && std::int64_t{rim} * phase.pixel.code.size() < least_rim_work)) {
    return {};
  }
  const std::optional<ByStage<Need>> needs = needs_of(analysis, result.stage, phase);
  if (!needs) return {};
  std::vector<Apron> aprons;
  for (int index = 0; index < std::ssize(kernel.buffers); ++index) {
    const auto need = needs->find(kernel.buffers[index].stage);
    if (need == needs->end() || need->second.border == Border::inside) continue;
    const auto [columns, border] = need->second;
    if (border == Border::zero && !may_hold_zero(analysis.graph[need->first])) return {};
    aprons.push_back(
        {index, border, static_cast<int>(columns.low), static_cast<int>(columns.high), {}});
  }
  for (int block = 0; block < kernel.grid.height; ++block) {
    const int top = block * kernel.block.height;
    const Span rows = result.home == Buffer::Home::tile
                          ? phase.rows[block]
                          : Span{top, std::min(top + kernel.block.height, result.size.height)};
    const ByStage<Span> read = rows_read(analysis, result.stage, phase, rows);
    for (Apron& apron : aprons) {
      const Buffer& buffer = kernel.buffers[apron.buffer];
      apron.rows.push_back(read.at(buffer.stage));
      const std::int64_t row_bytes =
          std::int64_t{apron.right - apron.left} * buffer.pixel_bytes() * buffer.plane_count();
      if (apron.rows.back().size() * row_bytes > most_apron_bytes) return {};
    }
  }
  return aprons;
}

}  // namespace

void find_aprons(const Analysis& analysis, Kernel& kernel) {
  for (Phase& phase : kernel.phases) phase.aprons = aprons_for(analysis, kernel, phase);
}

}  // namespace gaso::lower
