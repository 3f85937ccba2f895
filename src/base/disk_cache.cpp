#include "base/disk_cache.hpp"

#include <fcntl.h>
#include <sys/stat.h>
#include <unistd.h>

#include <algorithm>
#include <cstdlib>
#include <optional>
#include <vector>

#include "base/arithmetic.hpp"
#include "base/files.hpp"
#include "base/hash.hpp"

namespace gaso {
namespace {

namespace fs = std::filesystem;

constexpr int format_version = 1;
// The folder may hold other things, so only files with this ending are ever evicted.
constexpr std::string_view entry_extension = ".gaso-cache";
// Its length is the number of blocks stored since the last eviction. Appending needs no lock.
constexpr std::string_view tally_name = "gaso-tally";
constexpr std::uintmax_t block_bytes = 4096;

std::uintmax_t space_for(std::uintmax_t bytes) { return round_up(bytes, block_bytes); }

// The first line of an entry. Holding the key's digest, it is wrong under any other name.
std::string header_for(std::string_view name, std::string_view content) {
  return fmt::format("gaso {} {} {}\n", format_version, name, digest(content));
}

std::optional<std::string> read_entry(const fs::path& path) {
  if (!is_file(path)) return std::nullopt;
  std::string bytes;
  try {
    InputFile file(path);
    // Entries are code that will be run, so those that others could have written do not count.
    if (!file.is_private()) return std::nullopt;
    file.append_to(bytes);
  } catch (const Error&) {
    return std::nullopt;
  }
  const std::string header = bytes.substr(0, bytes.find('\n') + 1);
  bytes.erase(0, header.size());
  if (header != header_for(path.stem().string(), bytes)) return std::nullopt;
  return bytes;
}

void mark_as_used(const fs::path& entry) {
  std::error_code ignored;
  fs::last_write_time(entry, fs::file_time_type::clock::now(), ignored);
}

void make_private_folder(const fs::path& folder) {
  std::error_code error;
  if (fs::exists(folder, error)) return;
  if (folder.has_relative_path() && folder.has_parent_path()) {
    make_private_folder(folder.parent_path());
  }
  mkdir(folder.c_str(), 0700);
}

// Returns the space taken since the tally was last removed, or the most possible if unknown.
std::uintmax_t add_to_tally(const fs::path& tally, std::uintmax_t space) {
  const Descriptor file(open(
      tally.c_str(), O_WRONLY | O_APPEND | O_CREAT | O_NOFOLLOW | O_NONBLOCK | O_CLOEXEC, 0600));
  const std::string marks(space / block_bytes, '.');
  if (!file || write(file.get(), marks.data(), marks.size()) != std::ssize(marks)) {
    return UINTMAX_MAX;
  }
  return lseek(file.get(), 0, SEEK_CUR) * block_bytes;
}

void evict_down_to(const fs::path& folder, std::uintmax_t limit) {
  struct Entry {
    fs::path path;
    fs::file_time_type used;
    std::uintmax_t space;
  };
  std::vector<Entry> entries;
  for (const fs::directory_entry& file : fs::directory_iterator(folder)) {
    if (file.path().extension() != entry_extension) continue;
    std::error_code gone;
    Entry entry{file.path(), file.last_write_time(gone), space_for(file.file_size(gone))};
    if (!gone) entries.push_back(std::move(entry));
  }
  std::ranges::sort(entries, std::greater{}, &Entry::used);
  std::uintmax_t total = 0;
  for (const Entry& entry : entries) {
    total += entry.space;
    std::error_code ignored;
    if (total > limit) fs::remove(entry.path, ignored);
  }
}

void store_entry(const fs::path& path, std::string_view content, std::uintmax_t capacity) try {
  // Evicting leaves this much free, so the folder is scanned only once that has been filled.
  const std::uintmax_t slack = capacity / 8;
  const std::string header = header_for(path.stem().string(), content);
  const std::uintmax_t space = space_for(header.size() + content.size());
  if (space > capacity - slack) return;

  const fs::path folder = path.parent_path();
  make_private_folder(folder);
  // Whatever is there is damaged, and a link or a pipe must not be written through.
  if (!fs::is_regular_file(fs::symlink_status(path))) fs::remove(path);
  OutputFile file(path, {.owner_only = true, .durable = false});
  file.write(header);
  file.write(content);
  file.commit();
  mark_as_used(path);

  if (add_to_tally(folder / tally_name, space) > slack) {
    std::error_code ignored;
    fs::remove(folder / tally_name, ignored);
    evict_down_to(folder, capacity - slack);
  }
} catch (const std::runtime_error&) {
  return;  // The caller has its result all the same.
}

fs::path path_from_environment(const char* name) {
  const char* value = std::getenv(name);
  return value != nullptr ? value : "";
}

}  // namespace

DiskCache::DiskCache(fs::path folder, std::uintmax_t capacity)
    : folder_(std::move(folder)), capacity_(capacity) {}

DiskCache DiskCache::from_environment() {
  if (const fs::path folder = path_from_environment("GASO_CACHE_DIR"); !folder.empty()) {
    return DiskCache(folder);
  }
  // The XDG specification says to ignore a relative path.
  if (const fs::path caches = path_from_environment("XDG_CACHE_HOME"); caches.is_absolute()) {
    return DiskCache(caches / "gaso");
  }
  const fs::path home = path_from_environment("HOME");
  return home.empty() ? DiskCache() : DiskCache(home / ".cache" / "gaso");
}

std::string DiskCache::get_or_make(std::string_view key,
                                   const std::function<std::string()>& make) const {
  if (folder_.empty()) return make();
  const fs::path path = folder_ / digest(key).append(entry_extension);
  if (std::optional<std::string> kept = read_entry(path)) {
    mark_as_used(path);
    return std::move(*kept);
  }
  std::string made = make();
  store_entry(path, made, capacity_);
  return made;
}

}  // namespace gaso
