// An upload, a run and a download that overlap.
//
//   into pinned memory     [0][1][2][3]
//   upload                    [0][1][2][3]
//   run                          [0][1][2][3]
//   download                        [0][1][2][3]
//   out of pinned memory               [0][1][2][3]
//
// A call to the driver takes as long as the bus needs for half a megabyte, so the bus moves a few
// large parcels. All threads share the copying of each.
#pragma once

#include <functional>
#include <memory>
#include <optional>

#include "engine/pace.hpp"

namespace gaso::engine {

inline constexpr std::int64_t most_parcel_bytes = 2 << 20;

// Pinned memory for one parcel, and its way over the bus. Both ways wait.
class Carrier {
 public:
  virtual ~Carrier() = default;
  virtual std::byte* memory() = 0;
  virtual void upload(std::byte* on_device, std::size_t bytes) = 0;
  virtual void download(const std::byte* on_device, std::size_t bytes) = 0;
};

struct Shipment {
  // The bytes between the rows of the view on the device must be its own.
  struct Copy {
    ConstView from;
    View to;
  };

  std::optional<Copy> upload;
  // It may be empty. One thread calls it, while the others copy.
  std::function<void(Pace&)> compute;
  std::optional<Copy> download;
};

// `lend` is told how many parcels there are.
using LendCarrier = std::function<std::shared_ptr<Carrier>(std::int64_t parcels)>;
void carry_out(const Shipment& shipment, const LendCarrier& lend);

}  // namespace gaso::engine
