#include "ir/span.hpp"

#include <algorithm>

namespace gaso::ir {

void widen_to(Span& span, Span more) {
  if (more.empty()) return;
  span = span.empty() ? more : Span{std::min(span.begin, more.begin), std::max(span.end, more.end)};
}

Span after_border(Reach reach, Border border, int extent) {
  if (border == Border::wrap && !reach.inside(extent)) return {0, extent};
  if (border == Border::symmetric || border == Border::reflect101) {
    reach = {std::min(reach.low, std::int64_t{2} * (extent - 1) - reach.high),
             std::max(reach.high, -reach.low)};
  }
  const auto clamped = [&](std::int64_t p) {
    return static_cast<int>(std::clamp<std::int64_t>(p, 0, extent - 1));
  };
  return {clamped(reach.low), clamped(reach.high) + 1};
}

}  // namespace gaso::ir
