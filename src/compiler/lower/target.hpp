// What the planner knows of a device. It asks for capabilities and costs, and never for its kind.
#pragma once

#include <array>
#include <cmath>
#include <cstdint>
#include <vector>

#include "gaso/device.hpp"
#include "image/layout.hpp"

namespace gaso::lower {

struct Analysis;
struct Buffer;
struct Reads;

struct ReadCost {
  double operations = 0;
  double words = 0;  // That are loaded at once, and so take registers.
};

// In simple operations on a sample.
struct Costs {
  double byte = 10;            // Through memory.
  double tile_byte = 0;        // Through a tile.
  double phase = 0;            // For a block to start one, and to meet at its barrier.
  double margin_slowdown = 0;  // Of the routine for one pixel, beside a group's.
  double code_of_a_read = 1;
  double pixels_at_once = 1;     // Fewer take just as long.
  double rows_at_once = 0;       // Likewise, where each core takes whole rows.
  bool overlaps_memory = false;  // It computes while it waits for memory.
  // More than the first slow a group, and more than the second rule it out.
  double comfortable_registers = INFINITY;
  double most_registers = INFINITY;
  double longest_pixel = 500;                 // Of code that inlining has multiplied.
  double longest_pixel_of_long_stages = 500;  // Where a few copies of one are all that there is.

  ReadCost (*reads)(const Reads& reads) = nullptr;  // In the interior.
  double (*stores)(const Analysis& analysis, const Buffer& result, Size group,
                   bool slides) = nullptr;
  // The rest may be null.
  double (*memory_slowdown)(const Buffer& result, Size group) = nullptr;
  // Compile time follows it. `longest_stage` is the code of the phase's longest, for one pixel.
  double (*longest_group)(const Analysis& analysis, int root, double longest_stage) = nullptr;
  // The factor that a phase loses on a tile of this size.
  double (*idleness)(double width, double height, Size group) = nullptr;
};

struct Target {
  Device::Kind kind = Device::Kind::cpu;  // For the engine, to find the back end.

  std::vector<int> group_widths{1};
  std::vector<int> group_heights{1};
  // Further widths and heights, where three columns or rows read evenly spaced ones.
  std::array<std::vector<int>, 2> lengths_for_thirds;
  int block_threads = 1;
  // The block of a kernel without tiles. If null, the back end cuts the image up itself.
  Size (*plain_block)(Size group, bool crosses_rows) = nullptr;
  // What one kernel can read: stages, and their planes, whose addresses must fit in its arguments.
  int most_sources = 96;
  int most_planes = 96;

  std::int64_t tile_bytes = 0;         // For each block. Without any, there are no tiles.
  bool tiles_must_fit = false;         // If not, larger ones are only slower.
  bool moves_tiles = false;            // Their rectangles may differ from call to call.
  std::vector<int> tile_block_widths;  // Those that are worth trying.

  bool has_interior = true;        // If not, the routine for the margin computes every pixel.
  bool has_vector_lanes = false;   // Neighbouring groups run as one; see the passes in cpu/.
  bool has_wide_accesses = false;  // A thread moves whole words; see the passes in gpu/.
  bool slides = false;             // See gpu/sliding_window.hpp.
  bool runs_cuda = false;          // Users' kernels, the launches of a task, and Stage::gpu_body.
  bool runs_networks = true;       // If not, a shader keeps its own passes; see Stage::shader_body.
  bool has_dot_pairs = false;      // It takes a Stage::gpu_body that sums bytes.
  bool paired_min_max = false;     // Whether Op::min_pair is one instruction.
  bool packs_bytes = false;        // Likewise Op::pack_bytes.
  bool compiles_quickly = false;   // See graph::Example.
  int argument_bytes = 4096;       // The most that a launch can carry.

  Costs costs;
};

// The shared memory that every GPU gives a block without being asked.
inline constexpr std::int64_t most_gpu_tile_bytes = 48 << 10;

// `tile_bytes` should stay in a core's second-level cache.
Target cpu_target(std::int64_t tile_bytes = 320 << 10);
// With no more than every card has.
Target gpu_target();

}  // namespace gaso::lower
