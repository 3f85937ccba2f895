#pragma once

namespace gaso::cli {

struct Request;

// Performs `view` and `render`. Their libraries would slow the start of every other command, so
// they are in a program of their own.
using SceneCommands = void (*)(const Request& request);

// The whole command, which the Python package offers too. Returns the exit status.
// Without `scene`, those two commands replace this process by that program.
int run_command(int count, const char* const* words, SceneCommands scene = nullptr);

}  // namespace gaso::cli
