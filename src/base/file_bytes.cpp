#include "base/file_bytes.hpp"

#include <sys/mman.h>

#include <algorithm>

namespace gaso {
namespace {

// Reading a smaller file is faster than mapping it.
constexpr std::size_t least_mapped_bytes = 16 << 20;

std::size_t read_fully(InputFile& file, std::uint64_t position, std::span<char> into) {
  std::size_t done = 0;
  for (std::size_t got = 1; got > 0 && done < into.size(); done += got)
    got = file.read_at(static_cast<std::int64_t>(position + done), into.subspan(done));
  return done;
}

}  // namespace

FileBytes::FileBytes(const std::filesystem::path& path) : file_(std::make_unique<InputFile>(path)) {
  std::size_t size = file_->size().value_or(0);
  void* mapped = size < least_mapped_bytes
                     ? MAP_FAILED
                     : mmap(nullptr, size, PROT_READ, MAP_PRIVATE, file_->descriptor().get(), 0);
  if (mapped != MAP_FAILED) {
    memory_ = {mapped, [size](void* start) { munmap(start, size); }};
  } else {
    memory_ = std::make_shared_for_overwrite<char[]>(size);
    size = read_fully(*file_, 0, {static_cast<char*>(memory_.get()), size});
    file_.reset();
  }
  view_ = {static_cast<const char*>(memory_.get()), size};
}

void FileBytes::release() const {
  if (file_) madvise(memory_.get(), view_.size(), MADV_DONTNEED);
}

std::size_t FileBytes::read_at(std::uint64_t position, void* to, std::size_t count) const {
  if (position >= view_.size()) return 0;
  return file_ ? read_fully(*file_, position, {static_cast<char*>(to), count})
               : view_.copy(static_cast<char*>(to), count, position);
}

}  // namespace gaso
