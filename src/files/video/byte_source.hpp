#pragma once

#include <atomic>
#include <cstdint>
#include <filesystem>
#include <optional>
#include <span>
#include <string>
#include <string_view>

#include "base/files.hpp"

namespace gaso::video {

// The bytes of a file, a pipe or a string.
class ByteSource {
 public:
  // "-" is standard input.
  explicit ByteSource(const std::filesystem::path& path);
  // The bytes must outlive it.
  explicit ByteSource(std::string_view bytes);

  const std::string& name() const { return name_; }
  // Empty for a pipe, which is read in order, but for its start.
  std::optional<std::int64_t> size() const { return size_; }
  // Enough of the first bytes for a signature and a Y4M header, or all of a string.
  std::string_view start() const { return file_ ? start_ : bytes_; }

  // Fills `into`, unless the bytes end first. Returns how many came.
  std::size_t read(std::int64_t position, std::span<char> into);
  // From any thread: a pipe now seems to end.
  void stop() { stopped_ = true; }
  bool stopped() const { return stopped_; }

 private:
  std::size_t read_some(std::int64_t position, std::span<char> into);

  std::string name_;
  std::optional<InputFile> file_;
  std::string start_;
  std::string_view bytes_;
  std::optional<std::int64_t> size_;
  std::atomic<bool> stopped_ = false;
};

}  // namespace gaso::video
