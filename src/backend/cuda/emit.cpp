#include "backend/cuda/emit.hpp"

#include <fmt/core.h>

#include <algorithm>

#include "backend/cuda/arguments.hpp"
#include "backend/cuda/statements.hpp"

namespace gaso::gpu {
namespace {

using lower::Buffer;
using lower::Kernel;
using lower::Phase;

// A store under `if` would draw its row's loads in after it, and they would no longer overlap.
// The minimum and maximum are spelt out because the compiler takes `a < b ? a : b` for fminf.
constexpr std::string_view device_functions = R"(#define DEVICE static __device__ __forceinline__
#define STORE_IF(type, instruction, ...)                                           \
  DEVICE void store_if(bool wanted, unsigned char* at, type v) {                   \
    asm volatile("{.reg .pred p; setp.ne.b32 p, %0, 0; @p st.global" instruction "}" \
                 :: "r"(int(wanted)), "l"(at), __VA_ARGS__);                       \
  }
STORE_IF(unsigned char, ".u8 [%1], %2;", "r"(int(v)))
STORE_IF(unsigned short, ".u16 [%1], %2;", "h"(v))
STORE_IF(unsigned, ".u32 [%1], %2;", "r"(v))
STORE_IF(uint2, ".v2.u32 [%1], {%2, %3};", "r"(v.x), "r"(v.y))
STORE_IF(uint4, ".v4.u32 [%1], {%2, %3, %4, %5};", "r"(v.x), "r"(v.y), "r"(v.z), "r"(v.w))
DEVICE float lesser(float a, float b) {
  asm("{.reg .pred p; setp.lt.f32 p, %0, %1; selp.f32 %0, %0, %1, p;}" : "+f"(a) : "f"(b));
  return a;
}
DEVICE float greater(float a, float b) {
  asm("{.reg .pred p; setp.gt.f32 p, %0, %1; selp.f32 %0, %0, %1, p;}" : "+f"(a) : "f"(b));
  return a;
}
DEVICE float half_to_float(unsigned short bits) {
  float value;
  asm("cvt.f32.f16 %0, %1;" : "=f"(value) : "h"(bits));
  return value;
}
DEVICE int float_to_half(float value) {
  unsigned short bits;
  asm("cvt.rn.f16.f32 %0, %1;" : "=h"(bits) : "f"(value));
  return bits;
}
)";

constexpr std::string_view type_names = R"(typedef unsigned char byte;
typedef unsigned short u16;
typedef unsigned u32;
)";

constexpr std::string_view helpers = R"(struct Place { int column, row, frame, thread; };
DEVICE int clamp(int row, Span rows) { return min(max(row, rows.begin), rows.end - 1); }
DEVICE int divide_signed(int a, int b) { return b == 0 ? 0 : b == -1 ? int(0 - u32(a)) : a / b; }
DEVICE int divide_unsigned(u32 a, u32 b) { return b == 0 ? 0 : a / b; }
)";

std::string declare_buffer(const Kernel& kernel, int index) {
  const Buffer& buffer = kernel.buffers[index];
  std::string text;
  if (buffer.home != Buffer::Home::tile) {
    text = fmt::format("  const Span rows{0} = {{0, a.sizes[{0}].height}};\n", index);
    for (int plane = buffer.first_plane; plane < buffer.first_plane + buffer.plane_count();
         ++plane) {
      text += fmt::format(
          "  byte* const p{0} = a.planes[{0}].data + frame * a.planes[{0}].frame_stride;\n", plane);
    }
    return text;
  }
  const auto phase =
      std::ranges::find(kernel.phases, index, &Phase::buffer) - kernel.phases.begin();
  text = fmt::format(
      "  const Span columns{0} = a.columns[place.column * {1} + {2}], rows{0} = a.rows[place.row * "
      "{1} + {2}];\n"
      "  const int origin{0} = rows{0}.begin * a.planes[{3}].row_stride + (columns{0}.begin & "
      "-{4}) * {5};\n",
      index, kernel.phases.size() - 1, phase, buffer.first_plane, lower::column_alignment(buffer),
      buffer.pixel_bytes());
  for (int plane = buffer.first_plane; plane < buffer.first_plane + buffer.plane_count(); ++plane) {
    text +=
        fmt::format("  const int p{0} = a.planes[{0}].tile_offset - origin{1};\n", plane, index);
  }
  return text;
}

