#pragma once

#include <memory>

#include "base/files.hpp"

namespace gaso {

// The content of a file, of which only the parts that are in use take memory if it is large. Any
// thread may read it.
class FileBytes {
 public:
  // They outlive this.
  explicit FileBytes(std::string_view bytes) : view_(bytes) {}
  // Of an ordinary file, and not of a pipe.
  explicit FileBytes(const std::filesystem::path& path);

  // What is looked at through this stays in memory until `release`.
  std::string_view view() const { return view_; }
  void release() const;
  // Copies, and keeps nothing. Returns how many bytes there were.
  std::size_t read_at(std::uint64_t position, void* to, std::size_t count) const;

 private:
  std::unique_ptr<InputFile> file_;  // If it is mapped.
  std::shared_ptr<void> memory_;
  std::string_view view_;
};

}  // namespace gaso
