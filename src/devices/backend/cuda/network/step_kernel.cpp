#include "backend/cuda/network/step_kernel.hpp"

#include <algorithm>
#include <cmath>

#include "backend/cuda/network/step_writer.hpp"
#include "base/arithmetic.hpp"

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

StepKernel step_kernel(const TensorFormats& formats, const network::Step& step) {
  StepWriter writer(formats, step);
  const network::Layer* layer = writer.layer;
  if (layer == nullptr) return move_kernel(std::move(writer));
  if (layer->inputs.empty()) return arithmetic_kernel(std::move(writer));
  const auto fits_halves = [](const network::Input& input) {
    return std::ranges::all_of(input.weights, [](float one) { return std::abs(one) <= 65504; });
  };
  const bool suits_cores = formats.cores() != TensorCores::none &&
                           (formats.network().is_fast || layer->is_whole) &&
                           std::ranges::all_of(layer->inputs, fits_halves);
  return suits_cores ? tensor_kernel(std::move(writer)) : exact_kernel(std::move(writer));
}

}  // namespace gaso::gpu
