// Runs a kernel's blocks on one thread.
#pragma once

#include "backend/cpu/jit.hpp"
#include "lower/backend.hpp"

namespace gaso::cpu {

struct CompiledPhase {
  Routines routines;
  int lanes = 1;
};

struct CompiledKernel {
  const lower::Kernel* kernel = nullptr;
  std::vector<CompiledPhase> phases;
  std::vector<const void*> tables;
};

class Worker {
 public:
  // Makes room for the tiles of any of `kernels`.
  explicit Worker(std::span<const CompiledKernel> kernels);

  // Blocks are numbered along rows, and frame after frame.
  void run_block(const CompiledKernel& compiled, const lower::Arguments& arguments,
                 std::int64_t block);

 private:
  void bind_images(const lower::Kernel& kernel, const lower::Arguments& arguments, int frame);
  void bind_tile(const lower::Buffer& tile, lower::Span columns, lower::Span rows);

  std::shared_ptr<void> scratch_;
  std::vector<HostPlane> planes_;
};

}  // namespace gaso::cpu
