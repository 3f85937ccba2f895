#include "shader/network/enlargements.hpp"

#include <algorithm>
#include <cmath>

#include "ir/rewrite.hpp"
#include "opt/linear_form.hpp"

namespace gaso::shader {
namespace {

// A 3x3 window over eight channels. A smaller pass is no layer, and is as fast as it is written.
constexpr std::ptrdiff_t fewest_samples = 72;

// The k of a coordinate that is the centre of pixel x + k, or y + k, of `length`.
std::optional<int> whole_offset(const ir::Function& pass, const opt::LinearForm& coordinate,
                                int axis, int length) {
  if (coordinate.terms.size() != 1) return std::nullopt;
  const auto [atom, factor] = coordinate.terms[0];
  const double offset = coordinate.constant * length - 0.5;
  const double error =
      std::abs(factor * length - 1) * length + std::abs(offset - std::round(offset));
  if (pass[atom].op != (axis == 0 ? ir::Op::x : ir::Op::y) ||
      !(error <= opt::tolerance_for(length)) || std::abs(offset) > length)
    return std::nullopt;
  return static_cast<int>(std::round(offset));
}

}  // namespace

ir::Function Enlargements::used_in(ir::Function pass, Size size) {
  // Beyond the edge, such a sample gives what the outermost enlarged pixel does.
  const auto enlarges = [&](const ir::Node& node) {
    if (node.op != ir::Op::sample || node.border != ir::Border::clamp) return false;
    const Size from = graph_[node.immediate].size;
    return from != size && size.width % from.width == 0 && size.height % from.height == 0;
  };
  if (std::ranges::count(pass.nodes, ir::Op::sample, &ir::Node::op) < fewest_samples ||
      std::ranges::none_of(pass.nodes, enlarges))
    return pass;

  const std::vector<opt::LinearForm> forms = opt::linear_forms(pass);
  std::map<ir::Id, std::array<int, 2>> offsets;
  for (ir::Id id = 0; id < pass.size(); ++id) {
    if (!enlarges(pass[id])) continue;
    const auto across = whole_offset(pass, forms[pass[id].args[0]], 0, size.width);
    const auto down = whole_offset(pass, forms[pass[id].args[1]], 1, size.height);
    if (across && down) offsets[id] = {*across, *down};
  }
  if (offsets.empty()) return pass;

  ir::Builder builder;
  const auto as_load = [&](ir::Id id, const ir::Node& node) -> std::optional<ir::Value> {
    if (!offsets.contains(id)) return std::nullopt;
    const auto [across, down] = offsets.at(id);
    const graph::StageId stage = enlarged(node.immediate, size);
    return builder.load(graph_[stage].channels[node.channel], builder.x() + across,
                        builder.y() + down, ir::Border::clamp);
  };
  return builder.finish(ir::replay(pass, builder, as_load));
}

graph::StageId Enlargements::enlarged(graph::StageId source, Size size) {
  const auto [entry, is_new] = stages_.try_emplace({source, size.width, size.height});
  if (!is_new) return entry->second;
  ir::Builder builder;
  const ir::Value u = (to_float(builder.x()) + 0.5) / to_float(builder.extent(0, size.width));
  const ir::Value v = (to_float(builder.y()) + 0.5) / to_float(builder.extent(1, size.height));
  ir::Values texel;
  for (const ir::Channel& channel : graph_[source].channels)
    texel.push_back(builder.sample(channel, u, v, ir::Border::clamp));
  return entry->second = graph_.add_stage("enlarged", size, builder.finish(texel));
}

}  // namespace gaso::shader
