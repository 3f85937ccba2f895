// The built-in functions that work on each component alone.
#include <spirv/unified1/GLSL.std.450.h>

#include <numbers>

#include "ir/estimates.hpp"
#include "ir/math.hpp"
#include "shader/operations.hpp"
#include "shader/operations/scalars.hpp"

namespace gaso::shader {
namespace {

using ir::Op;
using ir::Value;

// A GPU's min and max drop a NaN, and shaders rely on it in `max(0.0, x)`. The IR's give their
// second operand, so one that cannot be NaN goes there.
Value least(Value a, Value b) { return b.bounds().may_be_nan() ? ir::min(b, a) : ir::min(a, b); }
Value greatest(Value a, Value b) { return b.bounds().may_be_nan() ? ir::max(b, a) : ir::max(a, b); }

Value least_unsigned(Value a, Value b) { return ir::select(apply(Op::less_unsigned, a, b), a, b); }
Value greatest_unsigned(Value a, Value b) {
  return ir::select(apply(Op::less_unsigned, a, b), b, a);
}

Value sign(Value a) {
  const Value zero = a.builder->constant(a.type(), 0);
  return ir::select(a > 0, 1, ir::select(a < 0, -1, zero));
}

Value smoothstep(Value low, Value high, Value x) {
  const Value t = ir::clamp(divide(x - low, high - low), 0, 1);
  return t * t * ir::fma(t, -2, 3);
}

// The significand, from a half up to 1, and the exponent. Both are 0 for 0.
std::pair<Value, Value> split_exponent(Value a) {
  const Value tiny = ir::abs(a) < 0x1p-126;
  const Value bits = ir::bitcast(ir::Type::i32, ir::select(tiny, a * 0x1p24, a));
  const Value exponent = ((bits >> 23) & 0xff) - ir::select(tiny, a.builder->integer(150), 126);
  const Value significand = ir::bitcast(ir::Type::f32, (bits & ~0x7f800000) | 0x3f000000);
  const Value zero = ir::equal(a, 0);
  return {ir::select(zero, a, significand), ir::select(zero, 0, exponent)};
}

template <ir::Estimate function>
Value estimate(Value a) {
  return ir::estimated::of(function, a);
}

struct OfOneValue {
  GLSLstd450 function;
  Value (*exact)(Value);
  Value (*estimated)(Value) = nullptr;
};

constexpr auto functions_of_one_value = std::to_array<OfOneValue>({
    {GLSLstd450Trunc, ir::trunc},
    {GLSLstd450Floor, ir::floor},
    {GLSLstd450Ceil, ir::ceil},
    {GLSLstd450Radians, [](Value a) { return a * (std::numbers::pi / 180); }},
    {GLSLstd450Degrees, [](Value a) { return a * (180 / std::numbers::pi); }},
    {GLSLstd450Sin, ir::sin, estimate<ir::Estimate::sin>},
    {GLSLstd450Cos, ir::cos, estimate<ir::Estimate::cos>},
    {GLSLstd450Tan, ir::tan, ir::estimated::tan},
    {GLSLstd450Asin, ir::asin},
    {GLSLstd450Acos, ir::acos},
    {GLSLstd450Atan, ir::atan},
    {GLSLstd450Sinh, ir::sinh},
    {GLSLstd450Cosh, ir::cosh},
    {GLSLstd450Tanh, ir::tanh},
    {GLSLstd450Asinh, ir::asinh},
    {GLSLstd450Acosh, ir::acosh},
    {GLSLstd450Atanh, ir::atanh},
    {GLSLstd450Exp, ir::exp, ir::estimated::exp},
    {GLSLstd450Exp2, ir::exp2, estimate<ir::Estimate::exp2>},
    {GLSLstd450Log, ir::log, ir::estimated::log},
    {GLSLstd450Log2, ir::log2, estimate<ir::Estimate::log2>},
    {GLSLstd450Sqrt, ir::sqrt},
    {GLSLstd450InverseSqrt, [](Value a) { return 1 / ir::sqrt(a); }},
});

}  // namespace

Result translate_common(const BuiltIn& call) {
  const auto with = [&](const auto& function) { return each_of(call.arguments, function); };
  switch (call.function) {
    case GLSLstd450Round:
    case GLSLstd450RoundEven:
      return with([](Value a) { return apply(Op::round_even, a); });
    case GLSLstd450Atan2:
      return with(ir::atan2);
    case GLSLstd450Pow:
      return with(call.may_estimate ? ir::estimated::pow : ir::pow);
    case GLSLstd450Fract:
      return with([](Value a) { return a - ir::floor(a); });
    case GLSLstd450FAbs:
    case GLSLstd450SAbs:
      return with(ir::abs);
    case GLSLstd450FSign:
    case GLSLstd450SSign:
      return with(sign);
    case GLSLstd450FMin:
    case GLSLstd450SMin:
      return with(least);
    case GLSLstd450FMax:
    case GLSLstd450SMax:
      return with(greatest);
    case GLSLstd450UMin:
      return with(least_unsigned);
    case GLSLstd450UMax:
      return with(greatest_unsigned);
    case GLSLstd450FClamp:
    case GLSLstd450SClamp:
      return with(ir::clamp);
    case GLSLstd450UClamp:
      return with([](Value a, Value low, Value high) {
        return least_unsigned(greatest_unsigned(a, low), high);
      });
    case GLSLstd450FMix:
      return with([](Value a, Value b, Value t) { return ir::fma(b, t, a * (1 - t)); });
    case GLSLstd450Step:
      return with([](Value edge, Value a) { return ir::select(a < edge, a.builder->real(0), 1); });
    case GLSLstd450SmoothStep:
      return with(smoothstep);
    case GLSLstd450Fma:
      return with(ir::fma);
    case GLSLstd450Ldexp:
      return with(ir::ldexp);
    case GLSLstd450ModfStruct:
      return concatenate(with([](Value a) { return a - ir::trunc(a); }), with(ir::trunc));
    case GLSLstd450FrexpStruct:
      return concatenate(with([](Value a) { return split_exponent(a).first; }),
                         with([](Value a) { return split_exponent(a).second; }));
    default:
      for (const auto& [function, exact, estimated] : functions_of_one_value) {
        if (function != call.function) continue;
        return with(call.may_estimate && estimated != nullptr ? estimated : exact);
      }
      return std::nullopt;
  }
}

}  // namespace gaso::shader
