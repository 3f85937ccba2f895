// Where a read lands, as a function of the pixel that is being computed.
#pragma once

#include "lower/plan.hpp"

namespace gaso::lower {

// From `low` to `high`, both included.
struct Reach {
  std::int64_t low = 0;
  std::int64_t high = 0;

  bool single() const { return low == high; }
  bool inside(int extent) const { return low >= 0 && high < extent; }
};

// `(scale·p + bias) / divisor`, or that entry of `table`, plus `offset`, where p is x or y.
struct Coordinate {
  enum class Kind : std::uint8_t { affine, table, unknown };

  Kind kind = Kind::unknown;
  std::int64_t scale = 0;
  std::int64_t divisor = 1;
  Reach bias;
  Reach offset;
  const ir::Table* table = nullptr;
  bool scattered = false;   // The offset may differ from pixel to pixel.
  bool compiled_in = true;  // No part of it is passed at run time or changes in a loop.

  // Neighbouring pixels read evenly spaced places.
  bool regular() const { return kind == Kind::affine && !scattered; }
  // Exactly `scale·p + offset.low`, with both known to the compiler.
  bool fixed() const { return regular() && divisor == 1 && compiled_in && offset.single(); }

  // Where it can land for p in `span`, before any border. Not for unknown coordinates.
  Reach reach(Span span) const;
  // The part of `span` for which the coordinate stays within `extent`.
  Span inside(Span span, std::int64_t extent) const;
};

// The value `id` as a function of x (axis 0) or y (axis 1).
Coordinate coordinate_of(const ir::Function& function, ir::Id id, int axis);
// One that lands wherever either does.
Coordinate merged(const Coordinate& a, const Coordinate& b);

// The largest of 1, 2 and 4 that divides every entry.
int common_factor(const ir::Table& table);

// The pixels that reads within `reach` take under `border`.
Span after_border(Reach reach, ir::Border border, int extent);

}  // namespace gaso::lower
