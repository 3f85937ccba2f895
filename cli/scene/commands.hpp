#pragma once

#include <glm/vec2.hpp>

#include "command_line.hpp"

namespace gaso::cli {

void view(const Request& request);
void render(const Request& request);

// The value of --size.
glm::ivec2 size_in(const Request& request);

}  // namespace gaso::cli
