#pragma once

#include "shader/call.hpp"

namespace gaso::shader {

// Runs the loop that starts at block `header`, unrolled or as an IR loop, and adds the paths that
// leave it to `waiting`.
void run_loop(Context& context, const Function& function, int header, Path entry, Waiting& waiting);

}  // namespace gaso::shader
