// Pure IR operations as CUDA C expressions.
#pragma once

#include <string>

#include "ir/function.hpp"

namespace gaso::gpu {

std::string_view type_name(ir::Type type);
// The variable that holds a value, or its literal.
std::string name_of(const ir::Function& code, ir::Id id);
std::string expression_for(const ir::Function& code, ir::Id id);
// An expression for 32 bits, as one of the type.
std::string from_bits(ir::Type type, const std::string& bits);
// A statement that sets the node's variable, or nothing if `expression_for` is to be used. NVRTC
// spends far less time on an instruction that is written out than on a call, or on integers that it
// can reason about.
std::string instruction_for(const ir::Function& code, ir::Id id, bool follows_from_pixels);

}  // namespace gaso::gpu
