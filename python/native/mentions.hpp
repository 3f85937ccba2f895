// What a pipeline takes from outside its text: files, which Python carries with it, and variables.
#pragma once

#include <map>
#include <string>
#include <vector>

#include "gaso/pipeline.hpp"

namespace gaso::python {

// The same pipeline and text, but reading these absolute paths in place of its `chain::files_of`.
Pipeline with_stand_ins(const Pipeline& pipeline, const std::vector<std::string>& stand_ins);

// Whether each `$name` is "numbers", an "image", "either" of those, or an "output".
std::map<std::string, std::string> roles_of(const Pipeline& pipeline);

}  // namespace gaso::python
