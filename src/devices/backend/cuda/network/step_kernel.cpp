#include "backend/cuda/network/step_kernel.hpp"

#include <algorithm>
#include <cmath>

#include "backend/cuda/network/step_writer.hpp"
#include "base/arithmetic.hpp"
#include "base/half.hpp"

namespace gaso::gpu {

TensorCores tensor_cores_of(const Card& card) {
  const cuda::Architecture architecture = card.architecture;
  if (architecture < cuda::Architecture{7, 5}) return TensorCores::none;
  if (architecture.major == 7) return TensorCores::turing;
  const bool has_wgmma = architecture.major == 9 && !cuda::why_no_nvrtc() &&
                         cuda::nvrtc_version_for(architecture, card.driver).major >= 12;
  return has_wgmma ? TensorCores::hopper : TensorCores::ampere;
}

TensorFormats::TensorFormats(const network::Network& network, TensorCores cores)
    : network_(network), cores_(cores), is_read_(network.tensors.size()) {
  for (const network::Step& step : network.steps) {
    for (const network::TensorId id : operands_of(step)) is_read_[id] = true;
  }
}

bool TensorFormats::has_halves(network::TensorId id) const {
  return network_[id].holds_halves ||
         (network_.is_fast && cores_ != TensorCores::none && id >= network_.source_count());
}

int TensorFormats::padded(network::TensorId id) const {
  const int channels = network_[id].channels;
  return channels <= network::source_channels ? network::source_channels : round_up(channels, 8);
}

bool runs_on_tensor_cores(const TensorFormats& formats, const network::Step& step) {
  if (formats.cores() == TensorCores::none || weight_count(step) == 0) return false;
  const auto& layer = std::get<network::Layer>(step.work);
  const auto fits_a_half = [&](float weight) {
    return formats.network().is_fast ? std::abs(weight) <= 65504
                                     : half_to_float(float_to_half(weight)) == weight;
  };
  const auto fits_halves = [&](const network::Input& input) {
    return std::ranges::all_of(input.weights, fits_a_half);
  };
  return (formats.network().is_fast || layer.is_whole) &&
         std::ranges::all_of(layer.inputs, fits_halves);
}

StepKernel step_kernel(const TensorFormats& formats, const network::Step& step) {
  StepWriter writer(formats, step);
  if (writer.layer == nullptr) return move_kernel(std::move(writer));
  if (writer.layer->inputs.empty()) return arithmetic_kernel(std::move(writer));
  return runs_on_tensor_cores(formats, step) ? tensor_kernel(std::move(writer))
                                             : exact_kernel(std::move(writer));
}

}  // namespace gaso::gpu
