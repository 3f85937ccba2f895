#include "backend/cuda/tables.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <bit>

#include "backend/cuda/emit.hpp"
#include "base/arithmetic.hpp"

namespace gaso::gpu {
namespace {

constexpr std::string_view resampling_source =
#include "resampling.hpp.text"
    ;
constexpr std::size_t table_threads = 64;
constexpr int least_capacity = 8;

}  // namespace

int table_capacity(const lower::Plan& plan) {
  const std::size_t jobs =
      std::max<std::size_t>(plan.table_slots.size() * plan.input.frames, least_capacity);
  return static_cast<int>(
      std::min(std::bit_ceil(jobs), plan.target.argument_bytes / sizeof(lower::TableJob)));
}

std::string table_source(int capacity) {
  // Inlining everything pays for a batch's tables, but would make this the slowest kernel of one
  // image's plan to compile.
  return fmt::format(R"cu(#define GASO_CALLED __device__ {}
{}
struct Job {{ gaso::tasks::WeightTable layout; unsigned* memory; }};
struct Jobs {{ Job at[{}]; }};
{}extern "C" __global__ void {}(const IN_PLACE Jobs jobs) {{{}
  const Job job = jobs.at[blockIdx.y];
  const int output = blockIdx.x * blockDim.x + threadIdx.x;
  if (output < job.layout.outputs()) job.layout.fill(output, job.memory);
}}
)cu",
                     capacity > least_capacity ? "" : "__noinline__", resampling_source, capacity,
                     in_place_macro, kernel_name, await_earlier_kernels);
}

void launch_tables(const cuda::Kernel& compiled, std::span<const lower::TableJob> jobs,
                   std::vector<lower::TableJob>& block, const cuda::StreamRef& stream) {
  while (!jobs.empty()) {
    const std::size_t count = std::min(jobs.size(), block.size());
    int outputs = 0;
    for (const lower::TableJob& job : jobs.first(count))
      outputs = std::max(outputs, job.layout.outputs());
    std::ranges::copy(jobs.first(count), block.begin());
    compiled.launch_packed(
        {{ceil_div<std::size_t>(outputs, table_threads), count}, {table_threads}}, stream,
        std::as_bytes(std::span(block)));
    jobs = jobs.subspan(count);
  }
}

}  // namespace gaso::gpu
