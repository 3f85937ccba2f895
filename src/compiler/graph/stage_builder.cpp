#include <bit>

#include "graph/graph.hpp"

namespace gaso::graph {

ir::Uniform stage_argument(StageId stage, int axis, ir::Type type, std::uint32_t bits) {
  // Components -1 and -2 are those of Builder::extent.
  return {.type = type, .component = -3 - 2 * stage - axis, .bits = bits};
}

StageBuilder::StageBuilder(Graph& graph, std::string name, Extent extent)
    : graph_(graph), name_(std::move(name)), extent_(std::move(extent)) {}

ir::Value StageBuilder::load(StageId from, int channel, ir::Value x, ir::Value y,
                             ir::Border border) {
  return Builder::load(graph_[from].channels.at(channel), x, y, border);
}

ir::Value StageBuilder::argument(ir::Type type, const Number& number, ir::Interval bounds,
                                 int axis) {
  if (!number.is_constant()) return value_of(*this, number, type, bounds);
  const auto bits = type == ir::Type::f32
                        ? std::bit_cast<std::uint32_t>(static_cast<float>(number.value))
                        : static_cast<std::uint32_t>(number.whole());
  return uniform(stage_argument(graph_.size(), axis, type, bits), bounds);
}

ir::Value StageBuilder::place(int axis, const Number& number) {
  if (graph_.is_pinned() || !number.is_constant())
    return argument(ir::Type::i32, number, {0, max_extent}, axis);
  return axis == 0 || number.value == 0 ? integer(number.whole()) : extent(axis, number.whole());
}

ir::Values StageBuilder::pixel(StageId from, ir::Value x, ir::Value y, ir::Border border) {
  ir::Values values;
  for (const ir::Channel& channel : graph_[from].channels) {
    values.push_back(load(from, channel.index, x, y, border));
  }
  return values;
}

ir::Values StageBuilder::pixel(StageId from) {
  const ir::Value column = x();
  return pixel(from, column, y(), ir::Border::inside);
}

StageId StageBuilder::finish(std::span<const ir::Value> channels) {
  return graph_.add_stage(name_, extent_, Builder::finish(channels));
}

StageId map_pixels(Graph& graph, std::string name, StageId from,
                   const std::function<ir::Values(const ir::Values&)>& function) {
  StageBuilder stage(graph, std::move(name), graph[from].extent);
  return stage.finish(function(stage.pixel(from)));
}

}  // namespace gaso::graph
