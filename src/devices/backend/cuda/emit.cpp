#include "backend/cuda/emit.hpp"

#include <fmt/format.h>

#include <algorithm>

#include "backend/cuda/arguments.hpp"
#include "backend/cuda/device_functions.hpp"
#include "backend/cuda/long_routines.hpp"
#include "backend/cuda/statements.hpp"
#include "lower/runaway.hpp"

namespace gaso::gpu {
namespace {

using lower::Buffer;
using lower::Kernel;
using lower::Phase;

constexpr std::string_view helpers = R"(struct Place { int column, row, frame, thread; };
DEVICE int clamp(int row, Span rows) { return max(min(row, rows.end - 1), rows.begin); }
DEVICE u32 word_from_bytes(const byte* at) {
  return __ldg(at) | __ldg(at + 1) << 8 | __ldg(at + 2) << 16 | u32(__ldg(at + 3)) << 24;
}
DEVICE int divide_signed(int a, int b) { return b == 0 ? 0 : b == -1 ? int(0 - u32(a)) : a / b; }
DEVICE int divide_unsigned(u32 a, u32 b) { return b == 0 ? 0 : a / b; }
)";

// The alarm lies in host memory, so it is looked at seldom. Once one thread has raised it, the
// others soon leave their loops too.
std::string declare_watch(const Kernel& kernel) {
  constexpr int period = 1 << 16;
  if (kernel.open_ended.empty()) return "";
  return fmt::format(R"(struct Watch {{ int recent, earlier; }};
DEVICE bool runs_away(Watch& watch, int operations, const Arguments& a) {{
  if ((watch.recent += operations) < {0}) return false;
  if (watch.earlier > {1}) *a.alarm = 1;
  if (*a.alarm != 0) return true;
  watch.earlier += watch.recent;
  watch.recent = 0;
  return false;
}}
)",
                     period, lower::most_loop_operations);
}

