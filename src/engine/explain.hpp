#pragma once

#include <optional>
#include <string>
#include <vector>

#include "gaso/pipeline.hpp"
#include "shader/pass_report.hpp"

namespace gaso::engine {

struct StageReport {
  std::string name;
  int width = 0;
  int height = 0;
  int channels = 0;
  std::string placement;  // "inlined", "tile" (shared memory or cache), "temporary" or "output".
};

// What NVRTC made of a kernel.
struct MachineCodeReport {
  std::string architecture;
  int registers = 0;  // For each thread, as are the spills.
  std::int64_t spill_bytes = 0;
  std::int64_t shared_bytes = 0;  // For each block.
  int widest_load = 0;            // In bytes, from global memory.
  int widest_store = 0;
  std::optional<double> occupancy;  // From 0 to 1.
};

struct KernelReport {
  std::vector<StageReport> stages;
  std::string schedule;  // In words: the block, and the pixels that a thread or vector takes.
  std::int64_t bytes_read = 0;  // For the whole batch, counting each image once.
  std::int64_t bytes_written = 0;
  std::int64_t tile_bytes = 0;  // Shared memory for a block, or scratch for a CPU thread.
  std::optional<MachineCodeReport> machine_code;  // For CUDA, if NVRTC is there.
};

struct Explanation {
  Device device;
  Layout input;
  Layout output;
  std::vector<KernelReport> kernels;  // One for each launch.
  std::int64_t temporary_bytes = 0;   // Whole images held between kernels.
  std::vector<shader::PassReport> passes;
};

enum class Code : std::uint8_t { ir, cuda, llvm, glsl };

// Neither of these needs the device to be present.
Explanation explain(const Pipeline& pipeline, const Layout& input, Device device,
                    const CompileOptions& options);
// `device` is for the IR; the other kinds of code choose their own.
std::string emit(const Pipeline& pipeline, const Layout& input, Device device,
                 const CompileOptions& options, Code code);

}  // namespace gaso::engine
