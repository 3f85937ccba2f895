// Where a read lands, as a function of the pixel that is being computed.
#pragma once

#include "graph/number.hpp"
#include "ir/span.hpp"

namespace gaso::lower {

using ir::Reach;
using ir::Span;

// `(scale·p + bias) / divisor`, or that entry of `table`, plus `offset`, where p is x or y.
// Those are the example's numbers, and `terms` say how another frame's differ.
struct Coordinate {
  enum class Kind : std::uint8_t { affine, table, unknown };

  // The offset or the bias moves by `factor` for each 1 that a slot is above its example.
  struct Term {
    int slot = 0;
    int example = 0;
    Reach factor;
    bool is_in_bias = false;

    bool operator==(const Term&) const = default;
  };

  Kind kind = Kind::unknown;
  std::int64_t scale = 0;
  std::int64_t divisor = 1;
  Reach bias;
  Reach offset;
  const ir::Table* table = nullptr;
  bool scattered = false;   // The offset may differ from pixel to pixel.
  bool compiled_in = true;  // No part of it is passed at run time or changes in a loop.
  std::vector<Term> terms;

  // Neighbouring pixels read evenly spaced places.
  bool regular() const { return kind == Kind::affine && !scattered; }
  // Exactly `scale·p + offset.low`, with both known to the compiler.
  bool fixed() const { return regular() && divisor == 1 && compiled_in && offset.single(); }
  // Whether it may differ from call to call.
  bool varies() const { return !terms.empty() || (table != nullptr && table->slot >= 0); }

  // Where it can land for p in `span`, before any border. Not for unknown coordinates.
  Reach reach(Span span, graph::Slots slots = {}) const;
  // The part of `span` for which the coordinate stays within `extent`.
  Span inside(Span span, std::int64_t extent, graph::Slots slots = {}) const;
};

// The value `id` as a function of x (axis 0) or y (axis 1).
Coordinate coordinate_of(const ir::Function& function, ir::Id id, int axis);
// One that lands wherever either does.
Coordinate merged(const Coordinate& a, const Coordinate& b);

// The largest of 1, 2 and 4 that divides every entry.
int common_factor(const ir::Table& table);

}  // namespace gaso::lower
