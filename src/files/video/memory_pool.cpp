#include "video/memory_pool.hpp"

#include <cstdint>
#include <cstdlib>
#include <map>
#include <mutex>
#include <utility>
#include <vector>

#include "base/error.hpp"

namespace gaso::video {
namespace {

// A decoder may leave part of a damaged frame unwritten. `calloc` touches no fresh pages.
std::shared_ptr<void> allocate_zeros(std::size_t bytes) {
  constexpr std::size_t cache_line = 64;
  std::size_t room = bytes + cache_line;
  void* data = std::calloc(room, 1);
  if (data == nullptr) fail("out of memory: cannot allocate {} MiB on the host", bytes >> 20);
  const auto release = [](void* whole) { std::free(whole); };
  return {std::shared_ptr<void>(data, release), std::align(cache_line, bytes, data, room)};
}

}  // namespace

struct MemoryPool::State {
  Allocate allocate;
  std::mutex mutex;
  std::size_t bytes = 0;  // Only blocks of the latest size are kept.
  std::vector<std::shared_ptr<void>> idle;
  std::map<std::uintptr_t, std::size_t> lent;  // The size of each block, by the address after it.
};

MemoryPool::MemoryPool() : MemoryPool(allocate_zeros) {}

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
  state_->lent[reinterpret_cast<std::uintptr_t>(data) + bytes] = bytes;
  return {data, [state = state_, block = std::move(block), bytes](void* given) mutable {
            const std::lock_guard giving_back(state->mutex);
            state->lent.erase(reinterpret_cast<std::uintptr_t>(given) + bytes);
            if (bytes == state->bytes) state->idle.push_back(std::move(block));
          }};
}

bool MemoryPool::has_lent(const void* address) const {
  const std::lock_guard lock(state_->mutex);
  const auto place = reinterpret_cast<std::uintptr_t>(address);
  const auto block = state_->lent.upper_bound(place);
  return block != state_->lent.end() && block->first - place <= block->second;
}

}  // namespace gaso::video
