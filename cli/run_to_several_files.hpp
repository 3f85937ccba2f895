#pragma once

#include "command_line.hpp"

namespace gaso::cli {

// The `run` command with --output: one picture to OUTPUT and to each further file.
void run_to_several_files(const Request& request);

}  // namespace gaso::cli
