#pragma once

#include <string>

#include "command_line.hpp"

namespace gaso::cli {

// Returns what belongs on standard output. Notes go to standard error.
std::string perform(const Request& request);

}  // namespace gaso::cli
