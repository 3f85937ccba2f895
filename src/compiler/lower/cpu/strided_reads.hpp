// How a CPU vector, whose lanes are neighbouring groups, reads a row.
//
//   in(2x) + in(2x + 1)    ->    run = two whole vectors at 2x; its even lanes + its odd lanes
#pragma once

#include <optional>

#include "lower/plan.hpp"

namespace gaso::lower {

// Each lane takes pixel `pick` of a run of |stride| pixels, and the runs lie end to end, so whole
// vectors can be loaded and shuffled. Reads that differ only in `pick` or channel share the loads.
struct StridedRead {
  int stride = 1;
  int pick = 0;
};

// Nothing if the read needs a gather.
std::optional<StridedRead> strided_read(const ir::Function& code, const ir::Node& read);

// For each value, whether the lanes of a vector may disagree on it.
std::vector<bool> differs_between_lanes(const ir::Function& code);

// Whether they may read from different rows.
bool gathers_rows(const ir::Function& code);
// For each buffer, whether the lanes of some group read it at different places.
std::vector<bool> read_by_lanes(const Kernel& kernel);

inline constexpr int groups_across_a_warps_block = 256;

// For a kernel without tiles. If it gathers rows, a squarer block reads fewer lines of the cache.
void fit_block_to_gathers(Kernel& kernel);

// Narrows the phase's interior until every run lies within its row.
void fit_strided_reads(std::span<const Buffer> buffers, const ir::Function& code, Phase& phase);

}  // namespace gaso::lower
