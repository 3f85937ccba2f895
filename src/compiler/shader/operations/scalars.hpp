// Arithmetic that several families of instructions share.
#pragma once

#include <algorithm>
#include <span>
#include <type_traits>

#include "ir/builder.hpp"

namespace gaso::shader {

// Applies `function` to each component. An operand of one component stands for all.
template <class Function, class... Rest>
ir::Values each(const Function& function, const ir::Values& first, const Rest&... rest) {
  ir::Values result;
  const std::size_t count = std::max({first.size(), rest.size()...});
  for (std::size_t i = 0; i < count; ++i) {
    result.push_back(function(first[i % first.size()], rest[i % rest.size()]...));
  }
  return result;
}

// Applies a function of one to three scalars to each component of as many of `arguments`.
template <class Function>
ir::Values each_of(std::span<const ir::Values> arguments, const Function& function) {
  if constexpr (std::is_invocable_v<Function, ir::Value>) {
    return each(function, arguments[0]);
  } else if constexpr (std::is_invocable_v<Function, ir::Value, ir::Value>) {
    return each(function, arguments[0], arguments[1]);
  } else {
    return each(function, arguments[0], arguments[1], arguments[2]);
  }
}

inline ir::Value apply(ir::Op op, ir::Value a, ir::Value b = {}) {
  return a.builder->apply(op, a, b);
}

// GLSL does not keep the sign of zero, so a sum that starts from 0.0 need not add it.
ir::Value add(ir::Value a, ir::Value b);
ir::Value divide(ir::Value a, ir::Value b);
ir::Value dot(std::span<const ir::Value> a, std::span<const ir::Value> b);
ir::Value shift_right_unsigned(ir::Value a, int count);
ir::Values concatenate(ir::Values first, const ir::Values& second);

// `options[index]`, for an index that is in range.
ir::Value pick(std::span<const ir::Value> options, ir::Value index);

}  // namespace gaso::shader
