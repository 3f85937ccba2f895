#pragma once

#include <map>
#include <memory>
#include <string>
#include <string_view>
#include <vector>

#include "gaso/io.hpp"
#include "gaso/program.hpp"

namespace gaso::cli {

// The values of --set, and the images of --input.
class Settings {
 public:
  // Each text is NAME=VALUE. A list of lists is flattened, and the last value of a name counts.
  Settings(const std::vector<std::string>& texts, const std::vector<std::string>& inputs,
           Axes axes);

  // These refer to this object. Its images are in host memory.
  std::vector<Variable> variables() const;
  std::map<std::string, Layout> input_layouts() const;
  // What the files of --input hold that their samples do not.
  const std::vector<std::string>& notes() const { return notes_; }

 private:
  struct Loaded {
    ConstView view;
    std::shared_ptr<const void> owner;
  };

  std::map<std::string, std::vector<double>> values_;
  std::map<std::string, Loaded> images_;
  std::vector<std::string> notes_;
};

// Reads the NAME=FILE of each use of `flag`.
std::map<std::string, std::string> named_files(const std::vector<std::string>& texts,
                                               std::string_view flag);

}  // namespace gaso::cli
