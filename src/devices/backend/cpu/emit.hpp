#pragma once

#include <memory>

#include "backend/cpu/processor.hpp"
#include "lower/plan.hpp"

namespace llvm {
class LLVMContext;
class Module;
}  // namespace llvm

namespace gaso::cpu {

// A module with the RoutineFunctions "group" and "pixel". What it reads of the plan must be in
// `fingerprint_of` too.
std::unique_ptr<llvm::Module> emit_phase(llvm::LLVMContext& context, const lower::Kernel& kernel,
                                         const lower::Phase& phase, const Processor& processor);

}  // namespace gaso::cpu
