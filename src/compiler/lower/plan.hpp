// A graph lowered for one kind of device: what a back end needs to make and start its kernels.
#pragma once

#include <optional>
#include <string>
#include <vector>

#include "graph/graph.hpp"
#include "graph/variables.hpp"
#include "lower/branches.hpp"
#include "lower/coordinates.hpp"
#include "lower/target.hpp"

namespace gaso::lower {

using graph::StageId;

enum class Storage : std::uint8_t { u8, u16, f16, bits32, bits64 };

inline int bytes_of(Storage storage) {
  return std::array{1, 2, 2, 4, 8}.at(static_cast<std::size_t>(storage));
}

// A stage in memory.
struct Buffer {
  enum class Home : std::uint8_t {
    input,
    output,
    constant,
    temporary,  // A whole image, between two kernels.
    tile,       // The part that one block needs, in shared memory or a CPU thread's scratch.
    chosen,     // Another buffer, which each frame chooses; see Plan::choices.
  };

  StageId stage = 0;
  Home home = Home::temporary;
  graph::Extent extent;
  Size size;
  Storage storage = Storage::u8;
  std::vector<ChannelPlace> places;  // For each channel, with planes counted from this buffer's.
  int view_plane = 0;                // Its first plane in the input, output or constant image.
  std::shared_ptr<const Image> image;
  int port = 0;  // Its place among the graph's inputs or outputs.
  // Each frame may have an address of its own, as those of a list and of a size that varies do.
  bool is_scattered = false;
  int room = -1;  // Temporaries whose size varies take turns with the room of this number.

  int first_plane = 0;  // Its first plane among those of the kernel.
  // Of a temporary within the runner's memory or its frame's, or of a tile within the block's.
  std::int64_t offset = 0;
  std::int64_t row_stride = 0;
  std::int64_t plane_stride = 0;

  int plane_count() const { return places.back().plane + 1; }
  int plane_of(int channel) const { return first_plane + places[channel].plane; }  // The kernel's.
  int pixel_bytes() const { return places.front().step * bytes_of(storage); }      // In one plane.
  std::int64_t frame_bytes() const {
    return std::int64_t{size.width} * size.height * pixel_bytes() * plane_count();
  }
};

inline const char* name_of(Buffer::Home home) {
  return std::array{"input", "output", "constant", "temporary", "tile", "chosen"}.at(
      static_cast<std::size_t>(home));
}

// A tile's first column is a multiple of this, so that wide accesses to it are aligned.
inline int column_alignment(const Buffer& tile) { return 16 / bytes_of(tile.storage); }

// Writes `bytes` bytes, from one result for each word, at `offset` within the routine's pixels.
struct Store {
  int plane = 0;  // Counted from the buffer's.
  int row = 0;
  int offset = 0;
  int bytes = 0;
  int first_result = 0;
};

// Code for a few pixels, whose reads name the kernel's buffers, uniforms and tables.
struct Routine {
  // Without stores, its results are samples in the order of row, column and channel.
  ir::Function code;
  std::vector<Store> stores;
  int warm_up = 0;  // In a sliding window, the steps before the first row of results.
  std::vector<Branch> branches;
  // If so, a last result says whether a gather missed, and `pixel` must compute the group again.
  bool may_miss = false;
  bool keeps_order = false;  // Its order was chosen, and later passes should leave it.
};

// A buffer that a phase reads beyond the image's sides. Given a copy that has the border written
// out, a CPU's group routine serves the margin too.
struct HaloCopy {
  int buffer = 0;
  ir::Border border = ir::Border::clamp;
  int left = 0;  // The columns that a pixel reads, from its own.
  int right = 0;
  std::vector<Span> rows;  // For each row of blocks.
};

// A read that a group makes without a test. It must stay within `width` times `unit`.
struct InteriorLimit {
  Coordinate coordinate;
  graph::Number width;
  int unit = 1;
};

// Computes one stage, with others inlined, over a rectangle. Groups of pixels whose columns are
// in the interior use `group`, which has no tests for the left and right borders. The few others,
// the margin, are computed one at a time by `pixel`. Both apply the top and bottom borders.
struct Phase {
  int buffer = 0;
  std::vector<StageId> inlined;

