#pragma once

#include <utility>
#include <vector>

#include "gaso/program.hpp"

namespace gaso::engine {

// Stands in for the images of a call that are not on the program's device.
class Staging {
 public:
  Staging(const Program& program, Variables variables);

  // The view itself, or a copy on the device that lives as long as this.
  ConstView on_device(const ConstView& view);
  Variables variables() const { return variables_; }
  // Copies further outputs to where they were asked for, once the work is done.
  void finish() const;

 private:
  Device device_;
  std::vector<Variable> variables_;
  std::vector<Image> copies_;
  std::vector<std::pair<Image, View>> outputs_;
};

}  // namespace gaso::engine
