// A whole network on the host.
#pragma once

#include <deque>
#include <optional>

#include "tasks/host.hpp"
#include "tasks/network/layer.hpp"

namespace gaso::tasks {

network::BytesOf host_tensor_bytes(const network::Network& network);

class HostNetwork {
 public:
  // Each core may be at work on a picture of its own.
  static std::int64_t usual_budget();

  // `budget` is for its tensors; see network::plan_tiles. Its workers take at most half as much.
  explicit HostNetwork(const std::shared_ptr<const network::Network>& network,
                       std::int64_t budget = usual_budget(), Vectors vectors = widest_vectors());
  HostNetwork(std::shared_ptr<const network::Network> network, network::Tiling tiling,
              std::int64_t budget = usual_budget(), Vectors vectors = widest_vectors());

  int tiles() const { return tiling_.count(); }
  std::int64_t scratch_bytes() const {
    return tiling_.bytes + table_bytes() + workers_ * room_bytes_;
  }
  // `planes` has one for each source, and then the result's.
  void run(std::span<const Plane> planes, int frame, std::byte* scratch, ForEach for_each) const;

 private:
  std::int64_t table_bytes() const;
  void run_step(const network::Step& step, const network::Area& area,
                std::span<const HostTensor> tensors, std::byte* rooms, ForEach for_each) const;

  std::shared_ptr<const network::Network> network_;
  network::Tiling tiling_;
  std::deque<std::optional<HostLayer>> layers_;  // For each step.
  std::vector<Size> input_sizes_;                // Likewise.
  std::int64_t workers_ = 1;
  std::int64_t room_bytes_ = 0;  // For each of them.
};

}  // namespace gaso::tasks
