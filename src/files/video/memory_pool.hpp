#pragma once

#include <cstddef>
#include <functional>
#include <memory>

namespace gaso::video {

// Blocks that come back when their last owner lets go, on any thread. Fresh memory would cost a
// page fault for every few rows of every frame. Copies share one pool.
class MemoryPool {
 public:
  using Allocate = std::function<std::shared_ptr<void>(std::size_t bytes)>;

  // Of ordinary host memory, which starts as zeros.
  MemoryPool();
  explicit MemoryPool(Allocate allocate);

  std::shared_ptr<void> take(std::size_t bytes) const;
  // Whether `address` is in a block that has been taken and has not come back.
  bool has_lent(const void* address) const;

 private:
  struct State;

  std::shared_ptr<State> state_;
};

}  // namespace gaso::video