  Size shape;           // Of a group. Its first column is `x * shape.width`,
  int row_period = 1;   // and its first row `y * row_period`.
  int row_spacing = 1;  // Between its rows; see gpu/row_spacing.hpp.
  Routine group;        // Rows below the rectangle are computed harmlessly, and must not be kept.
  Routine pixel;
  // On a CPU, one row of `group` with the borders of its gathers, for vectors that have missed.
  std::optional<Routine> missed_row;
  // If so, the routines compute one row, and a thread repeats them down a strip; see
  // gpu/sliding_window.hpp.
  bool slides = false;
  // Its buffers are interleaved and every channel is computed alike, so that a row can be taken as
  // a row of samples.
  bool channelwise = false;
  bool needs_whole_groups = false;    // If so, `pixel` computes the rows that are left over.
  Span interior;                      // The values of `x` for which `group` is right.
  std::vector<InteriorLimit> limits;  // What makes it narrower than the image.
  std::vector<int> alignment;         // What `group` needs of each plane's address and strides.
  std::vector<HaloCopy> halo_copies;

  // The rectangle, for each column and each row of blocks. Empty for a kernel's last phase, whose
  // rectangle is the block.
  std::vector<Span> columns;
  std::vector<Span> rows;

  void narrow_interior(const Coordinate& coordinate, const graph::Number& width, int unit = 1);
  std::vector<Routine*> routines() {
    if (missed_row) return {&group, &pixel, &*missed_row};
    return {&group, &pixel};
  }
  // What one run of `group` computes.
  Size group_shape() const { return {shape.width, slides ? 1 : shape.height}; }
};

// One launch. The last phase's image is cut into blocks, and each block runs every phase in turn.
// Its sizes and rectangles are those of the graph's example; see binding.hpp.
struct Kernel {
  std::vector<Buffer> buffers;
  std::vector<Phase> phases;
  std::vector<ir::Uniform> uniforms;
  std::vector<std::shared_ptr<const ir::Table>> tables;

  Size block;
  Size grid;
  int threads = 1;                  // For each block.
  std::int64_t tile_bytes = 0;      // Likewise.
  bool is_shared_by_sizes = false;  // Plans for other sizes are meant to share its code.
  bool varies = false;              // Its sizes, rectangles or tables may differ from call to call.
  // If frames may have their own uniforms or images, at least how many there are; otherwise 0.
  int distinct_frames = 0;
  int argument_bytes = 0;  // As in Target.
  // The names of the stages whose loops might never end, if there are any; see runaway.hpp.
  std::string open_ended;

  // If set, this is the kernel: it reads the first buffer, and the one phase has no code.
  std::shared_ptr<const graph::External> external;
  // Likewise, but it reads every buffer before the last. On a GPU the kernel is one `pass` of it.
  std::shared_ptr<const tasks::Task> task;
  std::function<tasks::Task(graph::Slots)> remake_task;  // If it follows sizes that vary.
  tasks::Launch pass;

  const network::Network* network() const { return task ? task->network() : nullptr; }
  const Buffer& result() const { return buffers[phases.back().buffer]; }
  int plane_count() const { return buffers.back().first_plane + buffers.back().plane_count(); }
};

// Columns and rows of a kernel's result. They start and end at the edges of blocks.
using Part = std::array<Span, 2>;

struct Dependences;

struct Choice {
  StageId stage = 0;
  graph::Number which;
  std::vector<Buffer> options;
};

struct Plan {
  Layout input;
  Layout output;
  std::vector<Kernel> kernels;
  graph::Signature signature;
  std::int64_t temporary_bytes = 0;  // Of those whose size is known,
  int temporary_frames = 1;          // which hold this many frames.
  bool shares_temporaries = false;   // Whether one takes memory that another has had.
  bool crops_temporaries = false;    // In the example; see parts.hpp.
  // The rest serves a Binding.
  Target target;
  std::shared_ptr<const Dependences> dependences;
  std::vector<Choice> choices;
  int rooms = 0;                 // See Buffer::room.
  std::vector<int> table_slots;  // Of the tables that each call makes.
};

// With `fuse` off, only the stages within one filter share a kernel.
Plan make_plan(const graph::Graph& graph, const Target& target, bool fuse);

std::string print(const Plan& plan);

}  // namespace gaso::lower
