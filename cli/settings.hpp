#pragma once

#include <map>
#include <string>
#include <vector>

#include "gaso/program.hpp"

namespace gaso::cli {

// The values of --set.
class Settings {
 public:
  // Each text is NAME=VALUE. A list of lists is flattened, and the last value of a name counts.
  explicit Settings(const std::vector<std::string>& texts);

  // These refer to this object.
  std::vector<Variable> variables() const;

 private:
  std::map<std::string, std::vector<double>> values_;
};

}  // namespace gaso::cli
