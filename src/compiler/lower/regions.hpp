// Which part of each stage is needed for a part of a later one.
//
//   out(x) = blur(x - 1) + blur(x + 1)      out   [32, 64)
//   blur(x) = in(2x) + in(2x + 1)           blur  [31, 65)
//                                           in    [62, 130)
#pragma once

#include <functional>
#include <map>
#include <memory_resource>

#include "lower/summary.hpp"

namespace gaso::lower {

// Along one axis, with consumers first.
using Regions = std::pmr::map<StageId, Span, std::greater<>>;

// Is told of each stage, once all that is needed of it is known, and may widen that. It returns
// whether to go on to what the stage reads.
using VisitRegion = std::function<bool(StageId id, Span& needed)>;

enum class Edges : std::uint8_t {
  applied,  // Reads beyond an image go where its border sends them.
  ignored,  // As if every image went on forever.
};

// A graph's dependences, with the numbers of one frame.
struct Shapes {
  const Dependences& dependences;
  graph::Slots slots;
};

Regions region_required(const Shapes& shapes, Regions wanted, int axis, const VisitRegion& visit,
                        Edges edges = Edges::applied);

// For that span of the kernel's result, which starts at a block's edge.
Regions kernel_reads(const Shapes& shapes, const Kernel& kernel, int axis, Span span,
                     std::pmr::memory_resource* memory = std::pmr::get_default_resource());

// The columns and the rows of the first input that the outputs depend on.
std::array<Span, 2> input_required(const Plan& plan, graph::Slots slots);

// Gives each tile its rectangle in each block. Columns depend only on the block's column and rows
// on its row, so two short tables hold them all. The same goes for the rows of halo copies,
// which also get their columns.
void find_regions(const Shapes& shapes, Kernel& kernel);

}  // namespace gaso::lower
