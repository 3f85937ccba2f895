#include "video/module.hpp"

#include "base/error.hpp"
#include "base/shared_library.hpp"

namespace gaso::video {
namespace {

struct Loaded {
  const Module* module = nullptr;
  std::string problem;
};

// FFmpeg's structures change with each release, so each has a module. A build from source has one.
Loaded load() {
  const std::vector<int> newest_first{GASO_FFMPEG_RELEASES};
  if (newest_first.empty()) return {.problem = "this gaso was built with GASO_FFMPEG off"};
  std::string problem;
  for (const int release : newest_first) {
    const std::string file =
        SharedLibrary::own_folder() / fmt::format("libgaso_ffmpeg{}.so", release);
    try {
      const Module* (*entry)() = nullptr;
      if (!SharedLibrary(file).bind("gaso_ffmpeg_module", entry) ||
          entry()->version != module_version)
        fail("'{}' belongs to another version of gaso", file);
      return {entry()};
    } catch (const Error& error) {
      // The loader names the first library that is missing.
      if (!std::string_view(error.what()).starts_with("libavformat.so"))
        problem = fmt::format("those of FFmpeg {} could not be loaded ({})", release, error.what());
    }
  }
  if (!problem.empty()) return {.problem = problem};
  const std::string releases =
      newest_first.size() == 1 ? fmt::to_string(newest_first.front())
                               : fmt::format("{} to {}", newest_first.back(), newest_first.front());
  return {.problem = fmt::format("no shared libraries of FFmpeg {} were found; install the package "
                                 "ffmpeg of your system or of conda-forge",
                                 releases)};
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
