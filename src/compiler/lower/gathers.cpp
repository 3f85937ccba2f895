#include "lower/gathers.hpp"

#include <algorithm>

namespace gaso::lower {
namespace {

using ir::Id;
using ir::Op;

constexpr int widest_gather = 8;

// Tables are small, and are often read at their very edges.
bool is_a_picture(const graph::Graph& graph, graph::StageId id) {
  constexpr int least_side = 16;
  const graph::Stage& stage = graph[id];
  if (stage.as<graph::Stage::Constant>() != nullptr) return false;
  if (stage.levels_of) return is_a_picture(graph, stage.levels_of->image);
  return stage.extent.varies() || std::min(stage.size.width, stage.size.height) >= least_side;
}

}  // namespace

std::pair<Id, int> split_offset(const ir::Function& code, Id id) {
  const ir::Node& sum = code[id];
  if (sum.op != Op::add || code[sum.args[1]].op != Op::constant ||
      std::abs(std::int64_t{code[sum.args[1]].immediate}) > 4096) {
    return {id, 0};
  }
  return {sum.args[0], code[sum.args[1]].immediate};
}

std::map<Id, Gather> find_gathers(const graph::Graph& graph, const ir::Function& body,
                                  const std::function<bool(Id)>& is_scattered) {
  std::map<std::array<Id, 3>, std::vector<Id>> windows;
  for (Id id = 0; id < body.size(); ++id) {
    const ir::Node& node = body[id];
    if (node.op != Op::load || node.border == ir::Border::inside || !is_scattered(id) ||
        !is_a_picture(graph, node.immediate)) {
      continue;
    }
    windows[{node.immediate, split_offset(body, node.args[0]).first,
             split_offset(body, node.args[1]).first}]
        .push_back(id);
  }
  std::map<Id, Gather> gathers;
  for (const auto& [key, loads] : windows) {
    for (int axis = 0; axis < 2; ++axis) {
      const auto offset_of = [&](Id id) { return split_offset(body, body[id].args[axis]).second; };
      const auto [first, last] = std::ranges::minmax(loads, {}, offset_of);
      for (const Id id : loads) {
        gathers[id].place[axis] = offset_of(id) - offset_of(first);
        gathers[id].span[axis] = offset_of(last) - offset_of(first) + 1;
      }
    }
  }
  std::erase_if(gathers, [](const auto& entry) {
    return std::ranges::max(entry.second.span) > widest_gather;
  });
  return gathers;
}

}  // namespace gaso::lower
