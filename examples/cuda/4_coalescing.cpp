// Memory moves in 32-byte sectors, so a warp is fastest when its threads use neighbouring bytes.
#include "example.hpp"

namespace {

constexpr auto source = R"(
// Each load takes 4 bytes of every 12, so a warp touches three times the sectors that it uses.
extern "C" __global__ void records(const float3* in, float3* out, int count) {
  const int i = blockIdx.x * blockDim.x + threadIdx.x;
  if (i >= count) return;
  const float3 p = in[i];
  out[i] = float3{p.x + 2, p.y + 2, p.z + 2};
}

// The same work on all the xs, then all the ys, then all the zs.
extern "C" __global__ void separate_arrays(const float* in, float* out, int count) {
  const int i = blockIdx.x * blockDim.x + threadIdx.x;
  if (i >= count) return;
  const float3 p{in[i], in[count + i], in[2 * count + i]};
  out[i] = p.x + 2;
  out[count + i] = p.y + 2;
  out[2 * count + i] = p.z + 2;
}

extern "C" __global__ void scattered(const float* in, const int* where, float* out, int count) {
  const int i = blockIdx.x * blockDim.x + threadIdx.x;
  if (i < count) out[i] = in[where[i]];
}

extern "C" __global__ void scattered_texture(cudaTextureObject_t in, const int* where, float* out,
                                             int count) {
  const int i = blockIdx.x * blockDim.x + threadIdx.x;
  if (i < count) out[i] = tex1Dfetch<float>(in, where[i]);
})";

constexpr std::size_t count = 1 << 24;

// Times a kernel that takes `inputs`, an output and the count, and checks its output.
void measure(const cuda::Kernel& kernel, const std::vector<float>& expected, std::size_t bytes,
             const auto&... inputs) {
  const cuda::Stream stream(kernel.context());
  cuda::Buffer<float> out(kernel.context(), expected.size());
  cuda::fill_async(out, -1.0F, stream);
  const auto launch = [&] {
    kernel.launch(cuda::cover({count}, {256}), stream, inputs..., out, int{count});
  };
  example::report(kernel.name(), example::milliseconds(stream, launch), bytes);
  example::check(example::download(out, stream) == expected, kernel.name());
}

void coalescing() {
  const auto context = cuda::Context::primary();
  const auto module = cuda::Module::from_source(context, source);
  const auto values = example::random_values<float>(3 * count, 1'000'000);
  const auto places = example::random_values<int>(count, 3 * count - 1);
  cuda::Buffer<float> in(context, values.size());
  cuda::Buffer<int> where(context, count);
  cuda::copy(values, in, context);
  cuda::copy(places, where, context);

  std::vector<float> expected = values;
  for (float& value : expected) value += 2;
  measure(module.kernel("records"), expected, 24 * count, in);
  measure(module.kernel("separate_arrays"), expected, 24 * count, in);

  expected.resize(count);
  for (std::size_t i = 0; i < count; ++i) expected[i] = values[places[i]];
  const cuda::Texture texture(context, in.span());
  measure(module.kernel("scattered"), expected, 12 * count, in, where);
  measure(module.kernel("scattered_texture"), expected, 12 * count, texture, where);
}

}  // namespace

int main() { return example::run(coalescing, source); }
