// A filter that is planned again for each size mostly gets the code that it had before. Emitting
// that code only to recognise it would take several times as long as the planning.
#pragma once

#include <string>

#include "backend/cpu/processor.hpp"
#include "lower/plan.hpp"

namespace gaso::cpu {

// A digest of everything that `emit_phase` reads, for one processor.
std::string fingerprint_of(const lower::Kernel& kernel, const lower::Phase& phase,
                           const Processor& processor);

}  // namespace gaso::cpu
