#include "filters/folder.hpp"

#include "base/files.hpp"
#include "pictures/load.hpp"
#include "video/video.hpp"

namespace gaso::filters {

std::string Folder::read_bytes(const std::string& name, std::size_t most) const {
  if (const auto found = held.find(path_of(name)); found != held.end())
    return found->second->substr(0, most);
  std::string bytes;
  InputFile(path_of(name)).append_to(bytes, most);
  return bytes;
}

std::string Folder::read_text(const std::string& name, Limit limit) const {
  const auto found = held.find(path_of(name));
  return found == held.end() ? read_text_file(path_of(name), limit)
                             : decode_text(*found->second, path_of(name), limit);
}

gaso::video::Source Folder::source_of(const std::string& name) const {
  const auto found = held.find(path_of(name));
  return {path_of(name), found == held.end() ? nullptr : found->second};
}

Image Folder::read_picture(const std::string& name) const {
  const auto found = held.find(path_of(name));
  return found == held.end() ? load(path_of(name))
                             : pictures::load_bytes(*found->second, path_of(name), {});
}

}  // namespace gaso::filters
