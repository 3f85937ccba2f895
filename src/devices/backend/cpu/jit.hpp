// LLVM's compiler and linker, behind an interface that needs none of its headers.
#pragma once

#include <memory>
#include <string>

#include "backend/cpu/routine.hpp"
#include "base/disk_cache.hpp"
#include "base/recent.hpp"

namespace gaso::cpu {

// The optimised LLVM IR of every phase.
std::string emit_llvm(const lower::Plan& plan, const Processor& processor);

struct Routines {
  RoutineFunction group = nullptr;
  RoutineFunction pixel = nullptr;
  std::shared_ptr<const void> memory;  // Of their code.
};

// Each is kept by a digest of its code, and by the fingerprint of its phase.
using LoadedRoutines = Recent<std::string, Routines>;

// Makes phases into machine code, for any number of threads at once.
class Loader {
 public:
  Loader(const Processor& processor, const DiskCache& cache, LoadedRoutines& loaded);

  Routines load(const lower::Kernel& kernel, const lower::Phase& phase) const;

 private:
  class Linker;

  Routines emit_and_load(const lower::Kernel& kernel, const lower::Phase& phase) const;

  const Processor& processor_;
  const DiskCache& cache_;
  LoadedRoutines& loaded_;
  std::shared_ptr<Linker> linker_;
};

}  // namespace gaso::cpu
