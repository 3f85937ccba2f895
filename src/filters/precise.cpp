#include "filters/precise.hpp"

namespace gaso::filters {
namespace {

using ir::Value;

// Knuth's two-sum.
Precise exact_sum(Value a, Value b) {
  const Value head = a + b;
  const Value part_of_b = head - a;
  const Value lost_of_a = a - (head - part_of_b);
  return {head, lost_of_a + (b - part_of_b)};
}

}  // namespace

Precise exactly(Value number) { return {number, number.builder->real(0)}; }

Precise sum(const Precise& a, const Precise& b) {
  const Precise heads = exact_sum(a.head, b.head);
  return {heads.head, heads.tail + (a.tail + b.tail)};
}

Precise product(const Precise& a, Value b) {
  const Value head = a.head * b;
  return {head, fma(a.tail, b, fma(a.head, b, -head))};
}

Precise ratio(const Precise& a, const Precise& b) {
  const Precise divisor = normalised(b);
  const Value scale = 1 / divisor.head;
  const Value head = a.head * scale;
  const Value remainder = fma(-head, divisor.head, a.head) + a.tail;
  return {head, fma(-head, divisor.tail, remainder) * scale};
}

Precise normalised(const Precise& a) { return exact_sum(a.head, a.tail); }

}  // namespace gaso::filters
