#include "lower/cpu/read_ahead.hpp"

#include <algorithm>
#include <cmath>
#include <set>

#include "ir/rewrite.hpp"

namespace gaso::lower {
namespace {

using ir::Op;

constexpr int most_rows = 16;

// How much each value grows with y, away from any limit. NaN if that is not even.
std::vector<double> slopes_of(const ir::Function& code) {
  const std::vector<bool> moves = ir::following_from(code, {Op::y, Op::x, Op::loop, Op::read});
  std::vector<double> slopes(code.size());
  for (ir::Id id = 0; id < code.size(); ++id) {
    if (!moves[id]) continue;
    const ir::Node& node = code[id];
    const auto slope = [&](int index) { return slopes[node.args[index]]; };
    const bool by_constant = node.args[1] != ir::none && code[node.args[1]].op == Op::constant;
    const bool is_limit = (node.op == Op::min || node.op == Op::max) && slope(1) == 0;
    slopes[id] = node.op == Op::y                          ? 1
                 : node.type != ir::Type::i32              ? NAN
                 : is_limit                                ? slope(0)
                 : node.op == Op::add                      ? slope(0) + slope(1)
                 : node.op == Op::sub                      ? slope(0) - slope(1)
                 : node.op == Op::mul && by_constant       ? slope(0) * code[node.args[1]].immediate
                 : node.op == Op::floor_div && by_constant ? slope(0) / code[node.args[1]].immediate
                                                           : NAN;
  }
  return slopes;
}

struct Walk {
  ir::Id first_read = ir::none;
  double slope = 0;
  std::set<ir::Id> places;
};

// For each plane in memory, the reads whose coordinate on this axis follows y evenly.
std::map<int, Walk> walks_of(const ir::Function& code, std::span<const Buffer> buffers, int axis) {
  const std::vector<double> slopes = slopes_of(code);
  std::map<int, Walk> walks;
  for (ir::Id id = 0; id < code.size(); ++id) {
    const ir::Node& node = code[id];
    if (node.op != Op::read) continue;
    const Buffer& buffer = buffers[node.immediate];
    const double slope = slopes[node.args[axis]];
    if (buffer.home == Buffer::Home::tile || slope == 0 || std::isnan(slope)) continue;
    const int plane = buffer.plane_of(node.channel);
    walks.try_emplace(plane, Walk{id, slope}).first->second.places.insert(node.args[axis]);
  }
  return walks;
}

}  // namespace

std::map<ir::Id, NextRows> next_rows(const ir::Function& code, std::span<const Buffer> buffers,
                                     int y_step) {
  std::map<ir::Id, NextRows> found;
  for (const auto& [plane, walk] : walks_of(code, buffers, 1)) {
    const double count = std::ceil(std::abs(walk.slope) * y_step);
    const int rows = static_cast<int>(walk.places.size());
    // A group that skips rows would fetch some that nothing reads.
    if (count > std::min(most_rows, rows)) continue;
    found[walk.first_read] = {rows, static_cast<int>(count), walk.slope < 0 ? -1 : 1};
  }
  return found;
}

std::map<ir::Id, int> next_columns(const ir::Function& code, std::span<const Buffer> buffers,
                                   int y_step) {
  std::map<ir::Id, int> found;
  for (const auto& [plane, walk] : walks_of(code, buffers, 0)) {
    if (std::abs(walk.slope) == 1) found[walk.first_read] = walk.slope < 0 ? -y_step : y_step;
  }
  return found;
}

}  // namespace gaso::lower
