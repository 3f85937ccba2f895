#include <algorithm>
#include <map>

#include "ir/interpreter.hpp"
#include "ir/ops.hpp"
#include "ir/rewrite.hpp"
#include "ir/span.hpp"
#include "opt/passes.hpp"

namespace gaso::opt {
namespace {

using ir::Id;
using ir::Op;
using ir::Value;
using Pair = std::array<Id, 2>;

// In operations.
constexpr int least_work_of_a_channel = 24;
constexpr int cost_of_a_channel = 8;
constexpr int cost_of_a_stage = 40;
constexpr std::size_t most_channels = 8;
constexpr std::size_t most_candidates = 256;

// The column and the row that most loads lie at fixed distances from.
std::optional<Pair> texel_of(const ir::Function& function) {
  const std::array strays{ir::following_from(function, {Op::y, Op::load, Op::sample}),
                          ir::following_from(function, {Op::x, Op::load, Op::sample})};
  std::map<Pair, int> loads;
  for (const ir::Node& node : function.nodes) {
    if (node.op != Op::load || strays[0][node.args[0]] || strays[1][node.args[1]]) continue;
    const auto base_of = [&](Id id) {
      constexpr std::array steps{Op::add, Op::min, Op::max};
      while (std::ranges::count(steps, function[id].op) > 0 &&
             function[function[id].args[1]].op == Op::constant)
        id = function[id].args[0];
      return id;
    };
    ++loads[{base_of(node.args[0]), base_of(node.args[1])}];
  }
  if (loads.empty()) return {};
  const auto count_of = [](const auto& entry) { return entry.second; };
  const Pair texel = std::ranges::max_element(loads, {}, count_of)->first;
  if (function[texel[0]].op == Op::x && function[texel[1]].op == Op::y) return {};
  return texel;
}

// Over a whole row, or a whole column.
std::optional<ir::Reach> reach_of(const ir::Function& function, Id place, int pixels) {
  const ir::Function code = ir::slice(function, std::array{place});
  if (!std::ranges::all_of(code.uniforms, &ir::Uniform::is_literal)) return {};
  std::vector<std::uint32_t> uniforms(code.uniforms.size());
  std::ranges::transform(code.uniforms, uniforms.begin(), &ir::Uniform::bits);
  ir::Interpreter interpreter(code, std::move(uniforms), {});
  ir::Reach reach{INT32_MAX, INT32_MIN};
  for (int pixel = 0; pixel < pixels; ++pixel) {
    const auto value = static_cast<std::int32_t>(interpreter.run(pixel, pixel)[0]);
    reach = hull(reach, {value, value});
  }
  return reach;
}

std::ptrdiff_t work_in(const ir::Function& function, std::span<const Id> roots) {
  const std::vector<bool> live = ir::live_nodes(function, roots);
  std::ptrdiff_t work = 0;
  for (Id id = 0; id < function.size(); ++id)
    work += live[id] && function[id].type == ir::Type::f32 && ir::info_of(function[id].op).pure;
  return work;
}

// The costly values that follow the pixel only through `texel`, and that finer work takes up.
std::vector<Id> handed_over(const ir::Function& function, Pair texel) {
  std::vector<bool> is_fine(function.size());
  std::vector<Id> taken = function.results;
  for (Id id = 0; id < function.size(); ++id) {
    const ir::Node& node = function[id];
    const auto fine = [&](Id arg) { return arg != ir::none && is_fine[arg]; };
    is_fine[id] = id != texel[0] && id != texel[1] &&
                  (node.op == Op::x || node.op == Op::y || std::ranges::any_of(node.args, fine));
    if (is_fine[id]) std::ranges::copy(node.args, std::back_inserter(taken));
  }
  const std::vector<bool> from_loads = ir::following_from(function, {Op::load});
  std::erase_if(taken, [&](Id id) { return id == ir::none || is_fine[id] || !from_loads[id]; });
  std::ranges::sort(taken);
  taken.erase(std::ranges::unique(taken).begin(), taken.end());
  if (taken.size() > most_candidates) return {};
  std::erase_if(taken,
                [&](Id id) { return work_in(function, std::array{id}) < least_work_of_a_channel; });
  return taken;
}

ir::Function at_each_texel(ir::Function function, Pair texel, std::array<int, 2> corner,
                           std::vector<Id> values) {
  function.results = std::move(values);
  ir::Builder builder;
  ir::Values results = ir::replay(function, builder, [&](Id id, const ir::Node& node) {
    if (node.op == Op::constant) return std::optional<Value>();  // It has other uses too.
    return id == texel[0]   ? builder.x() + corner[0]
           : id == texel[1] ? builder.y() + corner[1]
                            : std::optional<Value>();
  });
  for (Value& result : results) {
    if (result.type() == ir::Type::boolean) result = to_int(result);
  }
  return builder.finish(results);
}

ir::Function at_each_pixel(const ir::Function& function, Pair texel, std::array<int, 2> corner,
                           std::span<const Id> values, std::span<const ir::Channel> channels) {
  ir::Builder builder;
  ir::Values copies;
  return builder.finish(ir::replay(function, builder, [&](Id id, const ir::Node& node) {
    const auto found = std::ranges::find(values, id);
    if (found == values.end())
      return copies.emplace_back(ir::copy_node(function, id, node, builder));
    const Value loaded =
        builder.load(channels[found - values.begin()], copies[texel[0]] - corner[0],
                     copies[texel[1]] - corner[1], ir::Border::clamp);
    return copies.emplace_back(node.type == ir::Type::boolean ? !equal(loaded, 0) : loaded);
  }));
}

}  // namespace

ir::Function hoist_coarse_work(ir::Function function, const Geometry& geometry,
                               const AddStage& add_stage) {
  if (std::ranges::count(function.nodes, Op::loop, &ir::Node::op) > 0) return function;
  const std::optional<Pair> texel = texel_of(function);
  if (!texel) return function;
  std::vector<Id> values = handed_over(function, *texel);
  std::erase_if(values, [&](Id id) { return id < std::ranges::max(*texel); });
  if (values.empty() || values.size() > most_channels) return function;

  std::array<int, 2> corner{}, size{};
  double share = 1;  // Of texels among pixels.
  for (int axis = 0; axis < 2; ++axis) {
    const auto reach = reach_of(function, (*texel)[axis], geometry.output[axis]);
    if (!reach || reach->high - reach->low >= geometry.output[axis]) return function;
    corner[axis] = static_cast<int>(reach->low);
    size[axis] = static_cast<int>(reach->high - reach->low) + 1;
    share *= 1.0 * size[axis] / geometry.output[axis];
  }
  const ir::Function coarse = at_each_texel(function, *texel, corner, values);
  std::vector<ir::Channel> stand_ins;
  stand_ins.reserve(values.size());
  for (int index = 0; const Id result : coarse.results)
    stand_ins.push_back({0, index++, coarse[result].type});
  const ir::Function rest = at_each_pixel(function, *texel, corner, values, stand_ins);
  const double after = work_in(rest, rest.results) + share * work_in(coarse, coarse.results) +
                       cost_of_a_channel * std::ssize(values) + cost_of_a_stage;
  if (after >= work_in(function, function.results)) return function;
  return at_each_pixel(function, *texel, corner, values, add_stage(size, coarse));
}

}  // namespace gaso::opt
