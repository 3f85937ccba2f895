#pragma once

#include <algorithm>
#include <cstddef>
#include <future>
#include <list>
#include <mutex>

namespace gaso {

// The values for the keys that were used last. Threads that want the same missing value wait for
// the first to make it. A failure reaches them all, and is not kept.
template <class Key, class Value>
class Recent {
 public:
  explicit Recent(std::size_t capacity) : capacity_(capacity) {}

  template <class Make>
  Value get(const Key& key, Make make) {
    std::promise<Value> promise;
    const auto [value, is_new] = find_or_add(key, promise);
    if (!is_new) return value.get();
    try {
      promise.set_value(make());
    } catch (...) {
      promise.set_exception(std::current_exception());
      const std::scoped_lock lock(mutex_);
      newest_first_.remove_if([&](const Entry& entry) { return entry.first == key; });
    }
    return value.get();
  }

  bool has(const Key& key) const {
    const std::scoped_lock lock(mutex_);
    return std::ranges::count(newest_first_, key, &Entry::first) > 0;
  }

 private:
  using Entry = std::pair<Key, std::shared_future<Value>>;

  std::pair<std::shared_future<Value>, bool> find_or_add(const Key& key,
                                                         std::promise<Value>& promise) {
    const std::scoped_lock lock(mutex_);
    const auto found = std::ranges::find(newest_first_, key, &Entry::first);
    const bool is_new = found == newest_first_.end();
    if (is_new) {
      newest_first_.emplace_front(key, promise.get_future());
      if (newest_first_.size() > capacity_) newest_first_.pop_back();
    } else {
      newest_first_.splice(newest_first_.begin(), newest_first_, found);
    }
    return {newest_first_.front().second, is_new};
  }

  std::size_t capacity_;
  mutable std::mutex mutex_;
  std::list<Entry> newest_first_;
};

}  // namespace gaso
