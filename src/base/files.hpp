// Reading and writing files, with errors that name the file and the cause.
#pragma once

#include <cstddef>
#include <cstdint>
#include <filesystem>
#include <optional>
#include <span>
#include <string>
#include <string_view>
#include <utility>

#include "base/limits.hpp"
#include "base/text.hpp"

namespace gaso {

// No more than its first `most` bytes.
std::string read_file(const std::filesystem::path& path, std::size_t most = SIZE_MAX);
// UTF-8 with LF line ends and no byte-order mark. The bytes are UTF-8 unless a mark declares
// UTF-16. Those of another encoding, as in an old comment, stay as they are. A binary file is an
// error.
std::string decode_text(std::string bytes, const std::filesystem::path& name, Limit limit);
std::string read_text_file(const std::filesystem::path& path, Limit limit = Limit::text_bytes);

// Owns an open file of the system's.
class Descriptor {
 public:
  explicit Descriptor(int number = -1) : number_(number) {}
  Descriptor(Descriptor&& other) noexcept : number_(std::exchange(other.number_, -1)) {}
  Descriptor& operator=(Descriptor&& other) noexcept {
    std::swap(number_, other.number_);
    return *this;
  }
  ~Descriptor();

  int get() const { return number_; }
  explicit operator bool() const { return number_ >= 0; }
  // If it is a pipe, lets it hold enough for large writes not to wake the reader again and again.
  void widen_pipe() const;

 private:
  int number_;
};

// A file, pipe or device, read from its start.
class InputFile {
 public:
  explicit InputFile(std::filesystem::path path);
  static InputFile standard_input();

  // Appends the next `count` bytes, or all that are left.
  void append_to(std::string& bytes, std::size_t count = SIZE_MAX);
  // Whether it is the user's own, and nobody else may change it.
  bool is_private() const;

  const Descriptor& descriptor() const { return file_; }
  // Empty unless it can be read at any position.
  std::optional<std::int64_t> size() const;
  // These return how many bytes came, which is 0 only at the end.
  std::size_t read_at(std::int64_t position, std::span<char> into);
  // Returns nothing if a pipe stays silent for a moment, so that the caller can give up.
  std::optional<std::size_t> read_some(std::span<char> into);

 private:
  InputFile(std::filesystem::path path, Descriptor file);

  std::filesystem::path path_;
  Descriptor file_;
};

struct OutputOptions {
  bool replace = true;
  bool owner_only = false;  // Otherwise it gets the old file's permissions, or the umask's.
  bool durable = true;      // Whether the bytes reach the disk before the name does.
  bool partial = false;     // Whether it grows as NAME.partial.EXT, which outlives a kill.
};

// A file that appears whole under its name at `commit`, or leaves no trace. Symbolic links are
// followed. Pipes and devices are written directly, and are never thought to be in the way.
class OutputFile {
 public:
  explicit OutputFile(std::filesystem::path path, const OutputOptions& options = {});
  // Appends to `bytes` in place of a file. It cannot seek, and needs no commit.
  explicit OutputFile(std::string* bytes) : memory_(bytes) {}
  OutputFile(const OutputFile&) = delete;
  OutputFile& operator=(const OutputFile&) = delete;
  ~OutputFile();

  void write(std::string_view bytes);
  void flush();
  // Not for a pipe or device.
  void seek(std::int64_t position);
  // Likewise. Returns how many of the bytes that were written came back.
  std::size_t read_at(std::int64_t position, std::span<char> into);
  void commit();
  // In place of `commit`: leaves what was written as NAME.partial.EXT, or with a number after
  // "partial" if that is taken. Returns that name, or an empty one for a pipe or device.
  std::filesystem::path keep_partial();

 private:
  void open_temporary();
  void move_into_place();

  std::filesystem::path path_;
  OutputOptions options_;
  std::filesystem::path target_;     // Where the links lead; empty for a pipe or device.
  std::filesystem::path temporary_;  // Empty while the file has no name.
  Descriptor file_;
  std::string pending_;
  std::string* memory_ = nullptr;
};

// In lower case, with its dot.
inline std::string extension_of(const std::filesystem::path& path) {
  return lower_case(path.extension().string());
}
inline bool is_file(const std::filesystem::path& path) {
  std::error_code unknown;
  return std::filesystem::is_regular_file(path, unknown);
}
inline bool is_folder(const std::filesystem::path& path) {
  std::error_code unknown;
  return std::filesystem::is_directory(path, unknown);
}
// Whether `path` is written directly: a pipe, a device, or a name such as /dev/stdout.
bool is_stream(const std::filesystem::path& path);
// Whether writing to `path` would replace a file.
bool would_replace(const std::filesystem::path& path);
// Throws what opening an OutputFile is expected to throw, and changes nothing.
void check_output(const std::filesystem::path& path, const OutputOptions& options = {});
void write_file(const std::filesystem::path& path, std::string_view bytes,
                const OutputOptions& options = {});

// For a program, not a library: makes a closed pipe or a limit on file size fail the write
// instead of killing the process.
void report_write_signals_as_errors();

}  // namespace gaso
