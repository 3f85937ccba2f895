#include "viewer/watch.hpp"

#include <sys/stat.h>

#include <utility>

namespace gaso::viewer {

Watch::Stamp Watch::stamp_of(const std::filesystem::path& file) {
  struct stat status{};
  if (stat(file.c_str(), &status) != 0) return {};
  return {static_cast<std::int64_t>(status.st_ino), status.st_size, status.st_ctim.tv_sec,
          status.st_ctim.tv_nsec};
}

void Watch::add(const std::filesystem::path& file) { stamps_.try_emplace(file, stamp_of(file)); }

bool Watch::has_changed() {
  bool changed = false;
  for (auto& [file, stamp] : stamps_) {
    const Stamp now = stamp_of(file);
    changed |= std::exchange(stamp, now) != now;
  }
  return changed;
}

}  // namespace gaso::viewer
