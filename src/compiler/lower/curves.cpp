#include "lower/curves.hpp"

#include <algorithm>

#include "ir/ops.hpp"
#include "ir/rewrite.hpp"
#include "opt/passes.hpp"

namespace gaso::lower {
namespace {

using ir::Op;

constexpr int longest_curve = 1000;  // In nodes, for all channels.

bool is_byte(const ir::Function& code, ir::Id id) {
  return code[id].type == ir::Type::i32 && code.bounds[id].low >= 0 && code.bounds[id].high <= 255;
}

// Whether it is a fixed function of the same pixel in earlier stages.
bool maps_each_pixel(const graph::Stage& stage) {
  const ir::Function& body = stage.body;
  const auto is_plain = [&](const ir::Node& node) {
    if (node.op == Op::table) return body.tables[node.immediate]->slot < 0;
    if (node.op != Op::load) return node.op != Op::uniform && !ir::is_loop_part(node.op);
    return body[node.args[0]].op == Op::x && body[node.args[1]].op == Op::y &&
           node.border == ir::Border::inside;
  };
  return stage.as<graph::Stage::PerPixel>() != nullptr && stage.gpu_body.results.empty() &&
         !stage.shader_body && !stage.window_part && body.size() <= longest_curve &&
         std::ranges::all_of(body.nodes, is_plain);
}

// Whether it loads only bytes, and no value depends on two of them or on the pixel's place.
bool is_curve(const ir::Function& code) {
  std::vector<ir::Id> load_of(code.size(), ir::none);
  for (ir::Id id = 0; id < code.size(); ++id) {
    if (code[id].op == Op::load) {
      if (!is_byte(code, id)) return false;
      load_of[id] = id;
      continue;
    }
    for (const ir::Id arg : code[id].args) {
      if (arg == ir::none || code[arg].op == Op::constant) continue;
      if (load_of[arg] == ir::none || (load_of[id] != ir::none && load_of[id] != load_of[arg]))
        return false;
      load_of[id] = load_of[arg];
    }
  }
  return code.size() <= longest_curve;
}

// With the code of each stage that has some in `curves`, in place of loads from it.
ir::Function with_curves_inlined(const ir::Function& body,
                                 const std::map<graph::StageId, ir::Function>& curves) {
  ir::Builder builder;
  const auto copy = [](ir::Id, const ir::Node&) { return std::optional<ir::Value>(); };
  const auto inlined = [&](ir::Id, const ir::Node& node) -> std::optional<ir::Value> {
    if (node.op != Op::load || !curves.contains(node.immediate)) return {};
    return ir::replay(curves.at(node.immediate), builder, copy)[node.channel];
  };
  return builder.finish(ir::replay(body, builder, inlined));
}

}  // namespace

std::map<graph::StageId, ir::Function> compose_curves(const graph::Graph& graph) {
  std::map<graph::StageId, ir::Function> curves;  // Each from the start of its run.
  std::map<graph::StageId, ir::Function> bodies;
  for (graph::StageId id = 0; id < graph.size(); ++id) {
    if (!maps_each_pixel(graph[id])) continue;
    ir::Function code = with_curves_inlined(graph[id].body, curves);
    if (!is_curve(code)) continue;
    const auto gives_a_byte = [&](ir::Id result) { return is_byte(code, result); };
    const auto is_a_curve = [&](graph::StageId source) { return curves.contains(source); };
    if (std::ranges::all_of(code.results, gives_a_byte) &&
        std::ranges::any_of(graph[id].sources(), is_a_curve)) {
      const bool looks_up = !code.tables.empty();
      code = opt::tabulate(std::move(code), {}, looks_up ? 2 : opt::operations_of_a_lookup);
      if (!code.tables.empty()) bodies[id] = code;
    }
    curves[id] = std::move(code);
  }
  return bodies;
}

}  // namespace gaso::lower
