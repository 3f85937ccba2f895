#include "lower/cpu/channelwise.hpp"

#include <algorithm>
#include <set>

#include "ir/ops.hpp"
#include "lower/coordinates.hpp"

namespace gaso::lower {
namespace {

using ir::Id;
using ir::Op;

class Comparison {
 public:
  Comparison(const graph::Stage& stage, int channels)
      : body_(stage.body), channels_(channels), carry_of_(body_.nodes.size()) {
    for (Id id = 0; id < body_.size(); ++id) {
      if (body_[id].op == Op::carry) carry_of_[body_[id].args[0]] = id;
    }
  }

  // Whether result `first_result + channel` is that one with every load moved on by `channel`.
  bool mirrors(int first_result, int channel) const {
    std::set<std::pair<Id, Id>> seen;
    std::vector<std::pair<Id, Id>> pending{
        {body_.results[first_result], body_.results[first_result + channel]}};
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
  bool is_counted(Id loop) const { return ir::ends_by_count(body_, ir::parts_of(body_, loop).end); }

  bool loads_mirror(const ir::Node& a, const ir::Node& b, int channel) const {
    const Coordinate column = coordinate_of(body_, a.args[0], 0);
    const Coordinate row = coordinate_of(body_, a.args[1], 1);
    return a.args == b.args && a.border == b.border && a.channel % channels_ == 0 &&
           b.channel == a.channel + channel && column.regular() && column.scale == 1 &&
           column.divisor == 1 && row.kind != Coordinate::Kind::unknown && !row.scattered;
  }

  const ir::Function& body_;
  int channels_;
  std::vector<Id> carry_of_;
};

}  // namespace

int pixel_channels(const graph::Graph& graph) {
  return graph.output().layout.format.channel_count();
}

bool is_channelwise(const graph::Graph& graph, StageId id) {
  const graph::Stage& stage = graph[id];
  const int channels = pixel_channels(graph);
  const int count = static_cast<int>(stage.channels.size());
  const bool is_output = std::ranges::any_of(
      graph.outputs(), [&](const graph::Port& port) { return port.picture.stage() == id; });
  const bool is_computed = stage.is_computed();
  const bool has_format = !is_computed || is_output || stage.stored_as;
  if (has_format ? count != channels : count % channels != 0) return false;
  if (!is_computed) return graph.source_of(id).first.format.plane_count() == 1;
  const Comparison comparison(stage, channels);
  for (int index = 0; index < count; ++index) {
    if (!comparison.mirrors(index - index % channels, index % channels)) return false;
  }
  return true;
}

}  // namespace gaso::lower
