#pragma once

#include "lower/backend.hpp"

namespace gaso::test {

// Compiles the CUDA that gaso emits as host C++, and runs its threads one after another. In a
// sanitizer build every access that a kernel makes is checked, its alignment too.
std::shared_ptr<const lower::Backend> host_cuda_backend();
bool has_host_compiler();

}  // namespace gaso::test
