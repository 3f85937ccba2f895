// Finds the stages that treat all channels alike, so that a CPU need not shuffle them apart.
//
//   r = f(in.r(x - 1), in.r(x)), and so g and b    ->    sample(i) = f(row(i - 3), row(i))
#pragma once

#include "lower/summary.hpp"

namespace gaso::lower {

// How many channels a pixel has in a channelwise stage. One within a filter may hold several
// pixels, one after another, and then has a plane for each.
int pixel_channels(const graph::Graph& graph);

// For each stage, whether it is kept interleaved and computed as rows of samples. Then so is all
// that it reads, but for a turn. It is not if one of its readers is not, unless that reader
// shrinks rows or gathers, or the stage is the result of a stencil.
std::vector<bool> find_channelwise(const Analysis& analysis);

// For each stage, how many of its channels share a plane if gaso lays it out.
std::vector<int> interleaved_channels(const Analysis& analysis);

}  // namespace gaso::lower
