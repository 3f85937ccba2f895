#pragma once

#include <deque>
#include <memory>
#include <mutex>

#include "engine/shipment.hpp"
#include "gaso/cuda/context.hpp"

namespace gaso::engine {

// Takes images between ordinary host memory and one GPU, through pinned memory that it reuses.
// Any thread may use it.
class HostLink {
 public:
  // All programs on a device share one, which lasts as long as they do.
  static std::shared_ptr<HostLink> to(Device device);

  explicit HostLink(Device device);
  HostLink(const HostLink&) = delete;
  HostLink& operator=(const HostLink&) = delete;
  ~HostLink();

  // An image on the device. Its memory is lent again at once when it is dropped, so no work on it
  // may be under way then.
  Image borrow(const Layout& layout);
  // To or from an image that was borrowed. It waits for the copy, and for no other work.
  void copy(const ConstView& from, const View& to);
  // Likewise both ways, with a run between them.
  void carry_out(const Shipment& shipment);

 private:
  class Channel;
  struct Blocks;

  std::shared_ptr<Carrier> lend_channel(std::int64_t parcels);

  Device device_;
  cuda::Context context_;
  std::shared_ptr<Blocks> blocks_;
  std::mutex mutex_;
  std::deque<std::unique_ptr<Channel>> idle_channels_;
  int channel_count_ = 0;
};

}  // namespace gaso::engine
