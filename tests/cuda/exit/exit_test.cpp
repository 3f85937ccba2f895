// Objects with static lifetime must not spoil the exit status.
#include <cstdio>
#include <optional>

#include "gaso/cuda.hpp"

namespace cuda = gaso::cuda;

namespace {

// Made before the driver starts, and so destroyed after its exit handler has run.
struct {
  std::optional<cuda::Buffer<int>> buffer;
  std::optional<cuda::Buffer<int>> ordered;
  std::optional<cuda::Array<float>> in_own_context;
} early;

}  // namespace

int main() try {
  if (const auto reason = cuda::why_unavailable()) {
    std::printf("skipped: %s\n", reason->c_str());
    return 77;
  }
  const auto context = cuda::Context::primary();
  early.buffer.emplace(context, 1024);
  early.ordered = cuda::Buffer<int>::on_stream(cuda::Stream(context), 1024);
  early.in_own_context.emplace(cuda::Context::create(), cuda::Extent{4, 4});
  static const cuda::PinnedBuffer<int> late(context, 1024);
} catch (const std::exception& error) {
  std::fprintf(stderr, "error: %s\n", error.what());
  return 1;
}
