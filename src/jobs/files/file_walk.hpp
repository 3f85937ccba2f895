// Finding the files that a folder, a glob or a numbered name stands for.
#pragma once

#include <filesystem>
#include <functional>
#include <string>
#include <vector>

namespace gaso::jobs {

// Whether `name` is one of those three. A file that exists under the very name is not.
bool names_many_files(const std::string& name);

struct Walk {
  std::filesystem::path root;       // What the names found are relative to.
  std::vector<std::string> errors;  // Folders that could not be read.
  std::vector<std::string> notes;
};

// Calls `visit` with the root and the name of everything found but folders, in no order. Symbolic
// links are followed. Hidden folders and those `avoided`, unless they are the root, are not
// entered.
Walk walk_files(const std::string& name, const std::vector<std::filesystem::path>& avoided,
                const std::function<void(const std::filesystem::path&, const std::string&)>& visit);

}  // namespace gaso::jobs
