#pragma once

#include <concepts>
#include <cstdint>
#include <type_traits>

#include "base/error.hpp"

namespace gaso {

// Divisors and multiples are positive; the other operand may be negative.

template <std::integral T>
constexpr T floor_div(T value, std::type_identity_t<T> divisor) {
  return value / divisor - (value % divisor < T{0} ? 1 : 0);
}

template <std::integral T>
constexpr T floor_mod(T value, std::type_identity_t<T> divisor) {
  return value - floor_div(value, divisor) * divisor;
}

template <std::integral T>
constexpr T ceil_div(T value, std::type_identity_t<T> divisor) {
  return value / divisor + (value % divisor > T{0} ? 1 : 0);
}

template <std::integral T>
constexpr T round_down(T value, std::type_identity_t<T> multiple) {
  return floor_div(value, multiple) * multiple;
}

template <std::integral T>
constexpr T round_up(T value, std::type_identity_t<T> multiple) {
  return ceil_div(value, multiple) * multiple;
}

// For sizes that come from a user or a file.
inline std::int64_t checked_multiply(std::int64_t a, std::int64_t b) {
  std::int64_t product = 0;
  if (__builtin_mul_overflow(a, b, &product)) fail("the size {} x {} is too large", a, b);
  return product;
}

}  // namespace gaso
