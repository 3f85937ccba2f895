// Writing a picture whose colours and alpha suit its file; see engine/fit.hpp. Errors name the
// file.
#pragma once

#include "pictures/codec.hpp"

namespace gaso::pictures {

// For the format that the extension names.
Medium medium_for(const Layout& layout, const std::filesystem::path& path);

struct WritePlan {
  const Codec* codec = nullptr;
  Format format;
  Encoding encoding;
  bool replace = true;
  std::vector<std::string> notes;
  bool withholds = false;  // The policy keeps back a place or a serial number.
};

// Refuses to write over the picture's own file if part of that would be lost. `losses` are those
// that fitting the picture has already cost.
WritePlan plan_write(const Layout& layout, const std::filesystem::path& path,
                     const SaveOptions& options, std::vector<std::string> losses);
void write(const ConstView& image, const std::filesystem::path& path, const WritePlan& plan);
std::string encode(const ConstView& image, const WritePlan& plan);

}  // namespace gaso::pictures
