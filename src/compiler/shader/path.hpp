// A stage has no branches. A shader is run symbolically down both sides of each one, and where the
// two paths meet, every variable that differs becomes a `select`.
#pragma once

#include <memory>
#include <optional>
#include <vector>

#include "ir/builder.hpp"

namespace gaso::shader {

// The outcome of one branch.
struct Decision {
  ir::Value test;
  bool taken = true;
};

// The variables in scope. Copies share a variable until one of them writes to it.
class Memory {
 public:
  int size() const { return static_cast<int>(variables_.size()); }
  const ir::Values& operator[](int variable) const { return *variables_[variable]; }
  ir::Values& write(int variable);
  // Returns the new variable's number.
  int add(ir::Values values);
  void truncate(int count) { variables_.resize(count); }

 private:
  std::vector<std::shared_ptr<ir::Values>> variables_;
};

struct Path {
  std::vector<Decision> decisions;  // A pixel is on the path if all of these hold.
  Memory memory;
  ir::Values passed;  // To the phis of the block that it enters, or as its function's result.
};

using Paths = std::vector<Path>;

// The part of `path` on which a decision holds; nothing if it never does.
std::optional<Path> follow(Path path, Decision decision);
// One path for all of `paths`, of which no pixel takes two. There must be at least one.
Path join(ir::Builder& builder, Paths paths);
ir::Value all_hold(ir::Builder& builder, std::span<const Decision> decisions);

}  // namespace gaso::shader
