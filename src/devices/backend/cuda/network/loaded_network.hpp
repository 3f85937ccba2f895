// A network's kernels and weights on a card.
#pragma once

#include <functional>

#include "backend/cuda/network/step_kernel.hpp"
#include "gaso/cuda/kernel.hpp"
#include "gaso/cuda/memory.hpp"
#include "lower/backend.hpp"
#include "network/tiles.hpp"

namespace gaso::gpu {

// For the tensors of one network. It leaves room for the images on a card of 4 GB.
inline constexpr std::int64_t usual_network_budget = std::int64_t{2} << 30;

network::Tiling plan_tiles(const TensorFormats& formats,
                           std::int64_t budget = usual_network_budget);

class LoadedNetwork {
 public:
  using Load = std::function<cuda::Kernel(const StepKernel&)>;

  // The network must outlive this.
  LoadedNetwork(const cuda::Context& context, const network::Network& network, TensorCores cores,
                std::int64_t budget = usual_network_budget);

  // All of these must run before any launch, on any threads.
  std::vector<std::function<void()>> loading_jobs(const Load& load);

  std::int64_t scratch_bytes() const { return tiling_.bytes; }
  // `planes` has one for each source, and then the result's.
  void launch(std::span<const lower::Plane> planes, int frame, std::byte* scratch,
              const cuda::StreamRef& stream) const;

 private:
  struct LoadedStep {
    StepKernel shape;
    std::size_t first_word = 0;
    std::vector<network::TensorId> operands;
    std::optional<cuda::Kernel> kernel;
    int slots = 0;  // Blocks that the card runs at once.
  };

  std::size_t blocks_for(const LoadedStep& loaded, const network::Area& area) const;

  cuda::Context context_;
  TensorFormats formats_;
  network::Tiling tiling_;
  std::vector<LoadedStep> steps_;
  std::optional<cuda::Buffer<std::uint32_t>> data_;
  std::vector<std::array<ir::Span, 2>> reads_;  // By tile and step.
};

}  // namespace gaso::gpu
