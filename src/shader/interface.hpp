// Gives a shader's inputs, uniforms and samplers their values, and finds its output.
#pragma once

#include <functional>

#include "shader/context.hpp"
#include "shader/shader.hpp"

namespace gaso::shader {

struct Images {
  graph::Picture input;
  std::function<Texture(const graph::Picture&)> texture_of;
};

// The first scalars of a variable.
struct Output {
  int variable = 0;
  int components = 0;
};

// Adds every global variable to `memory`. One that has no value is an error only if it is read.
Output bind_globals(Context& context, const Call& call, const Images& images, Memory& memory);

}  // namespace gaso::shader
