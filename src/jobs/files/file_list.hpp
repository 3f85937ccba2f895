// The pictures and videos that an INPUT of many files names.
#pragma once

#include <filesystem>
#include <string>
#include <vector>

#include "jobs/files/file_walk.hpp"
#include "pictures/codec.hpp"

namespace gaso::jobs {

struct ListedFile {
  std::string name;  // Relative to the root.
  bool is_video = false;
  // Set if only the content, and not the extension, shows that it is a picture.
  const pictures::Codec* unnamed_format = nullptr;
};

struct FileList : Walk {
  // In the order of their names, with numbers compared by value.
  std::vector<ListedFile> files;
  // A message that names the pictures of other kinds, such as raw files, if there are any.
  std::vector<std::string> unreadable;
};

// What is neither picture nor video is left out with a note. Throws if nothing is left.
FileList list_files(const std::string& name,
                    const std::vector<std::filesystem::path>& avoided = {});
FileList list_one_file(const std::filesystem::path& path);

}  // namespace gaso::jobs
