// Where a network's tensors lie in scratch memory. If they would not fit, its results are cut into
// tiles, and each tile computes all that it depends on. Neighbours overlap, so no value changes.
#pragma once

#include <functional>

#include "ir/span.hpp"
#include "network/network.hpp"

namespace gaso::network {

using ir::Span;
using Area = std::array<Span, 2>;  // Columns and rows.

// The places along `axis` that a step's sums or picks read, for those of its result. A zero border
// counts as reading the edge, so that a kernel may load first and discard later.
Span span_read(const Network& network, const Step& step, int axis, Span made);
// What that part of the results needs of each tensor.
std::vector<Span> spans_for(const Network& network, int axis, Span of_results);

struct Tiling {
  int count() const { return static_cast<int>(cuts[0].size() * cuts[1].size()); }
  // What that tile makes of the tensor. It may be empty.
  Area area_of(int tile, TensorId id) const {
    return {cuts[0][tile % cuts[0].size()][id], cuts[1][tile / cuts[0].size()][id]};
  }

  // For each column of tiles, and then for each row, a span for every tensor.
  std::array<std::vector<std::vector<Span>>, 2> cuts;
  std::vector<Size> largest;  // The most that each tensor holds at once.
  std::vector<std::int64_t> offsets;
  std::int64_t bytes = 0;
};

// The room for an area of a tensor.
using BytesOf = std::function<std::int64_t(TensorId, Size)>;

// The tiles are as large as fit in `budget`, or in a half of the limit on memory; but they stop
// shrinking where the overlap would be most of them.
Tiling plan_tiles(const Network& network, const BytesOf& bytes_of, std::int64_t budget);
// Strips of an area of the results, to be made from top to bottom. They do not overlap, since each
// tensor is a ring that keeps the rows which later strips read.
// Row `y` lies at `y % largest.height`.
Tiling plan_strips(const Network& network, const BytesOf& bytes_of, const Area& results, int count);

// A network's results lie in one image, in planes of four channels from top to bottom.
inline constexpr int plane_channels = 4;
// Of `results[index]`. The index after the last gives the number of planes.
int first_plane(const Network& network, std::size_t index);
Layout result_layout(const Network& network, int frames);

}  // namespace gaso::network
