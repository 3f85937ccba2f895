#pragma once

#include <functional>
#include <map>
#include <memory>
#include <string>
#include <vector>

#include "gaso/io.hpp"
#include "gaso/program.hpp"

namespace gaso::jobs {

// The values of --set, and the images of --input.
class Settings {
 public:
  Settings(std::map<std::string, std::vector<double>> values,
           const std::map<std::string, std::string>& inputs, Axes axes);

  void forget(const std::function<bool(const std::string& name)>& is_unwanted);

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

}  // namespace gaso::jobs
