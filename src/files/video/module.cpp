#include "video/module.hpp"

#include "base/error.hpp"
#include "base/files.hpp"
#include "base/shared_library.hpp"

namespace gaso::video {
namespace {

#ifdef GASO_FFMPEG
constexpr bool built_with_ffmpeg = true;
#else
constexpr bool built_with_ffmpeg = false;
#endif

struct Loaded {
  const Module* module = nullptr;
  std::string problem;
};

Loaded load() {
  if (!built_with_ffmpeg) return {.problem = "this gaso was built with GASO_FFMPEG off"};
  std::filesystem::path file = SharedLibrary::own_folder() / "libgaso_ffmpeg.so";
  // An installed library has it in a folder of gaso's own.
  const std::filesystem::path installed = file.parent_path() / "gaso" / file.filename();
  if (is_file(installed)) file = installed;
  try {
    const Module* (*entry)() = nullptr;
    if (SharedLibrary(file).bind("gaso_ffmpeg_module", entry) &&
        entry()->version == module_version) {
      return {entry()};
    }
    return {.problem = fmt::format("'{}' belongs to another version of gaso", file.string())};
  } catch (const Error& error) {
    return {.problem = fmt::format("they could not be loaded ({})", error.what())};
  }
}

const Loaded& loaded() {
  static const Loaded once = load();
  return once;
}

}  // namespace

std::optional<std::string> why_no_ffmpeg() {
  if (loaded().module != nullptr) return std::nullopt;
  return loaded().problem;
}

const Module& ffmpeg() {
  if (loaded().module != nullptr) return *loaded().module;
  fail("this type of file needs FFmpeg's libraries, and {}; Y4M, PNG and JPEG work without them",
       loaded().problem);
}

}  // namespace gaso::video
