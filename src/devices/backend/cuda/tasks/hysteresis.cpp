// A warp floods a tile of 64x32 pixels, held as bits. That settles all but the candidates whose
// paths leave the tile. Their runs are joined into sets by union-find, so three launches suffice
// for paths of any length.
#include <fmt/format.h>

#include "backend/cuda/tasks/operations.hpp"
#include "base/arithmetic.hpp"

namespace gaso::gpu {
namespace {

constexpr std::string_view sets = R"cu(
// 64 pixels of a row. Bit i is pixel i.
struct __align__(16) Cell {
  u64 open;  // Candidates that may yet be reached.
  u64 reached;
};

DEVICE Cell* cells(const Arguments& a) { return a.scratch.row<Cell>(0); }
DEVICE u64 widened(u64 bits) { return bits | bits << 1 | bits >> 1; }
DEVICE u64 lowest(u64 bits) { return bits & -bits; }
DEVICE u64 starts_of(u64 runs) { return runs & ~(runs << 1); }
// The seeds, which lie in the runs, and all that follows them there.
DEVICE u64 onwards(u64 seeds, u64 runs) { return seeds | ((runs + seeds) ^ runs) & runs; }

// Each run of open pixels is a node, and node 0 stands for all that is reached. A parent is always
// lower than its child. Cells' first runs are numbered together, since most have few.
struct Sets {
  volatile Node* parents;
  Node cell_count;

  DEVICE explicit Sets(const Arguments& a)
      : parents((Node*)(cells(a) + a.cell_count)), cell_count(a.cell_count) {}

  DEVICE Node node(i64 cell, int run) const { return 1 + run * cell_count + cell; }
  DEVICE Node node_at(i64 cell, u64 open, u64 pixel) const {
    return node(cell, __popcll(starts_of(open) & (pixel | pixel - 1)) - 1);
  }

  // Halves the path as it goes. Any ancestor is a right parent, so races do no harm.
  DEVICE Node root(Node at) const {
    while (at != 0) {
      const Node parent = parents[at];
      if (parent == at || parent == 0) return parent;
      const Node above = parents[parent];
      if (above == parent) return parent;
      parents[at] = above;
      at = above;
    }
    return 0;
  }

  DEVICE void join(Node one, Node other) const {
    for (;;) {
      one = root(one), other = root(other);
      if (one == other) return;
      const Node high = max(one, other), low = min(one, other);
      if (atomicCAS((Node*)parents + high, high, low) == high) return;
    }
  }
};
)cu";

constexpr std::string_view flood = R"cu(
DEVICE u64 flooded(u64 seeds, u64 runs) {
  const u64 mirrored = __brevll(runs);
  for (;;) {
    const u64 filled = onwards(seeds, runs) | __brevll(onwards(__brevll(seeds), mirrored));
    const u64 near = __shfl_up_sync(all_lanes, filled, 1) | __shfl_down_sync(all_lanes, filled, 1);
    seeds = filled | widened(near) & runs;
    if (!__any_sync(all_lanes, seeds != filled)) return filled;
  }
}

DEVICE void run(const Arguments& a) {
  const i64 tile = i64(blockIdx.x) * (threads / 32) + threadIdx.x / 32;
  const int lane = threadIdx.x % 32, column = tile % a.across;
  const i64 y = tile / a.across * 32 + lane;
  u64 candidates = 0, seeds = 0;
  if (y < a.height) {
    const Words<16> words = load_words<16>(a.source.row<byte>(y), 64 * column, a.width);
#pragma unroll
    for (int i = 0; i < 16; i += 2) {
      // One multiplication collects a bit from each of eight pixels.
      const unsigned eight = words.at[i] | words.at[i + 1] << 4;
      candidates |= u64((eight & 0x11111111) * 0x01020408 >> 24) << 4 * i;
      seeds |= u64((eight & 0x22222222) * 0x00810204 >> 24) << 4 * i;
    }
  }
  const u64 reached = flooded(seeds, candidates);
  const u64 border = lane == 0 || lane == 31 ? ~0ull : 1ull << 63 | 1;
  const u64 open = flooded(candidates & ~reached & border, candidates & ~reached);
  if (y >= a.height) return;
  const i64 cell = y * a.across + column;
  cells(a)[cell] = {open, reached};
  const Sets sets(a);
  for (int i = __popcll(starts_of(open)); i-- > 0;) {
    sets.parents[sets.node(cell, i)] = sets.node(cell, i);
  }
}
)cu";

