#include "opt/passes.hpp"

namespace gaso::opt {

ir::Function optimize(ir::Function function, const Geometry& geometry) {
  function = resolve_samples(std::move(function), geometry);
  ir::verify(function);
  return function;
}

}  // namespace gaso::opt