std::string declare_rectangle(const Kernel& kernel, const Phase& phase) {
  if (&phase != &kernel.phases.back()) {
    return fmt::format("  const Span columns = columns{0}, rows = rows{0};\n", phase.buffer);
  }
  return fmt::format(
      "  const Span columns = {{place.column * {1}, min((place.column + 1) * {1}, "
      "a.sizes[{0}].width)}};\n"
      "  const Span rows = {{place.row * {2}, min((place.row + 1) * {2}, a.sizes[{0}].height)}};\n",
      phase.buffer, kernel.block.width, kernel.block.height);
}

// In the last phase, threads keep their columns whatever the interior, so warps stay aligned.
std::string open_group_loop(const Kernel& kernel, const Phase& phase) {
  const auto [width, height] = phase.shape;
  if (&phase != &kernel.phases.back()) {
    return fmt::format(
        R"(  const u32 across = last - first, groups = across * (u32(rows.end - rows.begin + {0} - 1) / {0});
  #pragma unroll 1
  for (u32 i = place.thread; i < groups; i += {1}) {{
    const int x = first + i % across, top = rows.begin + i / across * {0};
)",
        height, kernel.threads);
  }
  const int across = kernel.block.width / width;
  return fmt::format(R"(  #pragma unroll 1
  for (u32 round = 0; round < {3}; round += {2}) {{
    const u32 i = round + place.thread;
    const int x = place.column * {0} + i % {0}, top = rows.begin + i / {0} * {1};
    if (x < first || x >= last || top >= rows.end) continue;
)",
                     across, height, kernel.threads, across * (kernel.block.height / height));
}

std::string emit_phase(const Kernel& kernel, std::size_t index) {
  const Phase& phase = kernel.phases[index];
  std::string text = fmt::format(
      "\nDEVICE void phase{}(const Arguments& a, Place place, byte* tiles) {{\n"
      "  const int frame = place.frame;\n",
      index);
  for (int buffer = 0; buffer < std::ssize(kernel.buffers); ++buffer)
    text += declare_buffer(kernel, buffer);
  text += declare_rectangle(kernel, phase);
  text += fmt::format(R"(  int first = max(int(u32(columns.begin) / {0}), a.interiors[{1}].begin);
  int last = min(int(u32(columns.end) / {0}), a.interiors[{1}].end);
  if (first >= last) first = last = u32(columns.begin) / {0};
)",
                      phase.shape.width, index);
  text += open_group_loop(kernel, phase);
  text += fmt::format("    const int y = u32(top) / {};\n", phase.row_period);
  text += emit_routine(kernel, phase, phase.group, phase.shape.width);
  text += fmt::format(R"(  }}
  const u32 left = first * {0} - columns.begin, rim = left + columns.end - last * {0};
  #pragma unroll 1
  for (u32 i = place.thread; i < rim * (rows.end - rows.begin); i += {1}) {{
    const int x = i % rim + (i % rim < left ? columns.begin : last * {0} - left);
    const int y = rows.begin + i / rim, top = y;
)",
                      phase.shape.width, kernel.threads);
  return text + emit_routine(kernel, phase, phase.pixel, 1) + "  }\n}\n";
}

}  // namespace

std::string emit_phases(const Kernel& kernel) {
  std::string text = std::string(type_names) + declare_arguments(kernel) + std::string(helpers);
  for (std::size_t index = 0; index < kernel.phases.size(); ++index)
    text += emit_phase(kernel, index);
  return text;
}

std::string emit_cuda(const Kernel& kernel) {
  std::string text = std::string(device_functions) + emit_phases(kernel);
  text += fmt::format(R"(
extern "C" __global__ void __launch_bounds__({}) {}(const __grid_constant__ Batch batch) {{
  extern __shared__ __align__(16) byte tiles[];
  const Arguments& a = for_frame(batch, blockIdx.z);
  const Place place = {{int(blockIdx.x), int(blockIdx.y) + a.first_block_row,
                       int(blockIdx.z) + a.first_frame, int(threadIdx.x)}};
)",
                      kernel.threads, kernel_name);
  for (std::size_t index = 0; index < kernel.phases.size(); ++index) {
    text += fmt::format("{}  phase{}(a, place, tiles);\n", index == 0 ? "" : "  __syncthreads();\n",
                        index);
  }
  return text + "}\n";
}

}  // namespace gaso::gpu
