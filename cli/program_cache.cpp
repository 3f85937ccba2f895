#include "program_cache.hpp"

#include <algorithm>

namespace gaso::cli {

Program ProgramCache::get(const Layout& layout) {
  constexpr std::size_t capacity = 8;
  // A camera's pictures come in two sizes, wide and tall, which are worth code of their own.
  constexpr std::size_t few = 2;
  std::unique_lock lock(mutex_);
  const auto compile = [this, layout, many = newest_first_.size() >= few] {
    return job_.compile(layout, many, images_);
  };
  const auto found =
      std::ranges::find_if(newest_first_, [&](const auto& entry) { return entry.first == layout; });
  if (found != newest_first_.end()) {
    newest_first_.splice(newest_first_.begin(), newest_first_, found);
  } else {
    newest_first_.emplace_front(layout, std::async(std::launch::deferred, compile));
    if (newest_first_.size() > capacity) newest_first_.pop_back();
  }
  const std::shared_future<Program> program = newest_first_.front().second;
  lock.unlock();
  return program.get();
}

}  // namespace gaso::cli
