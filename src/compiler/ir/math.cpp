// Each function reduces its argument to a short interval and evaluates a polynomial there. The
// polynomials minimise the largest relative error, with coefficients rounded to floats one by one.
#include "ir/math.hpp"

#include <cmath>
#include <initializer_list>
#include <limits>
#include <numbers>

namespace gaso::ir {
namespace {

using std::numbers::ln2;
using std::numbers::log2e;
using std::numbers::pi;

constexpr double infinity = std::numeric_limits<double>::infinity();
constexpr double not_a_number = std::numeric_limits<double>::quiet_NaN();
constexpr double sign_bit = -0x1p31;

// What a float misses of `number`.
constexpr double tail_of(double number) { return number - static_cast<float>(number); }

Value as_integer(Value x) { return bitcast(Type::i32, x); }
Value from_bits(Value bits) { return bitcast(Type::f32, bits); }
Value round_even(Value x) { return x.builder->apply(Op::round_even, x); }
Value power_of_two(Value exponent) { return from_bits((exponent + 127) << 23); }

// Unlike `clamp`, keeps NaN.
Value limit(Value x, double low, double high) {
  return x.bounds().within(low, high) ? x : min(high, max(low, x));
}

// The coefficients start with the constant term.
Value polynomial(Value x, std::initializer_list<float> coefficients) {
  auto next = std::rbegin(coefficients);
  Value sum = x.builder->real(*next++);
  while (next != std::rend(coefficients)) sum = fma(sum, x, *next++);
  return sum;
}

// x + x³·P(x²)
Value odd_series(Value x, std::initializer_list<float> coefficients) {
  const Value square = x * x;
  return fma(polynomial(square, coefficients) * square, x, x);
}

// x · 2^n, for x near 1 and a whole float n of up to 200 either way.
Value scale(Value x, Value n) {
  const Value exponent = to_int(n);
  if (n.bounds().within(-126, 127)) return x * power_of_two(exponent);
  const Value half = exponent >> 1;
  return x * power_of_two(half) * power_of_two(exponent - half);
}

// For |f| up to a half.
Value exp2_near_zero(Value f) {
  return polynomial(
      f, {1, 0.6931472F, 0.24022648F, 0.055503596F, 0.009618499F, 0.001339097F, 0.0001532931F});
}

// e^x · 2^shift
Value shifted_exp(Value x, int shift) {
  x = limit(x, -110, 110);
  const Value n = round_even(x * log2e);
  const Value r = fma(n, -tail_of(ln2), fma(n, -ln2, x));
  const Value near_one =
      polynomial(r, {1, 1, 0.49999994F, 0.16666517F, 0.04166828F, 0.008369248F, 0.0013820786F});
  return scale(near_one, shift == 0 ? n : n + shift);
}

// A positive, finite x is 2^exponent · (1 + f), and ln(1 + f) is f + rest.
struct Logarithm {
  Value exponent;
  Value f;
  Value rest;

