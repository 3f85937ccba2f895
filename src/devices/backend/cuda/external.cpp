#include "backend/cuda/external.hpp"

#include <fmt/format.h>

#include <algorithm>

#include "backend/cuda/arguments.hpp"
#include "graph/external.hpp"

namespace gaso::gpu {
namespace {

struct PictureArgument {
  std::byte* data = nullptr;
  std::int64_t row_stride = 0;
  std::int64_t frame_stride = 0;
  Size size;
};

constexpr std::string_view picture_type = R"(namespace gaso {
template <class T, int Channels>
struct Picture {
  typedef T Sample;
  static constexpr int channels = Channels;
  T* data;
  long long row_stride, frame_stride;
  int width, height;
  __device__ T* row(int y) const {
    return (T*)((char*)data + y * row_stride + blockIdx.z * frame_stride);
  }
  __device__ T& operator()(int x, int y, int channel = 0) const {
    return row(y)[x * Channels + channel];
  }
};
template <class A, class B> constexpr bool same_type = false;
template <class A> constexpr bool same_type<A, A> = true;
)";

std::string_view sample_type(const Format& format) {
  if (format.type == SampleType::u8) return "unsigned char";
  return format.type == SampleType::f32 ? "float" : "unsigned short";
}

}  // namespace

std::string external_source(const graph::External& external) {
  std::string members;
  for (const graph::External::Value& value : external.values) {
    members += fmt::format("float {}{}; ", value.name,
                           value.is_list ? fmt::format("[{}]", value.numbers.size()) : "");
  }
  return fmt::format(
      R"cu({0}typedef Picture<const {1}, {2}> Input;
typedef Picture<{3}, {4}> Output;
struct Values {{ {5}}};
}}
#line 1
{6}
static_assert(gaso::same_type<decltype(&{7}), void (*)({8})>, "the kernel must be __global__ void {7}({8})");
)cu",
      picture_type, sample_type(external.input), external.input.channel_count(),
      sample_type(external.output), external.output.channel_count(), members, external.source,
      external.kernel,
      members.empty() ? "gaso::Input, gaso::Output" : "gaso::Input, gaso::Output, gaso::Values");
}

void launch_external(const cuda::Kernel& compiled, const lower::Kernel& kernel,
                     const lower::Arguments& arguments, const cuda::StreamRef& stream) {
  struct {
    std::array<PictureArgument, 2> pictures;
    std::array<std::uint32_t, 1000> values;
  } block;
  const std::size_t size = sizeof block.pictures + arguments.uniforms.size_bytes();
  const auto extent = [](Size sides, int depth) {
    return cuda::Extent{static_cast<std::size_t>(sides.width),
                        static_cast<std::size_t>(sides.height), static_cast<std::size_t>(depth)};
  };
  for (int frame = 0, count = 0; frame < arguments.frames; frame += count) {
    count = std::min(arguments.frames - frame, longest_grid_side);
    std::ranges::copy(arguments.uniforms, block.values.begin());
    for (std::size_t index = 0; index < block.pictures.size(); ++index) {
      const lower::Plane& plane = arguments.planes[index];
      block.pictures[index] = {plane.row(0, frame), plane.row_stride, plane.frame_stride,
                               kernel.buffers[index].size};
    }
    compiled.launch_packed({extent(kernel.grid, count), extent(kernel.block, 1)}, stream,
                           std::as_bytes(std::span(&block, 1)).first(size));
  }
}

}  // namespace gaso::gpu
