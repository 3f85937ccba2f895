// Runs the GPU's passes over whole images on the host. Their threads meet at barriers and exchange
// values, so each is a coroutine.
#pragma once

#include <string>

#include "lower/backend.hpp"

namespace gaso::test {

// C++ for those of the plan's kernels that are passes, to be compiled into a library.
std::string host_pass_source(const lower::Plan& plan);
void run_host_pass(void* library, std::size_t index, const lower::Arguments& arguments,
                   std::byte* scratch);

}  // namespace gaso::test