  Value fraction_in_base_two() const { return fma(f, log2e, fma(f, tail_of(log2e), rest * log2e)); }
};

Logarithm split_logarithm(Value x) {
  constexpr int root_of_half = 0x3f3504f3;
  const Value denormal = x < 0x1p-126;
  const Value bits = as_integer(select(denormal, x * 0x1p24, x));
  const Value shift = (bits - root_of_half) >> 23;
  const Value f = from_bits(bits - (shift << 23)) - 1;
  const Value series = polynomial(f, {-0.4999999F, 0.33333948F, -0.25001785F, 0.19962157F,
                                      -0.1657003F, 0.14916763F, -0.14309868F, 0.087405376F});
  return {to_float(select(denormal, shift - 24, shift)), f, series * (f * f)};
}

Value with_ends_of_logarithm(Value x, Value ordinary) {
  const Value at_or_below_zero = select(x >= 0, x.builder->constant(Type::f32, -infinity),  //
                                        not_a_number);
  return select(x > 0, select(x < infinity, ordinary, x), at_or_below_zero);
}

// ln(1 + x), which stays accurate near 0 by making up for the rounding of the sum.
Value log1p(Value x) {
  const Value sum = 1 + x;
  return select(sum < 0x1p24, log(sum) + (x - (sum - 1)) / sum, log(sum));
}

Value whole_power(Value x, int n) {
  if (n == 1) return x;
  const Value root = whole_power(x, n / 2);
  return n % 2 == 0 ? root * root : root * root * x;
}

Value general_power(Value x, Value y) {
  const Logarithm parts = split_logarithm(x);
  const Value fraction = parts.fraction_in_base_two();
  const Value rough = y * with_ends_of_logarithm(x, parts.exponent + fraction);
  const Value n = round_even(limit(rough, -160, 160));
  // The whole part cancels inside an FMA, so the exponent of x costs no precision.
  const Value f = fma(y, fraction, fma(y, parts.exponent, -n));
  const Value result = scale(exp2_near_zero(select(abs(rough) < 160, f, n - n)), n);
  return select(equal(y, 0) | equal(x, 1), 1, result);
}

// The sine of x + quarters·π/2, where `quarters` is 0 or 1.
Value sine(Value x, int quarters) {
  constexpr double pi_tail = tail_of(pi);
  // The third float of π lies partly beyond a double.
  constexpr double pi_rest = tail_of(pi_tail) + 1.2246467991473532e-16;

  // A float cannot count the half turns in a large x, so they are taken out in two steps.
  const bool small = x.bounds().within(-1e4, 1e4);
  const Value many = small ? x.builder->real(0) : round_even(x * (0x1p-12 / pi)) * 0x1p12;
  const Value near = small ? x : fma(many, -pi, x);
  const Value turns = (small ? x : fma(many, -pi_tail, near)) * (1 / pi);
  const Value whole = round_even(quarters == 0 ? turns : turns + 0.5);
  const Value n = quarters == 0 ? whole : whole - 0.5;
  const Value all = small ? n : many + n;
  Value r = fma(n, -pi, near);
  r = small ? fma(n, -pi_tail, r) : fma(all, -pi_tail, r);
  r = fma(all, -pi_rest, r);

  r = from_bits(as_integer(r) ^ (to_int(whole) << 31));
  return limit(odd_series(r, {-0.1666666F, 0.0083330665F, -0.0001980944F, 2.6051405e-06F}), -1, 1);
}

// For |x| up to a half, its arcsine. Above that, half the arccosine of |x|.
Value reduced_arcsine(Value x, Value is_large) {
  const Value square = select(is_large, fma(abs(x), -0.5, 0.5), x * x);
  const Value root = select(is_large, sqrt(square), x);
  const Value series =
      polynomial(square, {0.16666752F, 0.074953094F, 0.04546915F, 0.024184778F, 0.042158306F});
  return fma(series * square, root, root);
}

// For x from 0 to 1.
Value reduced_arctangent(Value x) {
  return odd_series(x, {-0.33333153F, 0.19993769F, -0.14211024F, 0.10665892F, -0.07551989F,
                        0.04320933F, -0.01636643F, 0.0029203282F});
}

// constant - x, with the part of the constant that a float misses.
Value subtract_from(double constant, Value x) { return constant - (x - tail_of(constant)); }

}  // namespace

Value trunc(Value x) { return select(x < 0, ceil(x), floor(x)); }
Value ceil(Value x) { return -floor(-x); }

Value copysign(Value magnitude, Value sign) {
  return from_bits(as_integer(abs(magnitude)) | (as_integer(sign) & sign_bit));
}

Value ldexp(Value x, Value exponent) {
  exponent = clamp(exponent, -300, 300);
  const Value third = floor_div(exponent, 3);
  const Value half_of_rest = floor_div(exponent - third, 2);
  return x * power_of_two(third) * power_of_two(half_of_rest) *
         power_of_two(exponent - third - half_of_rest);
}

Value exp(Value x) { return shifted_exp(x, 0); }

Value exp2(Value x) {
  x = limit(x, -160, 160);
  const Value n = round_even(x);
  return scale(exp2_near_zero(x - n), n);
}

Value log(Value x) {
  const auto [exponent, f, rest] = split_logarithm(x);
  return with_ends_of_logarithm(x, fma(exponent, ln2, f + fma(exponent, tail_of(ln2), rest)));
}

Value log2(Value x) {
  const Logarithm parts = split_logarithm(x);
  return with_ends_of_logarithm(x, parts.exponent + parts.fraction_in_base_two());
}

Value pow(Value x, Value y) {
  if (x.constant() == 2.0) return exp2(y);
  const double power = y.constant().value_or(not_a_number);
  if (power == 0) return x.builder->real(1);
  if (power == 0.5) return sqrt(x);
  if (power == -0.5) return 1 / sqrt(x);
  if (power == 1.5) return x * sqrt(x);
  if (power == -1) return 1 / x;
  if (!std::isfinite(power) || power != std::trunc(power)) return general_power(x, y);
  if (power >= 1 && power <= 16) return whole_power(x, static_cast<int>(power));
  const Value magnitude = general_power(abs(x), y);
  return std::fmod(power, 2) == 0 ? magnitude : copysign(magnitude, x);
}

// The bits of a float, as a number, are nearly its logarithm.
Value rough_pow(Value x, double y) {
  constexpr double rounder = 0x1.8p23;  // Adding it leaves a whole number in the low bits.
  const Value bits = as_integer(x);
  const Value mantissa = from_bits((bits & 0x7FFFFF) | 0x3F800000);
  const auto scaled = [y](double term) { return static_cast<float>(y * term); };
  const Value rest =
      polynomial(mantissa, {scaled(-1.5056474 - 127), scaled(3.0496954), scaled(-2.0994701),
                            scaled(0.6355359), scaled(-0.0800141)});
  const Value exponent = fma(to_float(bits), y * 0x1p-23, rest);
  const Value whole = exponent + rounder;
  const Value near_one =
      polynomial(exponent - (whole - rounder), {0.9999289F, 0.6932763F, 0.24260526F, 0.05508885F});
  return from_bits(as_integer(near_one) + (as_integer(whole) << 23));
}

Value sin(Value x) { return sine(x, 0); }
Value cos(Value x) { return sine(x, 1); }
Value tan(Value x) { return sin(x) / cos(x); }

Value asin(Value x) {
  const Value is_large = abs(x) > 0.5;
  const Value reduced = reduced_arcsine(x, is_large);
  return select(is_large, copysign(subtract_from(pi / 2, 2 * reduced), x), reduced);
}

Value acos(Value x) {
  const Value is_large = abs(x) > 0.5;
  const Value reduced = reduced_arcsine(x, is_large);
  return select(is_large, select(x < 0, subtract_from(pi, 2 * reduced), 2 * reduced),
                subtract_from(pi / 2, reduced));
}

Value atan(Value x) {
  const Value steep = abs(x) > 1;
  const Value angle = reduced_arctangent(select(steep, 1 / abs(x), abs(x)));
  return copysign(select(steep, subtract_from(pi / 2, angle), angle), x);
}

Value atan2(Value y, Value x) {
  const Value steep = abs(y) > abs(x);
  const Value low = select(steep, abs(x), abs(y));
  const Value high = select(steep, abs(y), abs(x));
  // Two zeros or two infinities have no quotient.
  Value angle = reduced_arctangent(select(equal(low, high), to_float(low > 0), low / high));
  angle = select(steep, subtract_from(pi / 2, angle), angle);
  return copysign(select(as_integer(x) < 0, subtract_from(pi, angle), angle), y);
}

Value sinh(Value x) {
  const Value half = shifted_exp(abs(x), -1);
  return select(abs(x) < 1, odd_series(x, {0.16666716F, 0.008330274F, 0.00020372833F}),
                copysign(half - 0.25 / half, x));
}

Value cosh(Value x) {
  const Value half = shifted_exp(abs(x), -1);
  return half + 0.25 / half;
}

Value tanh(Value x) {
  const Value a = abs(x);
  const Value near_zero =
      odd_series(a, {-0.3333328F, 0.13331413F, -0.05373758F, 0.02063278F, -0.0056985F});
  return copysign(select(a < 0.625, near_zero, 1 - 2 / (exp(2 * a) + 1)), x);
}

Value asinh(Value x) {
  const Value a = abs(x);
  const Value huge = a > 0x1p30;
  const Value result = log1p(select(huge, a, a + a * a / (1 + sqrt(fma(a, a, 1)))));
  return copysign(select(huge, result + ln2, result), x);
}

Value acosh(Value x) {
  const Value above = x - 1;
  const Value huge = x > 0x1p30;
  const Value result = log1p(select(huge, x, above + sqrt(fma(above, above, 2 * above))));
  return select(x < 1, not_a_number, select(huge, result + ln2, result));
}

Value atanh(Value x) { return copysign(0.5 * log1p(2 * abs(x) / (1 - abs(x))), x); }

}  // namespace gaso::ir
