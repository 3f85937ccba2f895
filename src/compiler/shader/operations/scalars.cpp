#include "shader/operations/scalars.hpp"

namespace gaso::shader {

ir::Value add(ir::Value a, ir::Value b) {
  if (a.constant() == 0.0) return b;
  return b.constant() == 0.0 ? a : a + b;
}

ir::Value divide(ir::Value a, ir::Value b) {
  return b.constant() ? ir::divide_by_constant(a, *b.constant()) : a / b;
}

ir::Value dot(std::span<const ir::Value> a, std::span<const ir::Value> b) {
  ir::Value sum = a[0] * b[0];
  for (std::size_t i = 1; i < a.size(); ++i) sum = ir::fma(a[i], b[i], sum);
  return sum;
}

ir::Value shift_right_unsigned(ir::Value a, int count) {
  return apply(ir::Op::shift_right_unsigned, a, a.builder->integer(count));
}

ir::Values concatenate(ir::Values first, const ir::Values& second) {
  first.insert(first.end(), second.begin(), second.end());
  return first;
}

ir::Value pick(std::span<const ir::Value> options, ir::Value index) {
  ir::Value chosen = options[0];
  for (int i = 1; i < std::ssize(options); ++i) {
    chosen = ir::select(ir::equal(index, i), options[i], chosen);
  }
  return chosen;
}

}  // namespace gaso::shader
