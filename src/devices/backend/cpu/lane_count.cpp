// How many lanes a group routine has.
#include <algorithm>
#include <bit>
#include <map>
#include <set>

#include "backend/cpu/lanes.hpp"
#include "backend/cpu/routine.hpp"
#include "ir/ops.hpp"
#include "ir/rewrite.hpp"
#include "lower/coordinates.hpp"
#include "lower/cpu/strided_reads.hpp"
#include "lower/summary.hpp"

namespace gaso::cpu {
namespace {

using ir::Op;

constexpr int fewest_lanes = 8;

// For 8, 16 and 32 bits, how many vector operations of that width run.
std::map<int, double> work_by_width(const ir::Function& code) {
  constexpr int guessed_iterations = 16;
  std::map<int, double> work{{8, 0}, {16, 0}, {32, 0}};
  // Coordinates stay in scalars, so only the integers that come from reads count.
  const std::vector<bool> from_reads = ir::following_from(code, {Op::read});
  std::vector<double> repeats{1};
  for (ir::Id id = 0; id < code.size(); ++id) {
    const ir::Node& node = code[id];
    if (node.op == Op::loop)
      repeats.push_back(repeats.back() *
                        (node.immediate > 0 ? node.immediate : guessed_iterations));
    if (node.op == Op::end_loop) repeats.pop_back();
    if (node.type == ir::Type::f32) work[32] += repeats.back();
    if (node.type == ir::Type::i32 && from_reads[id] && node.op != Op::end_loop)
      work[bits_for(code.bounds[id])] += repeats.back();
  }
  return work;
}

// Such code waits on its few sums, and loads a weight for each operation. More sums than a pixel's
// would not fit in registers twice, and the longest code would only compile more slowly.
bool is_mostly_weighted_sums(const ir::Function& code) {
  constexpr int fewest_weights = 100;
  constexpr int longest = 4000;
  if (code.results.size() > 4 || code.size() > longest) return false;
  std::set<ir::Id> weights;
  for (const ir::Node& node : code.nodes) {
    if (node.op == Op::fma && code[node.args[1]].op == Op::constant) weights.insert(node.args[1]);
  }
  return std::ssize(weights) >= std::max(fewest_weights, code.size() / 5);
}

// Code such as a polynomial is one long chain, of which a core sees too little to keep busy. More
// vectors fill the gaps. This runs the code on a rough model of a core.
bool waits_for_its_results(const ir::Function& code) {
  constexpr int operations_in_view = 48;
  constexpr int float_latency = 3;
  constexpr double slow_cycles_an_operation = 0.75;
  const std::vector<bool> is_vector = lower::differs_between_lanes(code);
  std::vector<int> ready(code.size());
  std::vector<int> retired(operations_in_view);
  for (ir::Id id = 0; id < code.size(); ++id) {
    if (!is_vector[id]) continue;
    ready[id] = retired.end()[-operations_in_view];
    for (const ir::Id arg : code[id].args) {
      if (arg != ir::none) ready[id] = std::max(ready[id], ready[arg]);
    }
    ready[id] += code[id].type == ir::Type::f32 ? float_latency : 1;
    retired.push_back(std::max(ready[id], retired.back()));
  }
  const std::ptrdiff_t operations = std::ssize(retired) - operations_in_view;
  return operations > operations_in_view && retired.back() > slow_cycles_an_operation * operations;
}

// A counted loop waits on its own sums and finds its rows anew in each iteration, so it takes as
// many vectors at once as registers allow.
// Only one of the code's `copies` is emitted.
int vectors_at_once(const ir::Function& code, int copies, int bits, bool shuffles) {
  const int length = code.size() / copies;
  std::size_t carried = 0;
  for (ir::Id id = 0; id < code.size(); ++id) {
    if (code[id].op != Op::loop) continue;
    const ir::LoopParts parts = ir::parts_of(code, id);
    if (!lanes_leave_together(code, id)) return 1;
    carried = std::max(carried, parts.carried.size() / copies);
  }
  // Longer code would only compile more slowly.
  const int against_waiting = carried == 0 && length < 2000 && waits_for_its_results(code) ? 2 : 1;
  // With two vectors, short code packs its samples better and spends less on its own loop.
  if (carried == 0 && length < 130) return (shuffles ? 1 : 2) * against_waiting;
  if (carried == 0) return is_mostly_weighted_sums(code) ? 2 : against_waiting;
  if (carried <= 4 && lower::loops_over_weights(code)) return 4;
  if (carried > 4 || length > 200) return 1;
  return carried == 1 && bits == 32 ? 8 : 2;
}

// They come from registers of 16-bit lanes.
bool has_paired_products(const ir::Function& code) {
  const std::vector<bool> from_reads = ir::following_from(code, {Op::read});
  int products = 0;
  for (ir::Id id = 0; id < code.size(); ++id)
    products += from_reads[id] && is_short_product(code, id) ? 1 : 0;
  return products > 1;
}

// Plus any offset. Unlike a lower::Coordinate, it may be of an x that is shifted or flipped.
bool is_table_of_x(const ir::Function& code, ir::Id column) {
  while (code[column].op == Op::add) column = code[column].args[0];
  if (code[column].op != Op::table) return false;
  const lower::Coordinate index = lower::coordinate_of(code, code[column].args[0], 0);
  return index.regular() && index.scale != 0;
}

// Rows that lie a power of two apart evict each other from the cache, so code that reads more rows
// than a set holds takes a whole line of each at once.
int lanes_for_whole_lines(const lower::Kernel& kernel, const ir::Function& code) {
  int lanes = 1;
  for (const int index : buffers_with_many_rows_read(code)) {
    const lower::Buffer& buffer = kernel.buffers[index];
    if (buffer.home != lower::Buffer::Home::tile)
      lanes = std::max(lanes, line_bytes / bytes_of(buffer.storage));
  }
  return lanes;
}

int lanes_for_long_rows(const lower::Kernel& kernel, const lower::Phase& phase,
                        const Processor& processor) {
  const ir::Function& code = phase.group.code;
  const bool permutes = std::ranges::any_of(code.nodes, [&](const ir::Node& node) {
    return node.op == Op::read && is_table_of_x(code, node.args[0]);
  });
  // Narrow values fill a register even if a few wide ones then need several. Permutes take one.
  const std::map<int, double> work = work_by_width(code);
  const double few = permutes ? 0 : (work.at(8) + work.at(16) + work.at(32)) / 6;
  const int bits = work.at(32) > few ? 32 : work.at(32) + work.at(16) > few ? 16 : 8;
  const auto is_interleaved = [](const lower::Buffer& buffer) { return buffer.places[0].step > 1; };
  const bool shuffles = !phase.channelwise && std::ranges::any_of(kernel.buffers, is_interleaved);
  if (!shuffles && std::ranges::count(code.nodes, Op::dot_pair, &ir::Node::op) > 0)
    return processor.vector_bytes;
  // A turn takes its pixels apart as words. Small ones need more lanes to fill a store.
  if (phase.needs_whole_groups && processor.has_permute)
    return kernel.buffers[phase.buffer].pixel_bytes() > 2 ? processor.vector_bytes / 4 : 32;
  const bool gathers = lower::gathers_rows(code);
  const int copies = phase.channelwise ? kernel.buffers[phase.buffer].places[0].step : 1;
  const int vectors = permutes || gathers ? 1 : vectors_at_once(code, copies, bits, shuffles);
  const int least =
      !shuffles && !gathers && has_paired_products(code) ? processor.vector_bytes / 2 : 0;
  const int lanes = std::max({fewest_lanes, least, processor.vector_bytes * 8 / bits * vectors});
  const bool is_plain = phase.channelwise && code.size() < 200 * copies;
  return is_plain ? std::clamp(lanes_for_whole_lines(kernel, code), lanes, 4 * lanes) : lanes;
}

}  // namespace

std::set<int> buffers_with_many_rows_read(const ir::Function& code) {
  constexpr std::size_t most_rows = 8;
  std::map<int, std::set<ir::Id>> rows;
  std::set<int> buffers;
  for (const ir::Node& node : code.nodes) {
    if (node.op != Op::read) continue;
    rows[node.immediate].insert(node.args[1]);
    if (rows[node.immediate].size() > most_rows) buffers.insert(node.immediate);
  }
  return buffers;
}

bool lanes_leave_together(const ir::Function& code, ir::Id loop) {
  return !lower::differs_between_lanes(code)[code[ir::parts_of(code, loop).end].args[1]];
}

// An image that fills no vector would be computed one pixel at a time.
int lanes_for(const lower::Kernel& kernel, const lower::Phase& phase, const Processor& processor) {
  const int lanes = lanes_for_long_rows(kernel, phase, processor);
  const lower::Buffer& result = kernel.buffers[phase.buffer];
  if (!result.extent.width.is_constant() || kernel.is_shared_by_sizes) return lanes;
  const int groups = phase.halo_copies.empty() && !kernel.varies
                         ? phase.interior.size()
                         : result.size.width / phase.shape.width;
  const int room = groups * (phase.channelwise ? result.places[0].step : 1);
  return room < fewest_lanes ? lanes : std::min<int>(lanes, std::bit_floor<unsigned>(room));
}

}  // namespace gaso::cpu
