#include "lower/cpu/channelwise.hpp"

#include <algorithm>
#include <set>
#include <utility>

#include "ir/ops.hpp"
#include "lower/coordinates.hpp"
#include "lower/cpu/turns.hpp"

namespace gaso::lower {
namespace {

using ir::Id;
using ir::Op;

class Comparison {
 public:
  Comparison(const ir::Function& body, int channels)
      : body_(body), channels_(channels), carry_of_(body_.nodes.size()) {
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

// Whether each channel of the stage is the same function of the same channel of nearby pixels.
bool treats_channels_alike(const Analysis& analysis, StageId id) {
  const graph::Graph& graph = analysis.graph;
  const graph::Stage& stage = graph[id];
  const int channels = pixel_channels(graph);
  const int count = static_cast<int>(stage.channels.size());
  std::optional<Format> format = stage.stored_as;
  if (const graph::Port* output = graph.output_with(id)) format = output->picture.layout.format;
  const bool is_choice = stage.as<graph::Stage::Choice>() != nullptr;
  if (!stage.inputs().empty() && !is_choice) return false;
  if (!stage.is_computed() && !is_choice) format = graph.source_of(id).first.format;
  if (format ? count != channels || format->plane_count() > 1 : count % channels != 0) return false;
  if (!stage.is_computed()) return true;
  const Comparison comparison(*analysis.summaries[id].body, channels);
  for (int index = 0; index < count; ++index) {
    if (!comparison.mirrors(index - index % channels, index % channels)) return false;
  }
  return true;
}

// Each lane then loads a run of whole pixels, for which planes would be no better.
bool shrinks_rows(const graph::Graph& graph, StageId reader, const Access& access) {
  const Coordinate& column = access.axes[0].coordinate;
  // The example's size must not decide for all others.
  const bool shrinks = column.varies() ? column.table == nullptr || !column.table->skips_none
                                       : graph[access.stage].size.width > graph[reader].size.width;
  return (column.kind == Coordinate::Kind::table || column.scale >= 4 * column.divisor) &&
         access.points_in_code >= 4 && shrinks;
}

// Whether the filter that the stage belongs to reads several pixels for one.
bool is_in_stencil(const Analysis& analysis, StageId id) {
  const graph::Graph& graph = analysis.graph;
  while (id > 0 && !graph[id - 1].ends_filter) --id;
  const auto reads_several = [](const Access& access) { return access.points > 1; };
  for (; id < graph.size(); ++id) {
    if (std::ranges::any_of(analysis.summaries[id].accesses, reads_several)) return true;
    if (graph[id].ends_filter) break;
  }
  return false;
}

// Each lane then loads whole pixels, from a place of its own.
bool gathers_pixels(const graph::Graph& graph, const Access& access) {
  return access.crosses_rows && graph[access.stage].ends_filter;
}

// Whether a channelwise stage is best left so, although `reader` is not.
bool stays_channelwise(const Analysis& analysis, StageId reader, const Access& access) {
  const graph::Graph& graph = analysis.graph;
  const graph::Stage& source = graph[access.stage];
  if (!source.is_computed() || source.stored_as || shrinks_rows(graph, reader, access)) return true;
  // A large window is joined with its readers by a rule.
  const bool ends_stencil =
      source.ends_filter && !source.window_part && is_in_stencil(analysis, access.stage);
  return pixel_channels(graph) > 1 && (gathers_pixels(graph, access) || ends_stencil);
}

// The reverse. A turn before a stencil has a kernel of its own, and moves whole pixels best.
bool serves_channelwise(const Analysis& analysis, StageId id, StageId reader) {
  const graph::Stage& stage = analysis.graph[id];
  const int channels = pixel_channels(analysis.graph);
  return channels > 1 && std::ssize(stage.channels) == channels && stage.ends_filter &&
         !stage.stored_as && analysis.graph.output_with(id) == nullptr && is_turn(analysis, id) &&
         is_in_stencil(analysis, reader);
}

}  // namespace

int pixel_channels(const graph::Graph& graph) {
  return graph.input().layout.format.channel_count();
}

std::vector<bool> find_channelwise(const Analysis& analysis) {
  const graph::Graph& graph = analysis.graph;
  std::vector<bool> found(graph.size());
  if (!analysis.target.has_vector_lanes) return found;
  for (StageId id = 0; id < graph.size(); ++id)
    found[id] = analysis.live[id] && treats_channels_alike(analysis, id);
  for (bool changed = true; std::exchange(changed, false);) {
    for (StageId id = 0; id < graph.size(); ++id) {
      if (!graph[id].is_computed()) continue;
      for (const Access& access : analysis.summaries[id].accesses) {
        if (found[id] == found[access.stage] ||
            (found[id] ? serves_channelwise(analysis, access.stage, id)
                       : stays_channelwise(analysis, id, access))) {
          continue;
        }
        found[id] = found[access.stage] = false;
        changed = true;
      }
    }
  }
  return found;
}

std::vector<int> interleaved_channels(const Analysis& analysis) {
  const graph::Graph& graph = analysis.graph;
  std::vector<int> counts(graph.size(), 1);
  if (!analysis.target.has_vector_lanes) return counts;
  for (StageId id = 0; id < graph.size(); ++id) {
    if (analysis.channelwise[id]) counts[id] = pixel_channels(graph);
    for (const Access& access : analysis.summaries[id].accesses) {
      if (!analysis.channelwise[access.stage] &&
          (analysis.channelwise[id] || gathers_pixels(graph, access)))
        counts[access.stage] = static_cast<int>(graph[access.stage].channels.size());
    }
  }
  return counts;
}

}  // namespace gaso::lower
