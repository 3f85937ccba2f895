// The types of file that video is written to.
#pragma once

#include <filesystem>
#include <string_view>

namespace gaso::video {

struct Container {
  std::string_view extension;
  const char* muxer = nullptr;  // As FFmpeg names it; null for Y4M.
  const char* encoder = nullptr;
  bool frames_only = false;  // It has no place for audio.
  bool also_still = false;
};

// Null if the name says no such type.
const Container* find_container(const std::filesystem::path& path);

}  // namespace gaso::video
