#include "reach.hpp"

#include <algorithm>
#include <vector>

#include "base/error.hpp"
#include "engine/build_graph.hpp"
#include "graph/history.hpp"
#include "ir/ops.hpp"
#include "lower/coordinates.hpp"

namespace gaso::python {
namespace {

using graph::Stage;
using ir::Op;

// How a value changes when the image is moved or cut: not at all, in step with x or y, or else.
enum class Dependence : std::uint8_t { none, x, y, other };

[[noreturn]] void refuse(const Stage& stage, std::string_view reason) {
  fail<UsageError>("the pipeline cannot be run in chunks, since '{}' {}", stage.name, reason);
}

Dependence dependence_of(const ir::Function& body, const ir::Node& node,
                         const std::vector<Dependence>& known) {
  if (node.op == Op::x) return Dependence::x;
  if (node.op == Op::y) return Dependence::y;
  if (node.op == Op::frame) return Dependence::other;
  if (node.op == Op::load) return Dependence::none;
  if (node.op == Op::uniform) {
    const ir::Uniform& uniform = body.uniforms[node.immediate];
    const bool is_extent = uniform.component < 0;
    return is_extent || uniform.variable == graph::time_variable ? Dependence::other
                                                                 : Dependence::none;
  }
  const auto fixed = [&](ir::Id id) { return id == ir::none || known[id] == Dependence::none; };
  if ((node.op == Op::add || node.op == Op::sub) && fixed(node.args[1])) return known[node.args[0]];
  if (node.op == Op::add && fixed(node.args[0])) return known[node.args[1]];
  return std::ranges::all_of(node.args, fixed) ? Dependence::none : Dependence::other;
}

int distance_of(const Stage& stage, const ir::Node& load, int axis) {
  const lower::Coordinate coordinate = lower::coordinate_of(stage.body, load.args[axis], axis);
  if (coordinate.kind != lower::Coordinate::Kind::affine || coordinate.scale != 1) {
    refuse(stage, "may read at any distance");
  }
  return static_cast<int>(std::max(-coordinate.offset.low, coordinate.offset.high));
}

class Walk {
 public:
  explicit Walk(const graph::Graph& graph) : graph_(graph), known_(graph.size()) {}

  Size reach(graph::StageId id) {
    if (!known_[id]) known_[id] = reach_of_stage(graph_[id]);
    return *known_[id];
  }

 private:
  Size reach_of_stage(const Stage& stage) {
    if (stage.kind == Stage::Kind::input) return {};
    if (stage.kind == Stage::Kind::constant) refuse(stage, "is a second image");
    if (stage.body.results.empty()) refuse(stage, "needs the whole image");
    Size most;
    std::vector<Dependence> dependences;
    for (const ir::Node& node : stage.body.nodes) {
      dependences.push_back(dependence_of(stage.body, node, dependences));
      if (ir::is_loop_part(node.op) && dependences.back() != Dependence::none)
        refuse(stage, placed);
      if (node.op != Op::load) continue;
      const Dependence across = dependences[node.args[0]];
      const Dependence down = dependences[node.args[1]];
      const bool looks_up = across == Dependence::none && down == Dependence::none;
      if (looks_up && graph_[node.immediate].kind == Stage::Kind::constant) continue;
      if (looks_up) refuse(stage, "needs the whole image");
      if (across != Dependence::x || down != Dependence::y) refuse(stage, "moves pixels");
      if (graph_[node.immediate].kind == Stage::Kind::constant) refuse(stage, "has a second image");
      if (node.border == ir::Border::wrap) refuse(stage, "wraps around to the far side");
      const Size further = reach(node.immediate);
      most.width = std::max(most.width, further.width + distance_of(stage, node, 0));
      most.height = std::max(most.height, further.height + distance_of(stage, node, 1));
    }
    for (const ir::Id result : stage.body.results) {
      if (dependences[result] != Dependence::none) refuse(stage, placed);
    }
    return most;
  }

  static constexpr std::string_view placed = "depends on a pixel's place or the image's size";
  const graph::Graph& graph_;
  std::vector<std::optional<Size>> known_;
};

Size reach_at_size(const Pipeline& pipeline, const Layout& input) {
  const graph::Graph graph = engine::build_graph(pipeline, input, DiskCache::from_environment());
  const Layout& output = graph.output().layout;
  if (output.width != input.width || output.height != input.height || output.format.is_yuv() ||
      output.frames != input.frames) {
    fail<UsageError>("the pipeline cannot be run in chunks, since it turns {} into {}",
                     describe(input), describe(output));
  }
  if (graph.inputs().size() > 1 || graph.outputs().size() > 1) {
    fail<UsageError>(
        "the pipeline cannot be run in chunks, since it has a further output or reads earlier "
        "frames");
  }
  return Walk(graph).reach(graph.output().stage());
}

}  // namespace

Size reach_of(const Pipeline& pipeline, const Layout& input) {
  const Size reach = reach_at_size(pipeline, input);
  // A resize or crop to just this size adds no stage, but would not leave a chunk alone.
  Layout other = input;
  other.width += input.width < max_extent ? 1 : -1;
  other.height += input.height < max_extent ? 1 : -1;
  const Size again = reach_at_size(pipeline, other);
  return {std::max(reach.width, again.width), std::max(reach.height, again.height)};
}

}  // namespace gaso::python
