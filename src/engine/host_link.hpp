#pragma once

#include <deque>
#include <functional>
#include <memory>
#include <mutex>

#include "engine/pace.hpp"
#include "engine/pieces.hpp"
#include "gaso/cuda/context.hpp"

namespace gaso::engine {

// Takes images between ordinary host memory and one GPU, through pinned memory that it reuses.
// Any thread may use it.
class HostLink {
 public:
  struct Copy {
    ConstView from;
    View to;
  };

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
  // Both copies go on while `compute` runs, so that the bus works in both directions at once.
  void copy_around(const Copy& upload, const std::function<void(Pace&)>& compute,
                   const Copy& download);

 private:
  struct Channel;
  struct Blocks;

  std::unique_ptr<Channel> take_channel(std::int64_t pieces);
  void move(const Piece& piece, bool is_upload, std::int64_t among);

  Device device_;
  cuda::Context context_;
  std::shared_ptr<Blocks> blocks_;
  std::mutex mutex_;
  std::deque<std::unique_ptr<Channel>> idle_channels_;
  int channel_count_ = 0;
};

}  // namespace gaso::engine
