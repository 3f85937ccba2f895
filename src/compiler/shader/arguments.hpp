// Checks the arguments of a call against the uniforms that they are for.
#pragma once

#include <span>
#include <string>

#include "shader/module.hpp"
#include "shader/shader.hpp"

namespace gaso::shader {

// A constant or an ir::Uniform for each scalar of `type`.
ir::Values uniform_values(ir::Builder& builder, const Call& call, const Argument& argument,
                          const Type& type);

// Such as `shader("grain.glsl", noise="FILE")`.
std::string example_call(const Call& call, std::string_view name, std::string_view value);
// The error for reading a uniform that was given nothing.
std::string missing_value(const Call& call, std::string_view name, const Type& type);

// These throw ArgumentError. The argument's name is put before `message`.
[[noreturn]] void reject(const Call& call, const Argument& argument, std::string_view message);
[[noreturn]] void reject_unknown(const Call& call, const Argument& argument,
                                 std::vector<std::string> uniforms);

}  // namespace gaso::shader
