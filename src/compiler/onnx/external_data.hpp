// Weights that a model keeps in other files.
#pragma once

#include <cstdint>
#include <filesystem>
#include <map>
#include <memory>
#include <string>

namespace gaso::onnx {

// The model's own folder. No file outside it is opened, whatever a `location` says.
struct DataFolder {
  // Throws unless `location` leads to an ordinary file within the folder that has those bytes.
  std::string read(const std::string& location, std::int64_t offset, std::int64_t length) const;
  // Whether it is missing, or else such a file that is small enough to be held whole.
  bool may_hold(const std::string& location) const;

  std::filesystem::path path;
  // Files that are in memory, by their paths. These are not looked for on disk.
  std::map<std::string, std::shared_ptr<const std::string>> held;
};

}  // namespace gaso::onnx
