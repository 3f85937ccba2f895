#include "lower/channelwise.hpp"

#include <set>

#include "ir/ops.hpp"
#include "lower/coordinates.hpp"

namespace gaso::lower {
namespace {

using ir::Id;
using ir::Op;

class Comparison {
 public:
  Comparison(const graph::Graph& graph, const graph::Stage& stage)
      : graph_(graph), stage_(stage), body_(stage.body), carry_of_(body_.nodes.size()) {
    for (Id id = 0; id < body_.size(); ++id) {
      if (body_[id].op == Op::carry) carry_of_[body_[id].args[0]] = id;
    }
  }

  // Whether result `channel` is result 0 with every load moved to that channel.
  bool mirrors_first(int channel) const {
    std::set<std::pair<Id, Id>> seen;
    std::vector<std::pair<Id, Id>> pending{{body_.results[0], body_.results[channel]}};
    while (!pending.empty()) {
      const auto [first, other] = pending.back();
      pending.pop_back();
      if (!seen.insert({first, other}).second) continue;
      const ir::Node& a = body_[first];
      const ir::Node& b = body_[other];
      if (a.op != b.op || a.type != b.type || a.immediate != b.immediate || a.op == Op::x) {
        return false;
      }
      if (a.op == Op::load) {
        if (!loads_mirror(a, b, channel)) return false;
        continue;
      }
      if (a.op == Op::loop && (first != other || !is_counted(first))) return false;
      if (a.op == Op::carried) pending.emplace_back(carry_of_[first], carry_of_[other]);
      for (int index = 0; index < ir::operand_count(a.op); ++index) {
        pending.emplace_back(a.args[index], b.args[index]);
      }
    }
    return true;
  }

 private:
  bool is_counted(Id loop) const {
    return body_[body_[ir::parts_of(body_, loop).end].args[1]].op == Op::constant;
  }

  bool loads_mirror(const ir::Node& a, const ir::Node& b, int channel) const {
    const Coordinate column = coordinate_of(body_, a.args[0], 0);
    const Coordinate row = coordinate_of(body_, a.args[1], 1);
    return a.args == b.args && a.border == b.border && a.channel == 0 && b.channel == channel &&
           graph_[a.immediate].channels.size() == stage_.channels.size() && column.regular() &&
           column.scale == 1 && column.divisor == 1 && row.kind != Coordinate::Kind::unknown &&
           !row.scattered;
  }

  const graph::Graph& graph_;
  const graph::Stage& stage_;
  const ir::Function& body_;
  std::vector<Id> carry_of_;
};

}  // namespace

bool is_channelwise(const graph::Graph& graph, StageId id) {
  const graph::Stage& stage = graph[id];
  if (stage.kind != graph::Stage::Kind::computed) {
    return !stage.image || stage.image->layout().format.plane_count() == 1;
  }
  const Comparison comparison(graph, stage);
  for (const ir::Channel& channel : stage.channels) {
    if (!comparison.mirrors_first(channel.index)) return false;
  }
  return true;
}

}  // namespace gaso::lower
