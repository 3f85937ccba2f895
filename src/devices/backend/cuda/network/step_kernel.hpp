// The kernel for one step of a network. Sizes are arguments and weights are data, so steps of one
// shape share their code.
//
// A tensor's channels lie side by side in each pixel, padded with zeros to 4 or to a multiple of 8.
#pragma once

#include <string>
#include <vector>

#include "backend/cuda/compile.hpp"
#include "ir/span.hpp"
#include "network/network.hpp"

namespace gaso::gpu {

// By the instruction that multiplies halves.
enum class TensorCores : std::uint8_t {
  none,
  turing,  // mma.sync, 16 by 8 by 8.
  ampere,  // mma.sync, 16 by 8 by 16.
  hopper,  // wgmma, which only sm_90 has.
};

TensorCores tensor_cores_of(const Card& card);

struct StepKernel {
  std::string source;
  std::vector<std::uint32_t> data;  // Its biases, constants and weights, or its picks.
  TensorCores cores = TensorCores::none;
  // The pixels of a block. On tensor cores there are only as many blocks as run at once, and each
  // 128 threads take an equal share of strips that are this wide.
  Size block;
  int row_multiple = 1;  // Of the first row of the first block.
  int slices = 1;        // Of the result's channels. Each has its own row of blocks.
  int threads = 128;
  int least_blocks = 1;  // On a multiprocessor, which limits its registers.
  int shared_bytes = 0;
};

// What the device's `Arguments` holds, but that has only the step's own operands.
struct StepArguments {
  struct View {
    std::byte* data = nullptr;    // Where pixel (0, 0) would be.
    std::int64_t row_stride = 0;  // It fits in 31 bits, and the device reads only those.
  };

  const std::uint32_t* data = nullptr;
  View own;
  View result;  // Its first plane in the network's result.
  std::int64_t plane_stride = 0;
  std::array<ir::Span, 2> area;
  Size input_size;
  std::array<ir::Span, 2> read;
  std::array<View, network::most_operands> operands;
};

// How the tensors of one network lie in a card's memory.
class TensorFormats {
 public:
  TensorFormats(const network::Network& network, TensorCores cores);

  const network::Network& network() const { return network_; }
  TensorCores cores() const { return cores_; }
  bool has_halves(network::TensorId id) const;
  int padded(network::TensorId id) const;
  int pixel_bytes(network::TensorId id) const { return padded(id) * (has_halves(id) ? 2 : 4); }
  // Whether it needs scratch memory. Sources, and results that no step reads, do not.
  bool is_kept(network::TensorId id) const { return id >= network_.source_count() && is_read_[id]; }

 private:
  const network::Network& network_;
  TensorCores cores_;
  std::vector<bool> is_read_;
};

bool runs_on_tensor_cores(const TensorFormats& formats, const network::Step& step);
StepKernel step_kernel(const TensorFormats& formats, const network::Step& step);

}  // namespace gaso::gpu
