#include "opt/passes.hpp"

namespace gaso::opt {

ir::Function optimize(ir::Function function, const Geometry& /*geometry*/) {
  ir::verify(function);
  return function;
}

}  // namespace gaso::opt
