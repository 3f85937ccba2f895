#pragma once

#include <cstdint>
#include <filesystem>
#include <functional>
#include <string>
#include <string_view>

#include "base/limits.hpp"

namespace gaso {

// Compiled code kept between runs, one file an entry, shared safely by threads and processes.
// It is disposable: an entry that is damaged or cannot be written only costs a compilation.
class DiskCache {
 public:
  // Keeps nothing.
  DiskCache() = default;
  explicit DiskCache(std::filesystem::path folder,
                     std::uintmax_t capacity = limit_of(Limit::cache));
  // In GASO_CACHE_DIR, or else in the user's XDG cache.
  static DiskCache from_environment();

  // The bytes kept for `key`, or else those that `make` returns, which are then kept.
  // The key must hold everything that they depend on, compiler versions included.
  std::string get_or_make(std::string_view key, const std::function<std::string()>& make) const;

 private:
  std::filesystem::path folder_;
  std::uintmax_t capacity_ = 0;
};

}  // namespace gaso
