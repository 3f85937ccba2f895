#include "opt/passes.hpp"

namespace gaso::opt {

ir::Function optimize(ir::Function function, const Geometry& geometry) {
  function = resolve_samples(std::move(function), geometry);
  function = add_whole_samples(std::move(function), geometry);
  function = tabulate(std::move(function), geometry);
  function = roll_loops(std::move(function));
  ir::verify(function);
  return function;
}

}  // namespace gaso::opt