std::string declare_buffer(const Kernel& kernel, int index) {
  const Buffer& buffer = kernel.buffers[index];
  std::string text;
  if (buffer.home != Buffer::Home::tile) {
    text = fmt::format("  const Span rows{0} = {{0, a.sizes[{0}].height}};\n", index);
    for (int plane = buffer.first_plane; plane < buffer.first_plane + buffer.plane_count();
         ++plane) {
      text += fmt::format(
          "  byte* const p{0} = in_frame(a.planes[{0}].data, frame, a.planes[{0}].frame_stride);\n",
          plane);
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

// The height of a sliding window's strip follows the image's size, so it is not compiled in.
std::string group_height(const Phase& phase) {
  return phase.slides ? "a.strip" : std::to_string(phase.shape.height);
}

std::string declare_rectangle(const Kernel& kernel, const Phase& phase) {
  if (&phase != &kernel.phases.back()) {
    return fmt::format("  const Span columns = columns{0}, rows = rows{0};\n", phase.buffer);
  }
  const std::string width = fmt::format("a.sizes[{}].width", phase.buffer);
  const std::string columns =
      phase.slides ? "0, " + width
                   : fmt::format("place.column * {0}, min((place.column + 1) * {0}, {1})",
                                 kernel.block.width, width);
  return fmt::format(R"(  const int height = {0} * {1};
  const Span columns = {{{2}}};
  const Span rows = {{place.row * height, min((place.row + 1) * height, a.sizes[{3}].height)}};
)",
                     kernel.block.height / phase.shape.height, group_height(phase), columns,
                     phase.buffer);
}

std::string open_tile_loop(const Kernel& kernel, const Phase& phase) {
  return fmt::format(
      R"(  const u32 across = last - first, groups = across * (u32(rows.end - rows.begin + {0} - 1) / {0});
  #pragma unroll 1
  for (u32 i = place.thread; i < groups; i += {1}) {{
    const int x = first + i % across, top = rows.begin + i / across * {0};
)",
      phase.shape.height, kernel.threads);
}

// In the last phase, threads keep their columns whatever the interior, so warps stay aligned.
std::string open_block_loop(const Kernel& kernel, const Phase& phase, Alignment alignment) {
  const int across = kernel.block.width / phase.shape.width;
  // A warp takes `spacing` rows of `side_by_side` groups.
  const int spacing = phase.row_spacing;
  const int side_by_side = std::min(across, 32 / spacing);
  const std::string column =
      spacing == 1 ? fmt::format("i % {}", across)
                   : fmt::format("(i / 32 * {0} + i % {0}) % {1}", side_by_side, across);
  const std::string row = spacing == 1
                              ? fmt::format("i / {} * {}", across, group_height(phase))
                              : fmt::format("i / {} * {} + i / {} % {}", across * spacing,
                                            phase.shape.height * spacing, side_by_side, spacing);
  std::string text =
      fmt::format(R"(  #pragma unroll 1
  for (u32 round = 0; round < {0}; round += {1}) {{
    const u32 i = round + place.thread;
    const int x = {2} * {3} + {4}, top = rows.begin + {5};
    if (x < first || x >= last || top >= rows.end) continue;
)",
                  across * (kernel.block.height / phase.shape.height), kernel.threads,
                  phase.slides ? "(place.column - 1)" : "place.column", across, column, row);
  if (const int bytes = staged_bytes(kernel, alignment); bytes > 0) {
    text += fmt::format(R"(    const int leftmost = max(x & -{0}, first);
    const Team team = team_of(x - leftmost, min((x & -{0}) + {0}, last) - leftmost, place.thread, tiles + {1}, {2});
)",
                        side_by_side, kernel.tile_bytes == 0 ? "0" : "a.tile_bytes", bytes);
  }
  return text;
}

// The margin of a sliding window would hold up a whole strip, so the first column of blocks does
// nothing else.
std::string open_margin_loop(const Kernel& kernel, const Phase& phase) {
  constexpr std::string_view strips =
      R"(  const int run = (margin * (rows.end - rows.begin) + {1} - 1) / {1};
  if (place.column != 0 || margin == 0) return;
  #pragma unroll 1
  for (u32 i = place.thread; i < margin * ((rows.end - rows.begin + run - 1) / run); i += {1}) {{
    const int x = {3}, top = rows.begin + i / margin * run, bottom = min(top + run, rows.end);
)";
  constexpr std::string_view pixels = R"(  #pragma unroll 1
  for (u32 i = place.thread; i < margin * (rows.end - rows.begin); i += {1}) {{
    const int x = {3}, y = rows.begin + i / margin, top = y;
)";
  // A group that has missed comes first.
  constexpr std::string_view pixels_and_group = R"(  #pragma unroll 1
  for (int n = missed.x < 0 ? 0 : -{0} * min({2}, (rows.end - missed.top + {4} - 1) / {4});; ++n) {{
    const u32 i = place.thread + n * {1};
    if (n >= 0 && i >= margin * (rows.end - rows.begin)) break;
    const int x = n < 0 ? missed.x * {0} + u32(~n) % {0} : {3};
    const int y = n < 0 ? missed.top + u32(~n) / {0} * {4} : rows.begin + i / margin, top = y;
)";
  const int width = phase.shape.width;
  const std::string_view loop = phase.slides           ? strips
                                : phase.group.may_miss ? pixels_and_group
                                                       : pixels;
  const std::string column =
      fmt::format("i % margin + (i % margin < left ? columns.begin : last * {} - left)", width);
  return fmt::format(
             "  const u32 left = first * {0} - columns.begin, "
             "margin = left + columns.end - last * {0};\n",
             width) +
         fmt::format(fmt::runtime(loop), width, kernel.threads, phase.shape.height, column,
                     phase.row_spacing);
}

std::string emit_interior(const Kernel& kernel, std::size_t index, Alignment alignment) {
  const Phase& phase = kernel.phases[index];
  // Words around an unaligned load may reach into the next group's.
  std::string text =
      fmt::format(R"(  int first = max(int(u32(columns.begin) / {0}), a.interiors[{1}].begin + {2});
  int last = min(int(u32(columns.end) / {0}), a.interiors[{1}].end - {2});
  if (first >= last) first = last = u32(columns.begin) / {0};
)",
                  phase.shape.width, index, alignment.reads == 1 ? 1 : 0);
  text += &phase == &kernel.phases.back() ? open_block_loop(kernel, phase, alignment)
                                          : open_tile_loop(kernel, phase);
  text += phase.slides ? "    const int bottom = min(top + a.strip, rows.end);\n"
                       : fmt::format("    const int y = u32(top) / {};\n", phase.row_period);
  return text + emit_routine(kernel, phase, phase.group, alignment) + "  }\n";
}

std::string emit_phase(const Kernel& kernel, std::size_t index, Alignment alignment) {
  const Phase& phase = kernel.phases[index];
  std::string text = fmt::format(
      "\nDEVICE void phase{}(const Arguments& a, Place place, byte* tiles) {{\n"
      "  const int frame = place.frame;\n",
      index);
  for (int buffer = 0; buffer < std::ssize(kernel.buffers); ++buffer)
    text += declare_buffer(kernel, buffer);
  text += declare_rectangle(kernel, phase);
  // The grid covers the largest frame.
  if (kernel.distinct_frames > 0 && kernel.result().extent.varies())
    text += "  if (rows.begin >= rows.end || columns.begin >= columns.end) return;\n";
  // Without tiles, a thread has only one group.
  if (phase.group.may_miss) text += "  struct { int x, top; } missed = {-1, 0};\n";
  // A long routine for one pixel gains little from a second copy that has no borders.
  const bool all_margin = phase.shape == Size{1, 1} && !phase.slides && is_long(phase.group.code);
  text += all_margin ? "  const int first = columns.begin, last = first;\n"
                     : emit_interior(kernel, index, alignment);
  text += open_margin_loop(kernel, phase);
  return text + emit_routine(kernel, phase, phase.pixel, alignment) + "  }\n}\n";
}

}  // namespace

std::string emit_phases(const Kernel& kernel, Alignment alignment) {
  std::string text = declare_arguments(kernel) + std::string(helpers) + declare_watch(kernel);
  for (std::size_t index = 0; index < kernel.phases.size(); ++index)
    text += emit_phase(kernel, index, alignment);
  return text;
}

std::string emit_cuda(const Kernel& kernel, Alignment alignment) {
  std::string text = std::string(device_functions()) + emit_phases(kernel, alignment);
  text += fmt::format(
      R"({}extern "C" __global__ void __launch_bounds__({}) {}(const IN_PLACE Batch batch) {{{}  {};
  const Arguments& a = for_frame(batch, blockIdx.z);
  const Place place = {{int(blockIdx.x) + a.first_block_column, int(blockIdx.y) + a.first_block_row,
                       int(blockIdx.z) + a.first_frame, int(threadIdx.x)}};
)",
      in_place_macro, kernel.threads, kernel_name, await_earlier_kernels,
      declares_shared_bytes(kernel)
          ? fmt::format("__shared__ __align__(16) byte tiles[{}]", shared_bytes(kernel, alignment))
          : "extern __shared__ __align__(16) byte tiles[]");
  for (std::size_t index = 0; index < kernel.phases.size(); ++index) {
    text += fmt::format("{}  phase{}(a, place, tiles);\n", index == 0 ? "" : "  __syncthreads();\n",
                        index);
  }
  return text + "}\n";
}

}  // namespace gaso::gpu
