// The meaning of the IR, one value at a time: the reference for every pass and back end.
#pragma once

#include <functional>
#include <span>

#include "ir/function.hpp"

namespace gaso::ir {

// The result of a node that depends only on its operands. `operand_type` is that of the first.
std::uint32_t compute(const Node& node, Type operand_type, std::uint32_t a, std::uint32_t b,
                      std::uint32_t c);

// The coordinate that `border` reads for `position`, or -1 where it gives zero.
int apply_border(Border border, int position, int extent);

class Interpreter {
 public:
  // Gives the bits that a load node finds at (x, y); applying its border is up to this function.
  using Loader = std::function<std::uint32_t(const Node& load, int x, int y)>;

  // `uniforms` has the bits for each of the function's, which must outlive this.
  Interpreter(const Function& function, std::vector<std::uint32_t> uniforms, Loader loader);

  // The bits of the results, valid until the next call.
  std::span<const std::uint32_t> run(int x, int y);

 private:
  // Returns the node after which to go on.
  Id finish_iteration(Id end);

  const Function& function_;
  std::vector<std::uint32_t> uniforms_;
  Loader loader_;
  std::vector<std::uint32_t> values_;
  std::vector<std::uint32_t> results_;
};

}  // namespace gaso::ir
