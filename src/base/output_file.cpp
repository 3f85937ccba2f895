#include <fcntl.h>
#include <sys/stat.h>
#include <unistd.h>

#include <cerrno>
#include <csignal>
#include <cstdio>
#include <random>
#include <system_error>
#include <tuple>

#include "base/error.hpp"
#include "base/files.hpp"

namespace gaso {
namespace {

namespace fs = std::filesystem;

constexpr std::size_t buffer_bytes = std::size_t{256} << 10;

std::string cause_of(int error) {
  switch (error) {
    case ENOSPC:
      return "the disk is full; free some space or write elsewhere";
    case EDQUOT:
      return "the disk quota is used up; free some space or write elsewhere";
    case EFBIG:
      return "it is larger than the disk or this process's limit allows a file to be";
    case ENOENT:
      return "its folder does not exist";
    case EISDIR:
      return "it is a folder, not a file";
    case EEXIST:
      return "it already exists";
    case EPIPE:
      return "the reader closed the pipe";
    default:
      return std::generic_category().message(error);
  }
}

[[noreturn]] void cannot_write(const fs::path& path, int error = errno) {
  fail("cannot write '{}': {}", path.string(), cause_of(error));
}

fs::file_status status_of(const fs::path& path) {
  std::error_code error;
  const fs::file_status status = fs::status(path, error);
  if (error && error.value() != ENOENT) cannot_write(path, error.value());
  return status;
}

// Such a file is already open in whoever started us, who would not see a renamed one.
bool names_a_descriptor(const fs::path& path) {
  const fs::path folder = path.parent_path();
  return path == "/dev/stdout" || folder == "/dev/fd" || folder == "/proc/self/fd";
}

// Unlike `canonical`, this also follows a link to a file that does not exist yet.
fs::path follow_links(fs::path path) {
  constexpr int most_links = 40;
  for (int links = 0; links < most_links; ++links) {
    std::error_code not_a_link;
    const fs::path next = fs::read_symlink(path, not_a_link);
    if (not_a_link) return path;
    path = path.parent_path() / next;
  }
  cannot_write(path, ELOOP);
}

fs::path folder_of(const fs::path& file) {
  return file.has_parent_path() ? file.parent_path() : ".";
}

fs::path temporary_beside(const fs::path& file) {
  std::random_device random;
  return folder_of(file) / fmt::format(".gaso-{:08x}{:08x}.tmp", random(), random());
}

// An earlier partial file may hold hours of work, so it is never reused.
std::pair<fs::path, Descriptor> create_partial(const fs::path& target, mode_t mode) {
  for (int number = 1;; ++number) {
    const std::string mark = number == 1 ? ".partial" : fmt::format(".partial-{}", number);
    fs::path name = target;
    name.replace_extension(mark + target.extension().string());
    Descriptor file(open(name.c_str(), O_CREAT | O_EXCL | O_RDWR | O_CLOEXEC, mode));
    if (file) return {std::move(name), std::move(file)};
    if (errno != EEXIST) cannot_write(name);
  }
}

std::string link_to(const Descriptor& file) { return fmt::format("/proc/self/fd/{}", file.get()); }

void write_all(const Descriptor& file, std::string_view bytes, const fs::path& path) {
  while (!bytes.empty()) {
    const ssize_t written = TEMP_FAILURE_RETRY(write(file.get(), bytes.data(), bytes.size()));
    if (written < 0) cannot_write(path);
    bytes.remove_prefix(written);
  }
}

}  // namespace

OutputFile::OutputFile(fs::path path, const OutputOptions& options)
    : path_(std::move(path)), options_(options) {
  check_output(path_, options_);
  if (is_stream(path_)) {
    const int append = names_a_descriptor(path_) ? O_APPEND : 0;
    // Opened again, a file would have a position of its own, and the shell's next command would
    // write over this. A socket cannot be opened again at all.
    if (path_ != "/dev/stdout" || lseek(STDOUT_FILENO, 0, SEEK_CUR) < 0) {
      file_ = Descriptor(open(path_.c_str(), O_WRONLY | O_CLOEXEC | append));
    }
    if (!file_ && path_ == "/dev/stdout")
      file_ = Descriptor(fcntl(STDOUT_FILENO, F_DUPFD_CLOEXEC, 0));
    if (!file_) cannot_write(path_);
    file_.widen_pipe();
    return;
  }
  target_ = follow_links(path_);
  open_temporary();
  struct stat old{};
  if (!options_.owner_only && stat(target_.c_str(), &old) == 0) {
    // As far as the user and the file system allow; a file that cannot keep its group is not
    // opened to another one.
    const bool same_group = fchown(file_.get(), old.st_uid, old.st_gid) == 0 ||
                            fchown(file_.get(), static_cast<uid_t>(-1), old.st_gid) == 0;
    fchmod(file_.get(), old.st_mode & (same_group ? 0777 : 0707));
  }
}

OutputFile::~OutputFile() {
  if (!temporary_.empty()) unlink(temporary_.c_str());
}

void OutputFile::open_temporary() {
  const mode_t mode = options_.owner_only ? 0600 : 0666;
  if (options_.partial) {
    std::tie(temporary_, file_) = create_partial(target_, mode);
    return;
  }
  // A file without a name vanishes even if the process is killed. Naming it later needs /proc.
  file_ = Descriptor(open(folder_of(target_).c_str(), O_TMPFILE | O_RDWR | O_CLOEXEC, mode));
  if (file_ && access(link_to(file_).c_str(), F_OK) == 0) return;

  fs::path name = temporary_beside(target_);
  file_ = Descriptor(open(name.c_str(), O_CREAT | O_EXCL | O_RDWR | O_CLOEXEC, mode));
  if (!file_) cannot_write(path_);
  temporary_ = std::move(name);
}

void OutputFile::write(std::string_view bytes) {
  if (memory_ != nullptr) {
    *memory_ += bytes;
    return;
  }
  ensure(static_cast<bool>(file_), "a file was written after its commit");
  if (pending_.size() + bytes.size() > buffer_bytes) flush();
  if (bytes.size() > buffer_bytes) {
    write_all(file_, bytes, path_);
  } else {
    pending_ += bytes;
  }
}

void OutputFile::flush() {
  // Part of it may be written before a failure, and must not be written again.
  write_all(file_, std::exchange(pending_, {}), path_);
}

void OutputFile::seek(std::int64_t position) {
  flush();
  if (lseek(file_.get(), position, SEEK_SET) < 0) cannot_write(path_);
}

std::size_t OutputFile::read_at(std::int64_t position, std::span<char> into) {
  flush();
  const ssize_t count = TEMP_FAILURE_RETRY(pread(file_.get(), into.data(), into.size(), position));
  if (count < 0) cannot_write(path_);
  return count;
}

fs::path OutputFile::keep_partial() {
  flush();
  if (target_.empty()) return {};
  if (options_.partial) return std::exchange(temporary_, {});
  target_ = create_partial(target_, 0600).first;
  options_.replace = true;
  commit();
  return target_;
}

void OutputFile::commit() {
  flush();
  if (!target_.empty()) {
    // Some file systems report a full disk only here.
    if (options_.durable && fsync(file_.get()) != 0 && errno != EINVAL) cannot_write(path_);
    move_into_place();
  }
  file_ = Descriptor();
}

void OutputFile::move_into_place() {
  if (temporary_.empty()) {
    fs::path name = temporary_beside(target_);
    if (linkat(AT_FDCWD, link_to(file_).c_str(), AT_FDCWD, name.c_str(), AT_SYMLINK_FOLLOW) != 0) {
      cannot_write(path_);
    }
    temporary_ = std::move(name);
  }
  const unsigned flags = options_.replace ? 0 : RENAME_NOREPLACE;
  if (renameat2(AT_FDCWD, temporary_.c_str(), AT_FDCWD, target_.c_str(), flags) != 0) {
    if (errno != EINVAL && errno != ENOSYS) cannot_write(path_);
    // This file system cannot check and rename in one step.
    check_output(path_, options_);
    if (rename(temporary_.c_str(), target_.c_str()) != 0) cannot_write(path_);
  }
  temporary_.clear();
}

bool is_stream(const fs::path& path) {
  std::error_code unknown;
  return names_a_descriptor(path) || fs::is_other(path, unknown);
}

bool would_replace(const fs::path& path) {
  return !is_stream(path) && fs::is_regular_file(status_of(path));
}

void check_output(const fs::path& path, const OutputOptions& options) {
  const fs::file_status status = status_of(path);
  if (fs::is_directory(status) || !path.has_filename()) cannot_write(path, EISDIR);
  if (!options.replace && would_replace(path)) cannot_write(path, EEXIST);
  // A rename would replace a read-only file too, which its owner did not mean to allow.
  if (fs::exists(status) && access(path.c_str(), W_OK) != 0) cannot_write(path);
  if (is_stream(path)) return;
  if (access(folder_of(follow_links(path)).c_str(), W_OK | X_OK) != 0) cannot_write(path);
}

void write_file(const fs::path& path, std::string_view bytes, const OutputOptions& options) {
  OutputFile file(path, options);
  file.write(bytes);
  file.commit();
}

void report_write_signals_as_errors() {
  std::signal(SIGPIPE, SIG_IGN);
  std::signal(SIGXFSZ, SIG_IGN);
}

}  // namespace gaso
