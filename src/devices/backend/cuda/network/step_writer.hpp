// What the kinds of kernel share. Each is in a file of its own.
#pragma once

#include <optional>

#include "backend/cuda/network/step_kernel.hpp"

namespace gaso::gpu {

// Starts a kernel with its arguments, borders and `store`, and for a layer with `Activation`,
// `Feature0`, `Feature1` and so on, and `bias_offset`.
struct StepWriter {
  StepWriter(const TensorFormats& all, const network::Step& own);

  int data_bytes() const { return static_cast<int>(4 * kernel.data.size()); }
  // Returns its offset in bytes, which is a multiple of 16.
  int add_data(std::span<const std::uint32_t> words);
  int add_floats(std::vector<float> floats, std::size_t length);
  // Its place in `Arguments::operands`.
  int operand_of(network::TensorId id) const;
  // The type that loads some of a pixel's channels, whose count is left as `n`.
  std::string samples_type(network::TensorId id) const;
  // `code` defines `run`.
  StepKernel finish(std::string_view code);

  const TensorFormats& formats;
  const network::Network& network;
  const network::Step& step;
  const network::Layer* layer;
  int channels;
  int padded;
  StepKernel kernel;
  int shared_numbers_offset = -1;  // Of the biases and constants, if shared memory has a copy.

 private:
  std::string formula_type(const std::string& name, const network::Formula& formula);

  std::vector<network::TensorId> operands_;
  std::string text_;
};

StepKernel move_kernel(StepWriter writer);
StepKernel arithmetic_kernel(StepWriter writer);
// With floats, in the order that the CPU has too.
StepKernel exact_kernel(StepWriter writer);
StepKernel tensor_kernel(StepWriter writer);

}  // namespace gaso::gpu
