// The kernels of the operations on whole images. Sizes are arguments, so one kernel serves all.
#pragma once

#include <string>
#include <vector>

#include "gaso/cuda/kernel.hpp"
#include "lower/backend.hpp"

namespace gaso::gpu {

// One launch, with a row of blocks for each frame.
struct PassKernel {
  struct Number {
    std::string_view name;
    std::int64_t value = 0;
  };

  std::string code;  // Its settings, and the function `run`.
  std::vector<Number> numbers;
  std::int64_t blocks = 1;
  int threads = 1;
  std::int64_t scratch_bytes = 0;  // For each frame. All passes over a part agree on it.
  int records = 0;  // If frames may differ, how many have their own arguments in one launch.
  bool keeps_registers = false;  // If not, the assembler may spill some to fit more blocks.
};

// What the device's `Arguments` holds.
struct PassArguments {
  lower::Plane source;
  lower::Plane result;
  lower::Plane scratch;
  std::array<std::int64_t, 12> numbers{};
};

// Of a kernel that has a task.
PassKernel pass_kernel(const lower::Kernel& kernel);
// The code with the types and helpers that it needs. Given CUDA's built-ins, it is plain C++.
std::string portable_source(const PassKernel& pass);
std::string cuda_source(const PassKernel& pass);

// For all the plan's passes, which take turns with it.
std::int64_t pass_scratch_bytes(const lower::Plan& plan);
// For one pass over these runs of frames. Each keeps its own part until the task's last pass.
std::int64_t pass_scratch_bytes(std::span<const lower::Arguments> runs);
PassArguments pass_arguments(const PassKernel& pass, const lower::Kernel& kernel,
                             std::span<const lower::Plane> planes, std::byte* scratch, int frame);
// `example` is the pass of the plan's own kernel, and `block` is reused from call to call.
void launch_pass(const cuda::Kernel& compiled, const PassKernel& example,
                 std::span<const lower::Arguments> runs, std::byte* scratch,
                 std::vector<std::int64_t>& block, const cuda::StreamRef& stream);

}  // namespace gaso::gpu
