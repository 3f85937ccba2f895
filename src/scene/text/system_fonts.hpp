#pragma once

#include <filesystem>
#include <optional>
#include <string_view>

namespace gaso::scene {

struct FontFile {
  std::filesystem::path path;
  int index = 0;  // Of the face, in a file that has several.

  bool operator==(const FontFile&) const = default;
};

// Throws if it is not installed.
FontFile find_family(std::string_view family);
std::optional<FontFile> find_font_with(char32_t character);

}  // namespace gaso::scene
