// LLVM's compiler and linker, behind an interface that needs none of its headers.
#pragma once

#include <memory>
#include <string>

#include "backend/cpu/routine.hpp"
#include "base/disk_cache.hpp"

namespace gaso::cpu {

// The optimised LLVM IR of every phase.
std::string emit_llvm(const lower::Plan& plan, const Processor& processor);
// An object file. Safe to call from several threads.
std::string compile_phase(const lower::Kernel& kernel, const lower::Phase& phase,
                          const Processor& processor, const DiskCache& cache);

struct Routines {
  RoutineFunction group = nullptr;
  RoutineFunction pixel = nullptr;
};

// Owns the memory of the code that it loads.
class Linker {
 public:
  Linker();
  Linker(const Linker&) = delete;
  Linker& operator=(const Linker&) = delete;
  ~Linker();

  Routines load(const std::string& object);

 private:
  struct State;
  std::unique_ptr<State> state_;
};

}  // namespace gaso::cpu
