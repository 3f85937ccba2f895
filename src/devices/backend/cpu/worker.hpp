// Runs a kernel's blocks on one thread.
#pragma once

#include "backend/cpu/jit.hpp"
#include "lower/host_backend.hpp"

namespace gaso::cpu {

struct CompiledPhase {
  Routines routines;
  int lanes = 1;
  bool gathers_rows = false;
};

struct CompiledKernel {
  const lower::Kernel* kernel = nullptr;
  std::vector<CompiledPhase> phases;
  std::vector<bool> read_by_lanes;  // For each buffer, whether lanes read it at different places.
};

// The scratch memory that a thread needs.
struct Room {
  // `bound` is that kernel with some frame's sizes.
  void include(const CompiledKernel& compiled, const lower::Kernel& bound);

  std::int64_t tile_bytes = 0;
  std::int64_t halo_copy_bytes = 0;
};

class Worker {
 public:
  // Makes room for the tiles of any of `kernels`.
  explicit Worker(std::span<const CompiledKernel> kernels);

  void make(const Room& room);
  // Blocks are numbered along rows, and frame after frame.
  void run_block(const CompiledKernel& compiled, const lower::Arguments& arguments,
                 std::int64_t block);

 private:
  void bind_images(const CompiledKernel& compiled, const lower::Arguments& arguments, int frame);
  void bind_tile(const lower::Buffer& tile, lower::Span columns, lower::Span rows);
  // `call` runs a routine, on some planes, over some of the columns.
  template <class Call>
  void run_phase(const lower::Kernel& kernel, const lower::Phase& phase,
                 const CompiledPhase& compiled, lower::Span columns, int block_row,
                 const Call& call);

  lower::HostScratch scratch_;
  lower::HostScratch halo_copies_;
  std::vector<const void*> tables_;
  std::vector<HostPlane> planes_;
  std::vector<HostPlane> margin_planes_;  // With halo copies in place of their buffers.
  // Gathers need rows of at least a word, and those over several rows take 32-bit offsets.
  bool has_words_ = true;
  bool is_near_ = true;
};

}  // namespace gaso::cpu
