// A 3x3 mean through a texture, beside the kernel that gaso generates for the same filter.
#include <cstdint>

#include "example.hpp"
#include "gaso/gaso.hpp"

namespace {

// The texture unit clamps the coordinates, so the edges need no code.
constexpr auto source = R"(
extern "C" __global__ void mean3(cudaTextureObject_t in, unsigned char* out, size_t pitch,
                                 int width, int height) {
  const int x = blockIdx.x * blockDim.x + threadIdx.x;
  const int y = blockIdx.y * blockDim.y + threadIdx.y;
  if (x >= width || y >= height) return;
  int sum = 0;
  for (int dy = -1; dy <= 1; ++dy) {
    for (int dx = -1; dx <= 1; ++dx) sum += tex2D<unsigned char>(in, x + dx + 0.5f, y + dy + 0.5f);
  }
  out[y * pitch + x] = sum / 9;
})";

using Bytes = std::vector<std::uint8_t>;
using Plane = cuda::PitchedBuffer<std::uint8_t>;

// A texture's pitch must be a multiple of 32 bytes. This width is not, so the rows need padding.
constexpr int width = 8191;
constexpr int height = 8192;
constexpr cuda::Extent size{width, height};

Bytes measure(const char* what, Plane& out, const cuda::Stream& stream,
              const std::function<void()>& enqueue) {
  Bytes result(size.width * size.height);
  cuda::fill_async(out, 0, stream);
  example::report(what, example::milliseconds(stream, enqueue), 2 * result.size());
  cuda::copy(out, result, stream);
  return result;
}

gaso::View view_of(Plane& plane) {
  const gaso::Layout layout{width, height, gaso::Format::parse("gray8")};
  gaso::View view = gaso::packed_view(plane.data(), layout, gaso::Device::cuda());
  view.planes[0].row_stride = static_cast<std::ptrdiff_t>(plane.pitch());
  view.planes[0].frame_stride = view.planes[0].row_stride * height;
  return view;
}

void texture_mean() {
  const auto context = cuda::Context::primary();
  const cuda::Stream stream(context);
  Plane in(context, size);
  Plane out(context, size);
  cuda::copy(example::random_values<std::uint8_t>(size.width * size.height, 255), in, stream);

  const cuda::Texture texture(context, in.view(), {.address = cuda::Address::clamp});
  const cuda::Kernel kernel = cuda::Module::from_source(context, source).kernel("mean3");
  const Bytes by_hand = measure("through a texture", out, stream, [&] {
    kernel.launch(cuda::cover(size, {32, 8}), stream, texture, out, out.pitch(), width, height);
  });

  constexpr auto chain = "box(3, round=down, border=clamp)";
  const gaso::View from = view_of(in);
  const gaso::View to = view_of(out);
  const gaso::Program program = gaso::Pipeline::parse(chain).compile(from.layout, from.device);
  gaso::Runner runner = program.runner(stream.native());
  const Bytes generated = measure(chain, out, stream, [&] { runner.run(from, to); });
  example::check(by_hand == generated, "mean3");
}

}  // namespace

int main() { return example::run(texture_mean, source); }
