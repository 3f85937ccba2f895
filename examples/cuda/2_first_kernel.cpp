// A first kernel: every thread writes which block and which thread it is.
#include "example.hpp"

namespace {

constexpr auto source = R"(
extern "C" __global__ void write_index(int* out) {
  out[blockIdx.x * blockDim.x + threadIdx.x] = 1000 * blockIdx.x + threadIdx.x;
})";

void first_kernel() {
  const auto context = cuda::Context::primary();
  const cuda::Stream stream(context);
  const cuda::Kernel kernel = cuda::Module::from_source(context, source).kernel("write_index");

  constexpr int blocks = 8;
  constexpr int threads = 64;
  cuda::Buffer<int> out(context, std::size_t{blocks} * threads);
  // A launch only queues the kernel. The copy that follows it on the stream waits for it.
  const auto launch = [&] { kernel.launch({.grid = {blocks}, .block = {threads}}, stream, out); };
  launch();
  const std::vector<int> values = example::download(out, stream);

  for (int i = 0; i < blocks * threads; ++i) {
    example::check(values[i] == 1000 * (i / threads) + i % threads, "write_index");
  }
  std::printf("write_index %.1f us\n", 1000 * example::milliseconds(stream, launch));
}

}  // namespace

int main() { return example::run(first_kernel, source); }
