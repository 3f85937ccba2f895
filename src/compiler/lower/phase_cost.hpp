// What it costs to compute a stage in groups of some shape, with some producers inlined.
#pragma once

#include <span>

#include "lower/summary.hpp"

namespace gaso::lower {

enum class Placement : std::uint8_t {
  memory,   // A kernel of its own writes the whole image.
  tile,     // Each block of its consumers' kernel first computes the part that it needs.
  inlined,  // Its consumers compute it wherever they read it.
};

// n pixels of a phase need `n·density + halo` of a buffer, along each axis.
struct Footprint {
  StageId stage = 0;
  std::array<double, 2> density{1, 1};
  std::array<double, 2> halo{0, 0};
  bool bounded = true;  // If not, they may need any part of it.
};

// The pixels of one stage that a group needs.
struct Demand {
  struct Axis {
    double count = 1;
    double span = 1;
    double step = 1;       // From one group to the next.
    bool in_order = true;  // Coordinates are the group's plus constants, so neighbours share taps.
  };

  std::array<Axis, 2> axes;
  double evaluations = 1;
  double copies = 1;  // In the code.
  int warm_up = 0;
  bool in_shared_loop = false;
  bool crosses_rows = false;
  bool is_gather = false;
  bool through_turn = false;
  Footprint footprint;
};

// A group's reads of one buffer, for a target to price.
struct Reads {
  const Analysis& analysis;
  StageId root = 0;
  const Buffer& buffer;
  const Access& access;
  const Demand& demand;
  bool from_tile = false;
  int group_width = 1;
  bool is_gather = false;        // See gathers.hpp.
  bool is_turned_group = false;  // See cpu/turns.hpp.

  double samples() const { return demand.evaluations * access.channels; }
};

// The height at which a sliding window's strip is priced. A back end may choose any.
inline constexpr int typical_strip = 64;

struct GroupCost {
  Size shape;
  double per_pixel = 0;  // In simple operations.
  double per_margin_pixel = 0;
  double memory_slowdown = 1;  // If the phase is a kernel's last.
  int warm_up = 0;             // If positive, the group slides, and needs this many rows first.
};

struct PhaseCost {
  std::vector<StageId> inlined;
  std::vector<Footprint> footprints;
  std::vector<GroupCost> groups;  // The shapes worth trying; none if the code would be too long.
  bool crosses_rows = false;      // Neighbours in a row read rows that lie far apart.
  bool looks_up_rows = false;     // Likewise, but only in a constant image.
};

PhaseCost estimate_phase(const Analysis& analysis, std::span<const Placement> placements,
                         StageId root);

}  // namespace gaso::lower
