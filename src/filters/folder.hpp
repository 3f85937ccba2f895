#pragma once

#include <filesystem>
#include <map>
#include <memory>
#include <string>

#include "base/limits.hpp"
#include "gaso/image.hpp"

namespace gaso::video {
struct Source;
}

namespace gaso::filters {

// Where the files that a chain names are found.
struct Folder {
  // Files that are held in memory, by `path_of` their names. These are not looked for on disk.
  using Held = std::map<std::string, std::shared_ptr<const std::string>>;

  std::filesystem::path path_of(const std::string& name) const { return path / name; }
  std::string read_bytes(const std::string& name, std::size_t most) const;
  std::string read_text(const std::string& name, Limit limit = Limit::text_bytes) const;
  gaso::video::Source source_of(const std::string& name) const;
  Image read_picture(const std::string& name) const;

  std::filesystem::path path;
  Held held;
};

}  // namespace gaso::filters
