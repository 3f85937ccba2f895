// Four ways to reverse an array of any length. The benchmark times them too.
#pragma once

#include <array>

#include "example.hpp"

namespace reversal {

constexpr auto source = R"(
// One block, whose threads take turns along the array.
extern "C" __global__ void one_block(const int* in, int* out, int count) {
  for (int i = threadIdx.x; i < count; i += blockDim.x) out[i] = in[count - 1 - i];
}

// A thread for each element. The last block may have threads to spare.
extern "C" __global__ void many_blocks(const int* in, int* out, int count) {
  const int i = blockIdx.x * blockDim.x + threadIdx.x;
  if (i < count) out[i] = in[count - 1 - i];
}

// Each block turns its piece round in shared memory, so that it reads and writes forwards.
extern "C" __global__ void shared_memory(const int* in, int* out, int count) {
  extern __shared__ int piece[];
  const int first = blockIdx.x * blockDim.x;
  const int size = min(count - first, (int)blockDim.x);
  const int i = threadIdx.x;
  if (i < size) piece[size - 1 - i] = in[first + i];
  __syncthreads();
  if (i < size) out[count - first - size + i] = piece[i];
}

// Each thread writes four elements at once. An int4 must be aligned to 16 bytes, so unless the
// count is a multiple of four, the elements come from two of them.
extern "C" __global__ void sixteen_bytes(const int* in, int* out, int count) {
  const int i = blockIdx.x * blockDim.x + threadIdx.x;
  const int quads = count / 4;
  const int extra = count % 4;
  if (i == 0 || i >= quads) {
    for (int j = 4 * i; j < min(4 * i + 4, count); ++j) out[j] = in[count - 1 - j];
    return;
  }
  const int4* from = (const int4*)in + (quads - 1 - i);
  const int4 a = from[0];
  const int4 b = extra != 0 ? from[1] : a;
  ((int4*)out)[i] = extra == 0   ? int4{a.w, a.z, a.y, a.x}
                    : extra == 1 ? int4{b.x, a.w, a.z, a.y}
                    : extra == 2 ? int4{b.y, b.x, a.w, a.z}
                                 : int4{b.z, b.y, b.x, a.w};
})";

struct Way {
  const char* kernel;
  cuda::Launch shape;
};

inline std::array<Way, 4> ways(std::size_t count) {
  constexpr std::size_t threads = 256;
  return {{{"one_block", {.grid = {1}, .block = {1024}}},
           {"many_blocks", cuda::cover({count}, {threads})},
           {"shared_memory", cuda::cover({count}, {threads}, threads * sizeof(int))},
           {"sixteen_bytes", cuda::cover({(count + 3) / 4}, {threads})}}};
}

// Checks each way, and returns its time. The copy that sets the pace comes last.
inline std::vector<double> check_and_time(const cuda::Module& module, int count, int runs) {
  const cuda::Stream stream(module.context());
  std::vector<int> values = example::random_values<int>(count, 1'000'000'000);
  cuda::Buffer<int> in(module.context(), count);
  cuda::Buffer<int> out(module.context(), count);
  cuda::copy(values, in, stream);
  std::ranges::reverse(values);

  std::vector<double> times;
  for (const Way& way : ways(count)) {
    const cuda::Kernel kernel = module.kernel(way.kernel);
    cuda::fill_async(out, -1, stream);
    const auto launch = [&] { kernel.launch(way.shape, stream, in, out, count); };
    times.push_back(example::milliseconds(stream, launch, runs));
    example::check(example::download(out, stream) == values, way.kernel);
  }
  times.push_back(example::milliseconds(stream, [&] { cuda::copy_async(in, out, stream); }, runs));
  return times;
}

inline void report(const std::vector<double>& times, std::size_t count) {
  const auto all = ways(count);
  for (std::size_t i = 0; i < times.size(); ++i) {
    example::report(i < all.size() ? all[i].kernel : "copy", times[i], 2 * count * sizeof(int));
  }
}

}  // namespace reversal
