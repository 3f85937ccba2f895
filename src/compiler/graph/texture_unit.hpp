// Hands a stage's samples of constant floats to a GPU's texture unit, which blends four texels as
// fast as it reads one. Its weights have only eight bits, so this is for fast=true.
//
//   sample(s1, u, v)    ->    texture(t0, u, v)
#pragma once

#include "graph/graph.hpp"

namespace gaso::graph {

// Whether the stage is a constant image that a texture can hold.
bool suits_texture_unit(const Graph& graph, StageId id);

ir::Function with_texture_unit(const Graph& graph, const ir::Function& body);

}  // namespace gaso::graph
