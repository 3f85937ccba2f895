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

}  // namespace gaso::graph
