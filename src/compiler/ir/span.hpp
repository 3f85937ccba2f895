// Runs of columns or rows.
#pragma once

#include "ir/function.hpp"

namespace gaso::ir {

// From `begin` up to, but without, `end`.
struct Span {
  std::int32_t begin = 0;
  std::int32_t end = 0;

  int size() const { return end - begin; }
  bool empty() const { return end <= begin; }
};

// From `low` to `high`, both included.
struct Reach {
  std::int64_t low = 0;
  std::int64_t high = 0;

  bool single() const { return low == high; }
  bool inside(int extent) const { return low >= 0 && high < extent; }
  bool operator==(const Reach&) const = default;
};

inline Reach hull(Reach a, Reach b) { return {std::min(a.low, b.low), std::max(a.high, b.high)}; }

// Makes `span` cover `more` too.
void widen_to(Span& span, Span more);
// The pixels that reads within `reach` take under `border`.
Span after_border(Reach reach, Border border, int extent);

}  // namespace gaso::ir