constexpr std::string_view join = R"cu(
DEVICE void run(const Arguments& a) {
  const i64 cell = i64(blockIdx.x) * threads + threadIdx.x;
  if (cell >= a.cell_count) return;
  const u64 open = cells(a)[cell].open;
  if (open == 0) return;
  const int column = cell % a.across, y = cell / a.across;
  const auto at = [&](int right, int down) {
    if (unsigned(column + right) >= a.across || unsigned(y + down) >= a.height) return Cell{0, 0};
    const Cell& other = cells(a)[cell + down * a.across + right];
    return Cell{other.open, other.reached};
  };
  const Cell up = at(0, -1), up_left = at(-1, -1), up_right = at(1, -1), left = at(-1, 0);
  const u64 near_reached = widened(up.reached | at(0, 1).reached) |
                           (up_left.reached | left.reached | at(-1, 1).reached) >> 63 |
                           (up_right.reached | at(1, 0).reached | at(1, 1).reached) << 63;
  const Sets sets(a);
  int index = 0;
  for (u64 rest = open; rest != 0; ++index) {
    const u64 run = onwards(lowest(rest), rest);
    rest ^= run;
    const auto join_runs = [&](i64 other, u64 other_open, u64 near) {
      for (u64 touched = starts_of(other_open & near); touched != 0; touched &= touched - 1) {
        sets.join(sets.node(cell, index), sets.node_at(other, other_open, lowest(touched)));
      }
    };
    if (run & near_reached) sets.join(sets.node(cell, index), 0);
    join_runs(cell - a.across, up.open, widened(run));
    join_runs(cell - a.across - 1, up_left.open, run << 63);
    join_runs(cell - a.across + 1, up_right.open, run >> 63);
    join_runs(cell - 1, left.open, run << 63);
  }
}
)cu";

// A lane settles a cell, and then the warp writes its 32 cells 16 bytes to a lane.
constexpr std::string_view paint = R"cu(
DEVICE void run(const Arguments& a) {
  const i64 cell = i64(blockIdx.x) * threads + threadIdx.x;
  const Cell own = cell < a.cell_count ? cells(a)[cell] : Cell{};
  const Sets sets(a);
  u64 reached = own.reached;
  int index = 0;
  for (u64 rest = own.open; rest != 0; ++index) {
    const u64 run = onwards(lowest(rest), rest);
    rest ^= run;
    if (sets.root(sets.node(cell, index)) == 0) reached |= run;
  }
  const int own_column = cell % a.across, own_row = min(cell / a.across, a.height);
  const int lane = threadIdx.x % 32;
#pragma unroll
  for (int from = lane / 4; from < 32; from += 8) {
    const unsigned bits = __shfl_sync(all_lanes, reached, from) >> lane % 4 * 16;
    const int x = 64 * __shfl_sync(all_lanes, own_column, from) + lane % 4 * 16;
    const int y = __shfl_sync(all_lanes, own_row, from);
    if (y == a.height) continue;
    byte* to = a.result.row<byte>(y) + x;
    const auto four = [&](int i) { return ((bits >> 4 * i & 15) * 0x00204081 & 0x01010101) * 255; };
    if (u64(to) % 16 == 0 && x + 16 <= a.width) {
      *(uint4*)to = {four(0), four(1), four(2), four(3)};
    } else {
      for (int i = 0; i < 16 && x + i < a.width; ++i) to[i] = -(bits >> i & 1);
    }
  }
}
)cu";

}  // namespace

PassKernel kernel_for(tasks::Hysteresis /*hysteresis*/, const tasks::Part& part, tasks::Step step) {
  using tasks::Step;
  constexpr int threads = 128;
  const std::int64_t across = ceil_div(part.size.width, 64);
  const std::int64_t cells = across * part.size.height;
  const std::int64_t nodes = 32 * cells + 1;
  const bool wide_nodes = nodes > UINT32_MAX;
  const std::int64_t lanes = step == Step::flood ? across * round_up(part.size.height, 32) : cells;
  return {.code = fmt::format("typedef {} Node;\n{}{}", wide_nodes ? "u64" : "unsigned", sets,
                              step == Step::flood  ? flood
                              : step == Step::join ? join
                                                   : paint),
          .numbers = {{"width", part.size.width},
                      {"height", part.size.height},
                      {"across", across},
                      {"cell_count", cells}},
          .blocks = ceil_div(lanes, threads),
          .threads = threads,
          .scratch_bytes = 16 * cells + nodes * (wide_nodes ? 8 : 4),
          .keeps_registers = step == Step::join};
}

}  // namespace gaso::gpu
