// Gives the `$name`s of a graph their values for one call.
#pragma once

#include <map>

#include "gaso/program.hpp"
#include "graph/graph.hpp"

namespace gaso::graph {

// What a call gives besides its input and output.
struct Signature {
  struct Numbers {
    std::string name;
    int count = 1;
  };
  struct Image {
    std::string name;
    Layout layout;
  };

  std::vector<Numbers> numbers;
  std::vector<Image> inputs;  // In the order of the graph's ports, without the first.
  std::vector<Image> outputs;
  std::vector<Formula> formulas;
};

// Throws if one name is used in two ways.
Signature signature_of(const Graph& graph);

// The view that a call gives for a further input or output. Throws if it gives none.
ConstView input_view(const std::string& name, Variables variables);
View output_view(const std::string& name, Variables variables);

// The numbers of one call, for each of its frames. Once this is made, only errors allocate.
class CallNumbers {
 public:
  // The signature outlives this.
  CallNumbers(const Signature& signature, int most_frames);

  // Checks the variables and computes the formulas. `list` is empty unless sizes may differ.
  void set(Variables variables, int frames, std::span<const ConstView> list = {});
  // If not, only frame 0 has been computed, and stands for all.
  bool frames_differ() const { return frames_differ_; }

  // Gives `time_variable` its value for that frame. It is 0 until then.
  void set_time(int frame, double time);

  // Where a variable's component is kept; looking it up once saves doing so at each call.
  int slot_of(const std::string& variable, int component) const;
  double number(int slot, int frame) const {
    return values_[(frames_differ_ ? frame * slot_count_ : 0) + slot];
  }
  // Throws if the uniform's type cannot hold its number. `slot` is ignored unless it has a
  // variable.
  std::uint32_t bits_of(const ir::Uniform& uniform, int slot, int frame) const;

 private:
  void check_names(Variables variables) const;
  void compute_frame(int frame, std::span<const ConstView> list);

  const Signature& signature_;
  // The size of a list's image, the variables, each formula's results, and the time.
  std::map<std::string, int> first_slots_;
  std::size_t slot_count_ = 0;
  std::vector<std::vector<int>> operand_slots_;  // For each formula; -1 for a constant.
  std::vector<std::span<const double>> given_;   // For each variable.
  std::vector<double> operands_;
  std::vector<double> values_;
  bool frames_differ_ = false;
};

}  // namespace gaso::graph
