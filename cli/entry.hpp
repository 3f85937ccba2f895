#pragma once

namespace gaso::cli {

// The whole command, which the Python package offers too. Returns the exit status.
int run_command(int count, const char* const* words);

}  // namespace gaso::cli
