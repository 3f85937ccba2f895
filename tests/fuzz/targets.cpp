#include "fuzz/targets.hpp"

#include <array>
#include <cstdlib>
#include <filesystem>

#include "base/disk_cache.hpp"
#include "base/error.hpp"
#include "base/files.hpp"
#include "support/files.hpp"

namespace gaso::test {
namespace {

namespace fs = std::filesystem;

fs::path cache_entry_in(const TemporaryFolder& folder) {
  DiskCache(folder.path()).get_or_make("key", [] { return "content"; });
  for (const fs::path& file : fs::directory_iterator(folder.path())) {
    if (file.extension() == ".gaso-cache") return file;
  }
  broken_invariant("the cache kept nothing");
}

void read_cache_entry(std::string_view bytes) {
  static const TemporaryFolder folder;
  static const fs::path entry = cache_entry_in(folder);
  write_file(entry, bytes, {.owner_only = true, .durable = false});
  const std::string found =
      DiskCache(folder.path()).get_or_make("key", [] { return "made again"; });
  if (found == "made again") fail("the entry is damaged");
  ensure(found == "content", "a damaged entry was believed");
}

Examples cache_entries() { return {read_file(cache_entry_in(TemporaryFolder()))}; }

}  // namespace

bool succeeds(const std::function<void()>& work) {
  try {
    work();
    return true;
  } catch (const InternalError&) {
    throw;
  } catch (const Error&) {
    return false;
  }
}

std::string made_by_ffmpeg(std::string_view name, std::string_view options) {
  const TemporaryFolder folder;
  const std::string command =
      fmt::format("ffmpeg -nostdin -v error -f lavfi -i testsrc=s=16x16:d=0.16 {} '{}'", options,
                  (folder / name).string());
  return std::system(command.c_str()) == 0 ? read_file(folder / name) : "";
}

bool FuzzTarget::accepts(std::string_view bytes) const {
  return succeeds([&] { read(bytes); });
}

std::span<const FuzzTarget> fuzz_targets() {
  static const std::array all{
      chain_target,    shader_target,  onnx_target,
      jpeg_target,     picture_target, library_target,
      metadata_target, video_target,   FuzzTarget{"cache", read_cache_entry, cache_entries}};
  return all;
}

}  // namespace gaso::test
