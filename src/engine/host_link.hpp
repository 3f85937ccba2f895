#pragma once

#include <memory>
#include <mutex>
#include <vector>

#include "gaso/cuda/context.hpp"
#include "gaso/image.hpp"

namespace gaso::engine {

// Between ordinary host memory, on several threads, since one core moves a tenth of what a GPU's
// bus does. The views have one shape.
void copy_in_parallel(const ConstView& from, const View& to);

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

 private:
  struct Channel;
  struct Blocks;

  std::unique_ptr<Channel> take_channel();

  Device device_;
  cuda::Context context_;
  std::shared_ptr<Blocks> blocks_;
  std::mutex mutex_;
  std::vector<std::unique_ptr<Channel>> idle_channels_;
};

}  // namespace gaso::engine
