// What a pipeline takes from outside its text: files, which Python carries with it, and variables.
#pragma once

#include <map>
#include <string>
#include <vector>

#include "gaso/pipeline.hpp"

namespace gaso::python {

// The bytes of a file.
struct Contents {
  std::shared_ptr<const std::string> bytes;
};

// A pipeline that was parsed in one piece, with these in place of its `chain::files_of`.
Pipeline holding(const Pipeline& pipeline, const std::vector<Contents>& contents);

// Whether each `$name` is "numbers", an "image", "either" of those, or an "output".
std::map<std::string, std::string> roles_of(const Pipeline& pipeline);

}  // namespace gaso::python
