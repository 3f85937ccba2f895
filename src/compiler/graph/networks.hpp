// A network's place in a graph.
#pragma once

#include "graph/graph.hpp"
#include "network/network.hpp"

namespace gaso::graph {

// Adds a network that has one result, and returns a stage of f32 with that result's channels. Each
// source is a stage of f32 with its tensor's size and channels, in a pinned graph.
//
// Steps need not be merged beforehand. Activations join their layers here, and the moves and
// arithmetic after the last layer become ordinary stages, which fuse with what follows.
StageId add_network(Graph& graph, const std::string& name, network::Network network,
                    std::span<const StageId> sources);

// Whether a pixel has that place, in reading order, in its block of `period`.
ir::Value is_in_phase(ir::Value x, ir::Value y, Size period, int phase);

// The parts of add_network, for a network whose steps are final.
class NetworkStage {
 public:
  // `source` gives the channels of each source at a stage's own pixel.
  using Source = std::function<ir::Values(network::TensorId, StageBuilder&)>;
  NetworkStage(Graph& graph, const std::string& name, network::Network network,
               const Source& source);

  // A channel of `network.results[index]`, at a pixel inside it.
  ir::Value load(ir::Builder& builder, std::size_t index, int channel, ir::Value x,
                 ir::Value y) const;

 private:
  const Graph& graph_;
  StageId stage_ = 0;
};

}  // namespace gaso::graph
