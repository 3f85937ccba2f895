#include "base/error.hpp"

namespace gaso {

void broken_invariant(std::string_view what) {
  fail<InternalError>("internal error: {}; please report this as a bug", what);
}

}  // namespace gaso
