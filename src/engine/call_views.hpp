#pragma once

#include <string>
#include <vector>

#include "lower/plan.hpp"

namespace gaso::engine {

// The images of one call, checked against a plan. Once this is made, only errors allocate.
class CallViews {
 public:
  // The plan outlives this.
  CallViews(const lower::Plan& plan, Device device);

  void set(const ConstView& input, const View& output, Variables variables);
  void set(std::span<const ConstView> images, const View& output, Variables variables);

  int frames() const { return frames_; }
  // By the graph's ports. If the plan takes a list, input 0 is its first image.
  const ConstView& input(int port) const { return inputs_[port]; }
  const View& output(int port) const { return outputs_[port]; }
  // Empty unless the plan takes a list.
  std::span<const ConstView> list() const { return list_; }

 private:
  bool takes_list() const { return plan_.input.width == any_size; }
  void check_count(std::size_t images) const;
  void check_fit(const ConstView& view, const Layout& wanted, std::string_view role) const;
  void check_input(const ConstView& view, const Layout& wanted, std::string_view role) const;
  void check_listed(const ConstView& image) const;
  void set_others(const View& output, Variables variables);

  const lower::Plan& plan_;
  Device device_;
  int frames_;
  std::vector<ConstView> inputs_;
  std::vector<View> outputs_;
  std::vector<std::string> input_roles_{"the input"};
  std::vector<std::string> output_roles_{"the output"};
  std::span<const ConstView> list_;
  std::vector<ConstView> batch_as_list_;
};

}  // namespace gaso::engine
