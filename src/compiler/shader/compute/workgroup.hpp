// What only a compute shader has: the numbers of its thread, shared memory, and `out_image`.
// The threads of a group run in step, so each read sees every store before it in the code, and
// barriers have nothing to do.
#pragma once

#include <map>

#include "shader/compute/cached_reads.hpp"
#include "shader/compute/cells.hpp"
#include "shader/compute/scatter.hpp"

namespace gaso::shader {

class Workgroup {
 public:
  explicit Workgroup(Context& context);

  // The value of a built-in input such as gl_WorkGroupID; empty if there is no such one.
  ir::Values input(std::string_view name) const;
  // Does the instruction, if it is one of those that concern the group.
  bool run(const Instruction& instruction, const Path& path);

  // The colour in `out_image` at the builder's pixel, once the shader has run.
  ir::Values result();

 private:
  // A range of elements as some stores left it, for each group.
  struct Layer {
    int first = 0;
    int last = 0;
    bool follows_group = true;  // If not, one group's serves for all.
    std::vector<ir::Channel> channels;
  };

  // A variable as a list of elements, which are the innermost of its types that is no array.
  struct Shared {
    std::vector<Scalar> scalars;  // Of an element.
    int words = 0;                // Of the whole.
    std::vector<Layer> layers;    // Later ones cover earlier ones.
    std::vector<Store> pending;
    std::optional<CachedReads> reads;  // Of those, while there are no layers.
    // Take over from all those, once pixels decide who writes where. The groups follow each other.
    std::optional<Cells> cells;
  };

  struct Place {
    SpirvId variable = 0;
    ir::Value element;
    std::optional<ir::Value> component;  // If it is a part of an element.
  };

  struct Index {
    ir::Value element;
    ir::Interval reach;  // It may be tighter than the value's bounds.
  };

  bool is_shared(SpirvId pointer) const { return places_.contains(pointer); }
  Place access(const Instruction& instruction) const;
  void run_on_shared(const Instruction& instruction, const Path& path);
  bool is_foreseeable(const Instruction& store, const Path& path);
  bool has_one_writer(const Store& store) const;  // For each element.
  void move_to_cells(Shared& shared, int line);
  ir::Values load(const Instruction& instruction, const Path& path);
  ir::Values load_element(Shared& shared, ir::Value element, const Instruction& instruction,
                          const Path& path);
  void store(const Instruction& instruction, const Path& path);
  void store_pixel(const Instruction& instruction, const Path& path);
  Store store_on(const Path& path, const Instruction& instruction, ir::Value x, ir::Value y);
  Index narrowed(ir::Value element, ir::Value reached);
  void settle(Shared& shared);
  void add_layer(Shared& shared, std::span<const Store> stores);
  static ir::Values element_of(const Shared& shared, Index index, ir::Value group_x,
                               ir::Value group_y);

  Context& context_;
  ir::Builder& builder_;
  graph::Graph& graph_;
  Threads& threads_;
  SpirvId image_ = 0;
  std::map<SpirvId, Shared> shared_;
  std::map<SpirvId, Place> places_;  // Of the pointers into those.
  std::vector<Store> pixels_;
};

}  // namespace gaso::shader
