// The types of file that video is written to.
#pragma once

#include <cstdint>
#include <filesystem>
#include <string_view>

namespace gaso::video {

struct Container {
  enum class Kind : std::uint8_t {
    full,
    raw,        // Frames alone, for another program.
    animation,  // Frames alone, for people.
  };

  bool is_frames_only() const { return kind != Kind::full; }

  std::string_view extension;
  const char* muxer = nullptr;  // As FFmpeg names it; null for Y4M.
  const char* encoder = nullptr;
  Kind kind = Kind::full;
  bool also_still = false;
};

// Null if the name says no such type.
const Container* find_container(const std::filesystem::path& path);

}  // namespace gaso::video
