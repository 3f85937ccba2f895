#include "video/byte_source.hpp"

#include <utility>

namespace gaso::video {

ByteSource::ByteSource(const std::filesystem::path& path)
    : name_(path.string()),
      file_(path == "-" ? InputFile::standard_input() : InputFile(path)),
      size_(file_->size()) {
  constexpr std::size_t start_bytes = 256;
  std::string start(start_bytes, '\0');
  start.resize(read(0, start));
  start_ = std::move(start);
}

ByteSource::ByteSource(std::string_view bytes) : bytes_(bytes), size_(bytes.size()) {}

std::size_t ByteSource::read(std::int64_t position, std::span<char> into) {
  std::size_t done = 0;
  while (done < into.size()) {
    const std::size_t got = read_some(position + std::int64_t(done), into.subspan(done));
    if (got == 0) break;
    done += got;
  }
  return done;
}

std::size_t ByteSource::read_some(std::int64_t position, std::span<char> into) {
  if (position < std::ssize(start())) return start().copy(into.data(), into.size(), position);
  if (!file_) return 0;
  if (size_) return file_->read_at(position, into);
  while (!stopped_) {
    if (const std::optional<std::size_t> got = file_->read_some(into)) return *got;
  }
  return 0;
}

}  // namespace gaso::video
