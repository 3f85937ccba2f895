// A whole network on the host.
#pragma once

#include <deque>
#include <optional>

#include "tasks/host.hpp"
#include "tasks/network/layer.hpp"
#include "tasks/network/parts.hpp"

namespace gaso::tasks {

class HostNetwork {
 public:
  // Each core may be at work on a picture of its own.
  static std::int64_t usual_budget();

  // `budget` is for its tensors; see network::plan_tiles. Its workers take at most half as much.
  explicit HostNetwork(const std::shared_ptr<const network::Network>& network,
                       std::int64_t budget = usual_budget(), Vectors vectors = widest_vectors());
  HostNetwork(std::shared_ptr<const network::Network> network, std::vector<NetworkPart> parts,
              std::int64_t budget = usual_budget(), Vectors vectors = widest_vectors());

  int tiles() const { return parts_[0].tiling.count(); }
  std::int64_t scratch_bytes() const { return teams_ * team_bytes(); }
  // `planes` has one for each source, and then the result's.
  void run(std::span<const Plane> planes, int frame, std::byte* scratch, ForEach for_each) const;

 private:
  std::int64_t table_bytes() const;
  std::int64_t team_bytes() const { return tensor_bytes_ + table_bytes() + workers_ * room_bytes_; }
  void run_part(const NetworkPart& part, std::span<const Plane> planes, int frame,
                std::byte* scratch, ForEach for_each) const;
  void run_step(const network::Step& step, const network::Area& area,
                std::span<const HostTensor> tensors, std::byte* rooms, ForEach for_each) const;
  void for_each_row(const network::Area& area, ForEach for_each,
                    const std::function<void(ir::Span columns, int y)>& compute) const;

  std::shared_ptr<const network::Network> network_;
  std::vector<NetworkPart> parts_;
  std::deque<std::optional<HostLayer>> layers_;  // For each step.
  std::vector<Size> input_sizes_;                // Likewise.
  int teams_ = 1;                                // Each takes a part at a time.
  std::int64_t tensor_bytes_ = 0;                // For each of them.
  int workers_ = 1;                              // In a team.
  std::int64_t room_bytes_ = 0;                  // For each of them.
};

}  // namespace gaso::tasks
