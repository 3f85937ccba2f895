#pragma once

#include "backend/cpu/processor.hpp"
#include "backend/cpu/threads.hpp"
#include "lower/backend.hpp"

namespace gaso::cpu {

std::shared_ptr<const lower::Backend> make_backend(const Processor& processor = Processor::host());

}  // namespace gaso::cpu
