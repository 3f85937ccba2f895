// A thread for each place, and then one for each request.
#include <fmt/format.h>

#include "backend/cuda/tasks/operations.hpp"
#include "base/arithmetic.hpp"

namespace gaso::gpu {
namespace {

constexpr std::string_view clear_cells = R"cu(
DEVICE void run(const Arguments& a) {
  const i64 at = i64(blockIdx.x) * threads + threadIdx.x;
  if (at < a.width * a.height) a.result.row<unsigned>(at / a.width)[at % a.width] = 0;
}
)cu";

constexpr std::string_view combine_cells = R"cu(
DEVICE void run(const Arguments& a) {{
  const unsigned across = (a.columns + threads - 1) / threads, width = a.width;
  const int x = blockIdx.x % across * threads + threadIdx.x;
  if (x >= a.columns) return;
  const uint2 request = __ldg(a.source.row<uint2>(blockIdx.x / across) + x);
  if (request.y == 0 || request.x / width >= a.height) return;
  {}(a.result.row<unsigned>(request.x / width) + request.x % width, request.y);
}}
)cu";

}  // namespace

PassKernel kernel_for(const tasks::Scatter& scatter, const tasks::Part& part, tasks::Step step) {
  constexpr int threads = 256;
  constexpr std::array functions{"atomicAdd", "atomicMax", "atomicOr", "atomicXor"};
  const auto [width, height] = scatter.places;
  if (step == tasks::Step::clear) {
    return {.code = std::string(clear_cells),
            .numbers = {{"width", width}, {"height", height}},
            .blocks = ceil_div(std::int64_t{width} * height, threads),
            .threads = threads};
  }
  return {.code = fmt::format(combine_cells, functions.at(static_cast<std::size_t>(scatter.rule))),
          .numbers = {{"width", width}, {"height", height}, {"columns", part.size.width}},
          .blocks = std::int64_t{ceil_div(part.size.width, threads)} * part.size.height,
          .threads = threads};
}

}  // namespace gaso::gpu
