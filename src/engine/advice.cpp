#include "engine/advice.hpp"

#include "backend/cuda/network/step_kernel.hpp"
#include "engine/program_state.hpp"

namespace gaso::engine {

std::optional<std::string> advice_on(const Program& program) {
  // For each pixel. Below this, memory limits a network almost as much as its sums do.
  constexpr std::int64_t weights_worth_tensor_cores = 5000;
  if (program.device().kind != Device::Kind::cuda) return std::nullopt;
  std::int64_t weights = 0;
  for (const lower::Kernel& kernel : program.state().compiled->plan.kernels) {
    const network::Network* network = kernel.network();
    if (network == nullptr || network->is_fast) continue;
    for (const network::Step& step : network->steps) {
      const auto* layer = std::get_if<network::Layer>(&step.work);
      if (layer != nullptr && !layer->is_whole) weights += weight_count(step);
    }
  }
  if (weights < weights_worth_tensor_cores ||
      gpu::tensor_cores_of(cuda::Device(program.device().index).properties()) ==
          gpu::TensorCores::none) {
    return std::nullopt;
  }
  return "fast=true would run this network on tensor cores, at least twice as fast and with almost "
         "the same pixels";
}

}  // namespace gaso::engine
