// Gives a shader's inputs, uniforms and samplers their values, and finds its output.
#pragma once

#include "shader/context.hpp"
#include "shader/shader.hpp"

namespace gaso::shader {

// The first scalars of a variable.
struct Output {
  int variable = 0;
  int components = 0;
};

// Adds every global variable to `memory`. One that has no value is an error only if it is read.
Output bind_globals(Context& context, graph::Graph& graph, const Call& call, Memory& memory);

}  // namespace gaso::shader
