#include "lower/summary.hpp"

#include <algorithm>
#include <map>
#include <set>

#include "base/error.hpp"
#include "graph/timeline.hpp"
#include "graph/variables.hpp"
#include "ir/ops.hpp"
#include "lower/buffers.hpp"
#include "lower/cpu/channelwise.hpp"
#include "lower/curves.hpp"

namespace gaso::lower {
namespace {

using ir::Id;
using ir::Op;

// How often each node takes a new value for one pixel.
std::vector<double> repetitions(const ir::Function& body) {
  constexpr double guessed_iterations = 16;
  std::vector<double> counts(body.nodes.size(), 1);
  std::vector<double> open{1};
  for (Id id = 0; id < body.size(); ++id) {
    const ir::Node& node = body[id];
    if (node.op == Op::loop) {
      const int iterations = ir::most_iterations(body, id);
      open.push_back(open.back() * (iterations > 0 ? iterations : guessed_iterations));
      counts[id] = open.back();
    } else if (node.op == Op::carry) {
      counts[id] = open[open.size() - 2];
    } else if (node.op == Op::end_loop) {
      open.pop_back();
    } else {
      for (const Id arg : node.args) {
        if (arg != ir::none) counts[id] = std::max(counts[id], counts[arg]);
      }
    }
  }
  return counts;
}

double weight_of(Op op) {
  if (op == Op::div || op == Op::sqrt) return 8;
  if (op == Op::div_signed || op == Op::div_unsigned) return 20;
  if (ir::names_a_table(op) || op == Op::estimate) return 3;
  if (op == Op::permute) return 0;  // It is counted with the loads.
  if (op == Op::dot_pair) return 1.3;
  if (op == Op::min || op == Op::max) return 1.5;
  return ir::info_of(op).pure || op == Op::end_loop ? 1 : 0;
}

// All but regular coordinates, which fold into addresses and cost next to nothing.
std::vector<bool> computed_nodes(const ir::Function& body, const Summary& summary) {
  std::vector<bool> computed(body.nodes.size());
  for (const Id result : body.results) computed[result] = true;
  for (Id id = body.size() - 1; id >= 0; --id) {
    const ir::Node& node = body[id];
    if (!computed[id] && !ir::is_loop_part(node.op)) continue;
    // The interior has only its first choice.
    computed[id] = node.op != Op::select || node.immediate != ir::within_sides;
    if (!computed[id]) {
      computed[node.args[1]] = true;
      continue;
    }
    for (int index = 0; index < ir::operand_count(node.op); ++index) {
      if (node.op != Op::load || !summary.access(node).axes[index].coordinate.regular()) {
        computed[node.args[index]] = true;
      }
    }
  }
  return computed;
}

bool needs_real_rows(const ir::Function& body, const Summary& summary,
                     const std::vector<bool>& computed) {
  const auto strays = [](const Access& access) { return !access.axes[0].coordinate.regular(); };
  const bool indexes = std::ranges::count(body.nodes, Op::table, &ir::Node::op) > 0 ||
                       std::ranges::any_of(summary.accesses, strays);
  for (Id id = 0; id < body.size(); ++id) {
    if (body[id].op == Op::y && computed[id] && indexes) return true;
    if (body[id].op == Op::end_loop && !ir::ends_by_count(body, id)) return true;
  }
  return false;
}

// For each node, which of these it depends on.
enum Source : std::uint8_t { on_x = 1, on_y = 2, on_loads = 4, on_loops = 8 };

std::vector<int> dependences_of(const ir::Function& body) {
  std::vector<int> sources(body.nodes.size());
  for (Id id = 0; id < body.size(); ++id) {
    const Op op = body[id].op;
    sources[id] = op == Op::x            ? on_x
                  : op == Op::y          ? on_y
                  : op == Op::load       ? on_loads
                  : ir::is_loop_part(op) ? on_loops
                                         : 0;
    for (const Id arg : body[id].args) {
      if (arg != ir::none) sources[id] |= sources[arg];
    }
  }
  return sources;
}

// The sums and multiples of u8 samples, which a GPU does several at a time.
std::vector<bool> sums_of_bytes(const ir::Function& body) {
  std::vector<bool> sums(body.nodes.size());
  for (Id id = 0; id < body.size(); ++id) {
    const ir::Node& node = body[id];
    const auto is_term = [&](Id arg) { return sums[arg] || body[arg].op == Op::constant; };
    sums[id] =
        node.type == ir::Type::i32 &&
        (node.op == Op::load ? body.bounds[id].within(0, 255)
                             : (node.op == Op::add || node.op == Op::sub || node.op == Op::mul) &&
                                   is_term(node.args[0]) && is_term(node.args[1]));
  }
  return sums;
}

void count_work(const graph::Stage& stage, bool on_gpu, const std::vector<bool>& computed,
                const std::vector<double>& counts, Summary& summary) {
  const ir::Function& body = *summary.body;
  const std::vector<int> sources = dependences_of(body);
  const std::vector<bool> byte_sums = sums_of_bytes(body);
  const bool gives_floats = stage.channels[0].type == ir::Type::f32;
  for (Id id = 0; id < body.size(); ++id) {
    constexpr double scattered_lookup = 8;
    const bool looks_up = body[id].op == Op::table && (sources[id] & on_loads) != 0 &&
                          body[body[id].args[0]].op == Op::load;
    const double weight = !computed[id] ? 0 : looks_up ? scattered_lookup : weight_of(body[id].op);
    if (weight == 0) continue;
    if (body[id].op == Op::table && (sources[id] & on_loads) != 0)
      summary.lookup_bytes =
          std::max(summary.lookup_bytes, 4.0 * body.tables[body[id].immediate]->bits.size());
    const int source = summary.shares_loops ? sources[id] & ~on_loops : sources[id];
    if (on_gpu && source <= on_y) {
      summary.shared_work[source == on_x ? 0 : 1] += counts[id] * weight / 2;
      summary.code += 0.25;
      continue;
    }
    const double share = on_gpu && gives_floats && byte_sums[id] ? 0.4 : 1;
    summary.work += share * weight * counts[id];
    summary.code += share;
  }
}

bool can_slide(const Summary& summary) {
  const ir::Function& body = *summary.body;
  const std::vector<int> sources = dependences_of(body);
  for (const ir::Node& node : body.nodes) {
    const auto from_loads = [&](Id arg) {
      return arg != ir::none && (sources[arg] & on_loads) != 0;
    };
    const bool looks_up = node.op == Op::load || ir::names_a_table(node.op);
    if (node.op == Op::loop || (looks_up && std::ranges::any_of(node.args, from_loads)))
      return false;
  }
  return std::ranges::all_of(summary.accesses, [](const Access& access) {
    const Coordinate& row = access.axes[1].coordinate;
    return row.regular() && row.scale == 1 && row.divisor == 1 && !row.varies();
  });
}

// A value is made in the step of its lowest load, and is kept until that of its last user. The
// loads down a column are one value.
int kept_values(const ir::Function& body) {
  constexpr int any_step = INT32_MIN;
  std::vector<int> steps(body.size(), any_step);
  std::map<std::array<int, 3>, int> waits;
  for (Id id = 0; id < body.size(); ++id) {
    const ir::Node& node = body[id];
    if (node.op == Op::load) {
      steps[id] = static_cast<int>(coordinate_of(body, node.args[1], 1).offset.low);
      continue;
    }
    for (const Id arg : node.args)
      steps[id] = std::max(steps[id], arg == ir::none ? any_step : steps[arg]);
    for (const Id arg : node.args) {
      if (arg == ir::none || steps[arg] == any_step) continue;
      const ir::Node& used = body[arg];
      int& wait =
          waits[used.op == Op::load ? std::array{used.args[0], used.immediate, int{used.channel}}
                                    : std::array{arg, ir::none, 0}];
      wait = std::max(wait, steps[id] - steps[arg]);
    }
  }
  int kept = 0;
  for (const auto& [value, wait] : waits) kept += wait;
  return kept;
}

Access describe_loads(const graph::Graph& graph, const graph::Stage& stage,
                      const ir::Function& body, const std::vector<Id>& loads,
                      const std::vector<double>& counts) {
  const ir::Node& first = body[loads.front()];
  Access access{.stage = first.immediate, .border = first.border};
  std::map<std::array<Id, 3>, double> points;
  std::set<int> channels;
  for (const Id load : loads) {
    points[body[load].args] = counts[load];
    channels.insert(body[load].channel);
  }
  for (const auto& [args, count] : points) access.points += count;
  access.points_in_code = static_cast<int>(points.size());
  access.channels = static_cast<int>(channels.size());

  for (int index = 0; index < 2; ++index) {
    Access::Axis& axis = access.axes[index];
    std::map<Id, double> taps;
    for (const auto& [args, count] : points) taps[args[index]] = counts[args[index]];
    for (const auto& [id, count] : taps) {
      const Coordinate coordinate = coordinate_of(body, id, index);
      axis.coordinate = axis.taps == 0 ? coordinate : merged(axis.coordinate, coordinate);
      axis.taps += count;
    }
    axis.leaves = access.border != ir::Border::inside;
    if (!axis.leaves || axis.coordinate.kind == Coordinate::Kind::unknown) continue;
    const graph::Number& length = graph[access.stage].extent[index];
    if (!length.is_constant() || !stage.extent[index].is_constant() || axis.coordinate.varies()) {
      const Coordinate& at = axis.coordinate;
      axis.leaves =
          !at.fixed() || at.scale != 1 || at.offset.low != 0 || length != stage.extent[index];
      continue;
    }
    const int extent = length.whole();
    const Reach reach = axis.coordinate.reach({0, stage.size[index]});
    // What stays inside only at this size must not change the code.
    const bool follows_size = axis.coordinate.table != nullptr || !axis.coordinate.compiled_in;
    axis.leaves = !reach.inside(extent) || (graph.is_pinned() && follows_size);
    axis.far = reach.low <= -extent || reach.high > std::int64_t{2} * (extent - 1);
  }
  return access;
}

void find_branches_and_gathers(const graph::Graph& graph, StageId stage,
                               const std::vector<double>& counts, Summary& summary) {
  constexpr double weight_of_a_load = 3;
  const ir::Function& body = *summary.body;
  std::vector<double> costs = counts;
  for (Id id = 0; id < body.size(); ++id)
    costs[id] *= body[id].op == Op::load ? weight_of_a_load : weight_of(body[id].op);
  summary.branch_marks = branch_marks(body, costs, stage);
  std::set<int> families(summary.branch_marks.begin(), summary.branch_marks.end());
  families.erase(0);
  summary.has_branches = !families.empty();
  summary.can_slide = summary.can_slide && !summary.has_branches;
  const std::vector<int> sources = dependences_of(body);
  for (Id id = 0; id < body.size(); ++id) {
    summary.branches_on_pixels |=
        summary.branch_marks[id] != 0 && (sources[body[id].args[0]] & on_loads) != 0;
  }
  // On a side that is not taken, coordinates may be anything, and would always miss.
  if (families.size() > 1 || std::ranges::count(body.nodes, Op::loop, &ir::Node::op) > 0) return;
  summary.gathers = find_gathers(graph, body, [&](Id load) {
    const int column = sources[body[load].args[0]];
    const int row = sources[body[load].args[1]];
    return (column & ~on_x) != 0 || (row & ~on_y) != 0;
  });
}

const ir::Function& body_for(const graph::Stage& stage, const Target& target) {
  if (stage.shader_body && !target.runs_networks) return *stage.shader_body;
  const bool takes_gpu_body = !stage.gpu_body.results.empty() &&
                              (target.runs_cuda || (target.has_dot_pairs && stage.sums_bytes));
  return takes_gpu_body ? stage.gpu_body : stage.body;
}

Summary summarise(const graph::Graph& graph, StageId own, const ir::Function& body,
                  const Target& target) {
  const graph::Stage& stage = graph[own];
  if (!stage.inputs().empty()) {
    Summary opaque{&body};
    for (const StageId input : stage.inputs()) opaque.accesses.push_back({.stage = input});
    if (const std::optional<int> side = stage.task() ? stage.task()->window() : std::nullopt) {
      for (Access::Axis& axis : opaque.accesses[0].axes)
        axis.coordinate = {.kind = Coordinate::Kind::affine, .scale = 1, .offset = {0, *side - 1}};
    }
    return opaque;
  }
  const std::vector<double> counts = repetitions(body);
  std::map<std::pair<StageId, ir::Border>, std::vector<Id>> loads;
  for (Id id = 0; id < body.size(); ++id) {
    const ir::Node& node = body[id];
    if (node.op == Op::load) loads[{node.immediate, node.border}].push_back(id);
  }
  Summary summary{&body};
  const std::vector<int> sources = dependences_of(body);
  for (const auto& [source, ids] : loads) {
    Access& access = summary.accesses.emplace_back(describe_loads(graph, stage, body, ids, counts));
    const Coordinate& row = access.axes[1].coordinate;
    access.crosses_rows =
        (row.kind == Coordinate::Kind::unknown || row.scattered) &&
        std::ranges::any_of(ids, [&](Id id) { return (sources[body[id].args[1]] & ~on_y) != 0; });
    if (row.kind == Coordinate::Kind::table) summary.row_block = static_cast<int>(row.divisor);
  }
  const std::vector<bool> computed = computed_nodes(body, summary);
  bool ends_early = false;
  for (Id id = 0; id < body.size(); ++id) {
    ends_early = ends_early || (body[id].op == Op::end_loop && !ir::ends_by_count(body, id));
  }
  // On the CPU, a row's pixels are lanes already, so only a column's have loads to share.
  const auto reads_a_column = [&](const Access& access) {
    return access.axes[0].taps == 1 &&
           (access.axes[1].coordinate.regular() || summary.row_block > 1);
  };
  const bool gains =
      target.has_wide_accesses || std::ranges::all_of(summary.accesses, reads_a_column);
  summary.shares_loops =
      gains && std::ranges::count(body.nodes, Op::loop, &ir::Node::op) > 0 && !ends_early;
  summary.loops_over_weights =
      target.has_wide_accesses && summary.shares_loops && loops_over_weights(body);
  count_work(stage, target.has_wide_accesses, computed, counts, summary);
  summary.needs_lockstep = target.has_wide_accesses && !ends_early &&
                           std::ranges::any_of(summary.accesses, [&](const Access& access) {
                             constexpr int most_kept = 100;
                             return graph[access.stage].channels[0].type == ir::Type::f32 &&
                                    access.axes[0].taps > 3 &&
                                    access.points_in_code * access.channels > most_kept;
                           });
  summary.can_slide = can_slide(summary);
  find_branches_and_gathers(graph, own, counts, summary);
  if (summary.can_slide && target.slides) summary.kept_values = kept_values(body);
  summary.needs_real_rows = needs_real_rows(body, summary, computed);
  return summary;
}

}  // namespace

bool loops_over_weights(const ir::Function& code) {
  constexpr int fewest_weights = 32;
  int weights = INT32_MIN;  // It is far below 0 unless a loop is open and has read no pixel.
  for (const ir::Node& node : code.nodes) {
    if (node.op == Op::end_loop && weights >= fewest_weights) return true;
    if (node.op == Op::loop) weights = 0;
    if (node.op == Op::load || node.op == Op::read || node.op == Op::end_loop) weights = INT32_MIN;
    if (node.op != Op::table) continue;
    const ir::Node& row = code[split_offset(code, node.args[0]).first];
    weights += row.op == Op::mul && code[row.args[0]].op == Op::loop ? 1 : 0;
  }
  return false;
}

const Access& Summary::access(const ir::Node& load) const {
  for (const Access& candidate : accesses) {
    if (candidate.stage == load.immediate && candidate.border == load.border) return candidate;
  }
  broken_invariant("a load has no summary");
}

bool Summary::is_cheap_point(std::size_t channels) const {
  return work <= 8.0 * channels &&
         std::ranges::all_of(accesses, [](const Access& access) { return access.points == 1; });
}

Analysis::Analysis(const graph::Graph& source, const Target& device, bool fuse)
    : graph(source),
      target(device),
      composed(fuse ? compose_curves(source) : decltype(composed){}),
      summaries(source.size()),
      live(source.size()),
      pinned(source.size()) {
  for (const graph::Port& output : graph.outputs()) {
    for (const StageId id : output.picture.stages) live[id] = true;
  }
  for (StageId id = graph.size() - 1; id >= 0; --id) {
    if (!live[id]) continue;
    summaries[id] = summarise(
        graph, id, composed.contains(id) ? composed.at(id) : body_for(graph[id], target), target);
    for (const Access& access : summaries[id].accesses) live[access.stage] = true;
    if (graph[id].window_part) {
      pinned[id] = true;
      for (const Access& access : summaries[id].accesses) pinned[access.stage] = true;
    }
    stencils += std::ranges::any_of(summaries[id].accesses,
                                    [](const Access& access) { return access.points > 1; })
                    ? 1
                    : 0;
  }
  runs_frame_by_frame = graph::has_history(graph::signature_of(graph));
  channelwise = find_channelwise(*this);
  const std::vector<int> interleaved = interleaved_channels(*this);
  for (StageId id = 0; id < graph.size(); ++id) {
    buffers.push_back(buffer_for(graph, id, target, interleaved[id]));
    dependences->extents.push_back(graph[id].extent);
    dependences->accesses.push_back(summaries[id].accesses);
    if (live[id])
      std::ranges::copy(summaries[id].body->tables, std::back_inserter(dependences->tables));
  }
}

}  // namespace gaso::lower
