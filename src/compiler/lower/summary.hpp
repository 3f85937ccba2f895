// What the planner needs to know of each stage: what it reads, and how much work it does.
#pragma once

#include <algorithm>
#include <array>

#include "lower/gathers.hpp"
#include "lower/plan.hpp"

namespace gaso::lower {

// All the loads of one stage from another, under one border.
struct Access {
  struct Axis {
    Coordinate coordinate;
    double taps = 0;     // Different coordinates for one pixel, counting a loop's iterations.
    bool leaves = true;  // It may land beyond the edge,
    bool far = true;     // and by as much as the image's size.
  };

  StageId stage = 0;
  ir::Border border = ir::Border::inside;
  std::array<Axis, 2> axes;
  double points = 0;  // Different pixels, counting a loop's iterations.
  int points_in_code = 0;
  int channels = 0;
  bool crosses_rows = false;  // The pixels of one row may read different ones.

  bool varies() const { return axes[0].coordinate.varies() || axes[1].coordinate.varies(); }
  bool is_in_place() const {
    return std::ranges::all_of(axes, [](const Axis& axis) {
      const Coordinate& at = axis.coordinate;
      return at.fixed() && at.scale == 1 && at.offset.low == 0;
    });
  }
};

// For each stage, what regions are worked out from. A plan keeps this when its graph is gone.
struct Dependences {
  std::vector<graph::Extent> extents;
  std::vector<std::vector<Access>> accesses;
  std::vector<std::shared_ptr<const ir::Table>> tables;  // Those that their coordinates point to.
};

struct Summary {
  const ir::Function* body = nullptr;  // The one for this device.
  std::vector<Access> accesses;
  double work = 0;  // Operations for one pixel, without its loads and regular coordinates.
  double code = 0;  // The same, counting a loop's body once.
  // Further operations that a GPU's group needs only once for each column, and for each row.
  std::array<double, 2> shared_work{};
  // At a row that does not exist it might read beyond a table or a row, or never finish.
  bool needs_real_rows = false;
  int row_block = 1;  // Rows that share a table's entry. Its tables cover whole blocks.
  // Its rows are read at fixed distances, and where it reads does not depend on what it has read.
  bool can_slide = false;
  int kept_values = 0;      // What a sliding window then holds from row to row, for each column.
  double lookup_bytes = 0;  // Of the tables in which it looks up what it has read.
  // Its loops are all counted, and the pixels of a group run them as one to share their loads.
  bool shares_loops = false;
  bool loops_over_weights = false;  // Only for a GPU; see the function of that name.
  // Its pixels share so many floats that one after another, they would not fit in registers.
  bool needs_lockstep = false;
  bool has_branches = false;
  bool branches_on_pixels = false;  // And not only on where they lie.
  std::vector<int> branch_marks;    // For each node.
  std::map<ir::Id, Gather> gathers;

  const Access& access(const ir::Node& load) const;
  // It does little, to one pixel.
  bool is_cheap_point(std::size_t channels) const;
};

// Whether it has a loop that reads no pixel but many numbers of a table, the same for every pixel,
// as opt::roll_loops makes. It is then quick only if several pixels share each of those loads.
bool loops_over_weights(const ir::Function& code);

// A graph, and what is known of it before any choice is made.
struct Analysis {
  Analysis(const graph::Graph& source, const Target& device, bool fuse = true);
  Analysis(const Analysis&) = delete;
  Analysis& operator=(const Analysis&) = delete;

  const graph::Graph& graph;
  Target target;
  std::map<StageId, ir::Function> composed;  // Bodies that do the work of several filters.
  std::vector<Summary> summaries;
  std::shared_ptr<Dependences> dependences = std::make_shared<Dependences>();
  std::vector<bool> live;            // The output needs the stage.
  std::vector<bool> pinned;          // It is a part of a window, or read by one.
  int stencils = 0;                  // Live stages that read several pixels for one.
  bool runs_frame_by_frame = false;  // It reads earlier frames.
  std::vector<bool> channelwise;     // See Phase::channelwise.
  std::vector<Buffer> buffers;       // How each stage lies in memory, if it does.

  // Whether nothing but later stages needs it, so that it may stay out of memory.
  bool is_private(StageId id) const {
    return live[id] && buffers[id].home == Buffer::Home::temporary && !graph[id].stored_as;
  }
  // Whether the search may move it.
  bool can_fuse(StageId id) const { return is_private(id) && !pinned[id]; }
  bool is_computed(StageId id) const { return graph[id].is_computed(); }
};

}  // namespace gaso::lower
