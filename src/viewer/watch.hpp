#pragma once

#include <array>
#include <cstdint>
#include <filesystem>
#include <map>

namespace gaso::viewer {

// Notices that files have been saved. It goes by name, since editors often replace a file.
class Watch {
 public:
  // Call it before reading the file, so that no save is missed.
  void add(const std::filesystem::path& file);
  // Since the last call.
  bool has_changed();

 private:
  using Stamp = std::array<std::int64_t, 4>;
  static Stamp stamp_of(const std::filesystem::path& file);

  std::map<std::filesystem::path, Stamp> stamps_;
};

}  // namespace gaso::viewer
