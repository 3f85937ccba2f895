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
  std::vector<Extent> results;  // The size of each output, with the first.
  std::vector<Formula> formulas;
  std::size_t slots = 0;
  std::map<std::string, std::pair<int, int>> definitions;  // See Graph::define.
};

// Throws if one name is used in two ways.
Signature signature_of(const Graph& graph);

// The view that a call gives for a further input or output. Throws if it gives none.
ConstView input_view(const std::string& name, Variables variables);
View output_view(const std::string& name, Variables variables);

// The numbers of one call, a frame at a time. Once this is made, only errors allocate.
class CallNumbers {
 public:
  // The signature outlives this.
  explicit CallNumbers(const Signature& signature);

  // Checks the variables, which must last through the call. Returns whether frames have their own.
  bool read(Variables variables, int frames);
  // Works out the formulas for one frame, whose input has that size. Returns false if a guard
  // fails. Before any variables have been read, it leaves out all that needs them.
  bool compute(int frame, Size input, double time = 0);

  Slots slots() const { return {values_}; }
  // The variables' values in that frame.
  std::map<std::string, std::vector<double>> values_of(int frame) const;
  // Where a uniform's number is kept, or -1. Looking it up once saves doing so at each call.
  int place_of(const ir::Uniform& uniform) const;
  // Throws if the uniform's type cannot hold its number.
  std::uint32_t bits_of(const ir::Uniform& uniform, int place) const;

 private:
  void check_names(Variables variables) const;
  std::span<const double> given_for(std::size_t variable, int frame) const;

  const Signature& signature_;
  std::map<std::string, int> first_places_;       // Of the variables, which follow the slots.
  std::vector<std::vector<int>> operand_places_;  // For each formula; -1 for a constant.
  std::vector<std::span<const double>> given_;    // For each variable.
  std::vector<double> operands_;
  std::vector<double> values_;
  bool has_variables_ = false;
  bool is_complete_ = false;  // Every formula has been worked out from the present values.
};

}  // namespace gaso::graph
