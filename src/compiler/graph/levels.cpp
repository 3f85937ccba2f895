#include "graph/levels.hpp"

#include "image/layout.hpp"

namespace gaso::graph {

ir::Value quantize(ir::Value value, SampleType type) {
  if (type == SampleType::f32) return to_float(value);
  if (type == SampleType::f16) return round_to_half(to_float(value));
  const double top = full_scale(type);
  if (value.type() == ir::Type::i32) return clamp(value, 0, top);
  // Anything up to the next whole number truncates alike, and a loose limit is more often idle.
  return to_int(clamp(value + 0.5, 0, top + 0.75));
}

ir::Value to_level(ir::Value sample, SampleType type) {
  return is_float(type) ? sample : divide_by_constant(to_float(sample), full_scale(type));
}

ir::Value from_level(ir::Value level, SampleType type) {
  if (is_float(type)) return quantize(level, type);
  // Clamping to 0..1 first is free on a GPU.
  return to_int(fma(clamp(level, 0, 1), full_scale(type), 0.5));
}

}  // namespace gaso::graph
