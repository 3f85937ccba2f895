#include "video/memory_pool.hpp"

#include <mutex>
#include <utility>
#include <vector>

#include "image/memory.hpp"

namespace gaso::video {

struct MemoryPool::State {
  Allocate allocate;
  std::mutex mutex;
  std::size_t bytes = 0;  // Only blocks of the latest size are kept.
  std::vector<std::shared_ptr<void>> idle;
};

struct MemoryPool::GiveBack {
  void operator()(void*) {
    const std::lock_guard lock(state->mutex);
    if (bytes == state->bytes) state->idle.push_back(std::move(block));
  }

  std::shared_ptr<State> state;
  std::shared_ptr<void> block;
  std::size_t bytes = 0;
};

MemoryPool::MemoryPool() : MemoryPool(allocate_on_host) {}

MemoryPool::MemoryPool(Allocate allocate) : state_(std::make_shared<State>()) {
  state_->allocate = std::move(allocate);
}

std::shared_ptr<void> MemoryPool::take(std::size_t bytes) const {
  const std::lock_guard lock(state_->mutex);
  if (std::exchange(state_->bytes, bytes) != bytes) state_->idle.clear();
  if (state_->idle.empty()) state_->idle.push_back(state_->allocate(bytes));
  // The latest to come back is the likeliest to be in the cache.
  std::shared_ptr<void> block = std::move(state_->idle.back());
  state_->idle.pop_back();
  void* data = block.get();
  return {data, GiveBack{state_, std::move(block), bytes}};
}

bool MemoryPool::gave(const std::shared_ptr<const void>& block) const {
  const GiveBack* returner = std::get_deleter<GiveBack>(block);
  return returner != nullptr && returner->state == state_;
}

}  // namespace gaso::video
