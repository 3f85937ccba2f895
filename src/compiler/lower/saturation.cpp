#include "lower/saturation.hpp"

namespace gaso::lower {

ir::Id unclamped_float(const ir::Function& code, ir::Id sample, int top, ir::Interval reach) {
  ir::Id real = code[sample].args[0];
  for (const auto& [op, limit] : {std::pair{ir::Op::min, top}, {ir::Op::max, 0}}) {
    const auto [value, bound, unused] = code[real].args;
    if (code[real].op == op && code.bounds[bound].within(limit, limit + 0.99) &&
        code.bounds[value].within(reach.low, reach.high))
      real = value;
  }
  return real;
}

}  // namespace gaso::lower
