// A compute shader is translated once, for a thread whose numbers are left open. Values that depend
// on nothing else, as the places that it writes to nearly always do, can be found for every thread
// before it runs.
#pragma once

#include <array>
#include <cstdint>
#include <map>
#include <optional>
#include <vector>

#include "shader/shader.hpp"

namespace gaso::shader {

// `threads` need not lie as the shader declares them. One long row of them is folded to the width
// of its block, since it nearly always takes its pixels in that order.
struct Dispatch : Blocks {
  Dispatch(const Blocks& blocks, Size result);

  Size image;
  Size declared_threads;

  Size groups() const;
  int group_threads() const { return threads.width * threads.height; }
};

// The bits of some values in every thread. Work groups in which they are the same are of one kind.
struct Census {
  std::vector<std::int32_t> kind_of_group;         // Row by row. Empty if no group can differ.
  std::vector<std::vector<std::uint32_t>> values;  // For each kind: thread after thread.
};

class Threads {
 public:
  Threads(ir::Builder& builder, const Dispatch& dispatch);

  const Dispatch& dispatch() const { return dispatch_; }
  ir::Value group(int axis) const { return group_[axis]; }
  ir::Value local(int axis) const { return local_[axis]; }

  // Whether the value depends only on the thread's numbers, constants and sizes.
  bool is_known(ir::Value value);
  bool follows_group(ir::Value value);
  bool follows_thread(ir::Value value);                      // Within its group.
  bool may_differ_by_group(const ir::Values& values) const;  // They need not be known.
  // Every value must be known.
  Census census(const ir::Values& values) const;
  // Likewise, but nothing if so many groups differ that it would take long.
  std::optional<Census> quick_census(const ir::Values& values) const;
  // A known whole number less the start of the group's block, in a form that is the same in every
  // group if it can be.
  ir::Value within_block(ir::Value coordinate, int axis) const;

  // Bounds of a whole number in the threads for which the known `condition` holds.
  ir::Interval reach_of(ir::Value value, ir::Value condition);

  // From now on, stages compute known values to the very bits that a census finds. Otherwise a
  // floor might be moved onto a whole number, or its operand be made an FMA.
  void agree_with_census() { agrees_with_census_ = true; }
  // Copies a function of the thread into a stage, for the thread at this place among all, if
  // each group has `threads`.
  ir::Values for_thread(const ir::Function& function, std::array<ir::Value, 2> place,
                        Size threads) const;
  // The values that a thread so much further along its group would have.
  ir::Values shifted(const ir::Values& values, Size distance) const;

 private:
  std::optional<Census> census(const ir::Values& values, std::size_t most_kinds) const;
  std::uint8_t dependencies_of(ir::Value value);

  ir::Builder& builder_;
  Dispatch dispatch_;
  std::array<ir::Value, 2> group_;
  std::array<ir::Value, 2> local_;
  bool agrees_with_census_ = false;
  std::map<std::array<ir::Id, 2>, ir::Interval> reaches_;
  std::vector<std::uint8_t> dependencies_;  // Of the builder's nodes so far.
};

}  // namespace gaso::shader
