#pragma once

#include <functional>
#include <memory>
#include <utility>
#include <vector>

#include "gaso/program.hpp"

namespace gaso::engine {

class HostLink;

// Stands in for the images of a call that are not on the program's device. It must outlast the
// call's work.
class Staging {
 public:
  Staging(const Program& program, Variables variables);

  // The view itself, or a copy on the device.
  ConstView to_read(const ConstView& view);
  Variables variables() const { return variables_; }

  // As Runner::run, for views that lie anywhere. If any had to be copied, it waits.
  void run(Runner& runner, const ConstView& input, const View& output);
  void run(Runner& runner, std::span<const ConstView> images, const View& output);

 private:
  // The view itself, or room on the device that `finish` copies to it.
  View to_write(const View& view);
  void finish(Runner& runner, const std::function<void()>& start) const;
  Image& make_room(const Layout& layout);
  void move(const ConstView& from, const View& to) const;

  Device device_;
  std::shared_ptr<HostLink> link_;  // If the device is a GPU.
  std::vector<Variable> variables_;
  std::vector<Image> images_;
  std::vector<std::pair<View, View>> outputs_;
};

}  // namespace gaso::engine
