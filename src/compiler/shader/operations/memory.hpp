#pragma once

#include "shader/context.hpp"

namespace gaso::shader {

void store(Context& context, SpirvId pointer, std::span<const ir::Value> values, Memory& memory,
           int line);

}  // namespace gaso::shader
