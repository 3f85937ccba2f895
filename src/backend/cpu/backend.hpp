#pragma once

#include "backend/cpu/processor.hpp"
#include "lower/backend.hpp"

namespace gaso::cpu {

std::shared_ptr<const lower::Backend> make_backend(const Processor& processor = Processor::host());

// The threads that a run uses.
int thread_count();

}  // namespace gaso::cpu
