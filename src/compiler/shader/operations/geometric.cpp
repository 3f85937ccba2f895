// The built-in functions of whole vectors.
#include <spirv/unified1/GLSL.std.450.h>

#include "shader/operations.hpp"
#include "shader/operations/scalars.hpp"

namespace gaso::shader {
namespace {

using ir::Value;
using ir::Values;

Value length(const Values& a) { return a.size() == 1 ? ir::abs(a[0]) : ir::sqrt(dot(a, a)); }

Values normalize(const Values& a) {
  if (a.size() == 1) return {a[0] / length(a)};
  return each(std::multiplies(), a, Values{1 / length(a)});
}

// Without an FMA, so that parallel vectors give exactly zero.
Values cross(const Values& a, const Values& b) {
  return {a[1] * b[2] - b[1] * a[2], a[2] * b[0] - b[2] * a[0], a[0] * b[1] - b[0] * a[1]};
}

Values face_forward(const Values& normal, const Values& incident, const Values& reference) {
  const Value facing = dot(reference, incident) < 0;
  return each([&](Value n) { return ir::select(facing, n, -n); }, normal);
}

Values reflect(const Values& incident, const Values& normal) {
  return each(ir::fma, Values{-2 * dot(normal, incident)}, normal, incident);
}

Values refract(const Values& incident, const Values& normal, Value eta) {
  const Value cosine = dot(normal, incident);
  const Value k = 1 - eta * eta * (1 - cosine * cosine);
  const Value along_normal = ir::fma(eta, cosine, ir::sqrt(k));
  return each([&](Value i, Value n) { return ir::select(k < 0, 0, eta * i - along_normal * n); },
              incident, normal);
}

}  // namespace

Result translate_geometric(const BuiltIn& call) {
  const auto& in = call.arguments;
  switch (call.function) {
    case GLSLstd450Length:
      return Values{length(in[0])};
    case GLSLstd450Distance:
      return Values{length(each(std::minus(), in[0], in[1]))};
    case GLSLstd450Normalize:
      return normalize(in[0]);
    case GLSLstd450Cross:
      return cross(in[0], in[1]);
    case GLSLstd450FaceForward:
      return face_forward(in[0], in[1], in[2]);
    case GLSLstd450Reflect:
      return reflect(in[0], in[1]);
    case GLSLstd450Refract:
      return refract(in[0], in[1], in[2][0]);
    default:
      return std::nullopt;
  }
}

}  // namespace gaso::shader
