#pragma once

#include <string>
#include <vector>

#include "engine/program_state.hpp"

namespace gaso::engine {

// The images of one call, checked against a program. Once this is made, only errors allocate.
class CallViews {
 public:
  // The program outlives this.
  explicit CallViews(const Program::State& program);

  void set(const ConstView& input, const View& output, Variables variables);
  void set(std::span<const ConstView> images, const View& output, Variables variables);

  int frames() const { return frames_; }
  // By the graph's ports. In a list, each frame has an input 0 of its own.
  const ConstView& input(int port, int frame = 0) const {
    return port == 0 && is_list() ? list_[frame] : inputs_[port];
  }
  const View& output(int port) const { return outputs_[port]; }
  const std::string& output_role(int port) const { return output_roles_[port]; }
  bool is_list() const { return program_.takes_list(); }

 private:
  void check_count(std::size_t images) const;
  void check_fit(const ConstView& view, const Layout& wanted, std::string_view role) const;
  void check_input(const ConstView& view, const Layout& wanted, std::string_view role) const;
  void set_others(const View& output, Variables variables);

  const Program::State& program_;
  const graph::Signature& signature_;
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
