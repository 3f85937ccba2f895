#include <fcntl.h>
#include <poll.h>
#include <sys/stat.h>
#include <unistd.h>

#include <algorithm>
#include <cerrno>
#include <system_error>

#include "base/error.hpp"
#include "base/files.hpp"

namespace gaso {
namespace {

constexpr std::size_t chunk_bytes = std::size_t{64} << 10;

[[noreturn]] void cannot_read(const std::filesystem::path& path, int error) {
  const std::string cause = error == ENOENT   ? "there is no such file"
                            : error == EISDIR ? "it is a folder, not a file"
                                              : std::generic_category().message(error);
  fail("cannot read '{}': {}", path.string(), cause);
}

struct stat status_of(const Descriptor& file) {
  struct stat status{};
  fstat(file.get(), &status);
  return status;
}

}  // namespace

Descriptor::~Descriptor() {
  if (number_ >= 0) close(number_);
}

void Descriptor::widen_pipe() const { fcntl(number_, F_SETPIPE_SZ, 1 << 20); }

InputFile::InputFile(std::filesystem::path path, Descriptor file)
    : path_(std::move(path)), file_(std::move(file)) {}

InputFile InputFile::standard_input() {
  Descriptor file(fcntl(STDIN_FILENO, F_DUPFD_CLOEXEC, 0));
  if (!file) cannot_read("-", errno);
  file.widen_pipe();
  return {"-", std::move(file)};
}

InputFile::InputFile(std::filesystem::path path)
    : path_(std::move(path)), file_(open(path_.c_str(), O_RDONLY | O_CLOEXEC)) {
  if (!file_) cannot_read(path_, errno);
}

void InputFile::append_to(std::string& bytes, std::size_t count) {
  // One allocation serves a regular file; a pipe's size is 0.
  const auto expected = static_cast<std::size_t>(status_of(file_).st_size);
  bytes.reserve(bytes.size() + std::min(count, expected + chunk_bytes));
  while (count > 0) {
    const std::size_t start = bytes.size();
    bytes.resize(start + std::min(count, chunk_bytes));
    const ssize_t got = TEMP_FAILURE_RETRY(read(file_.get(), &bytes[start], bytes.size() - start));
    if (got < 0) cannot_read(path_, errno);
    bytes.resize(start + got);
    if (got == 0) break;
    count -= got;
  }
}

bool InputFile::is_private() const {
  const struct stat status = status_of(file_);
  return status.st_uid == geteuid() && (status.st_mode & (S_IWGRP | S_IWOTH)) == 0;
}

std::optional<std::int64_t> InputFile::size() const {
  const struct stat status = status_of(file_);
  // Standard input may be a file of which someone else has read the start.
  if (!S_ISREG(status.st_mode) || lseek(file_.get(), 0, SEEK_CUR) != 0) return std::nullopt;
  return status.st_size;
}

std::size_t InputFile::read_at(std::int64_t position, std::span<char> into) {
  const ssize_t got = TEMP_FAILURE_RETRY(pread(file_.get(), into.data(), into.size(), position));
  if (got < 0) cannot_read(path_, errno);
  return got;
}

std::optional<std::size_t> InputFile::read_some(std::span<char> into) {
  constexpr int patience_ms = 100;
  pollfd request{.fd = file_.get(), .events = POLLIN};
  if (poll(&request, 1, patience_ms) <= 0) return std::nullopt;
  const ssize_t got = TEMP_FAILURE_RETRY(read(file_.get(), into.data(), into.size()));
  if (got < 0) cannot_read(path_, errno);
  return got;
}

std::string read_file(const std::filesystem::path& path, std::size_t most) {
  std::string bytes;
  InputFile(path).append_to(bytes, most);
  return bytes;
}

}  // namespace gaso
