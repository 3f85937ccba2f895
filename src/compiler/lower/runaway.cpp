#include "lower/runaway.hpp"

#include "base/error.hpp"

namespace gaso::lower {

int own_operations(const ir::Function& code, ir::Id loop) {
  int operations = 1;
  int depth = 1;
  for (ir::Id id = loop + 1; depth > 0; ++id) {
    if (code[id].op == ir::Op::loop) ++depth;
    if (code[id].op == ir::Op::end_loop) --depth;
    if (depth == 1) ++operations;
  }
  return operations;
}

void reject_runaway(const Kernel& kernel) {
  fail(
      "a loop in {} never ends for some pixel, or takes over {} million operations there; check "
      "its test for values such as 0 and NaN",
      kernel.open_ended, most_loop_operations / 1'000'000);
}

}  // namespace gaso::lower
