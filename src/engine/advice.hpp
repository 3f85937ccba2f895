#pragma once

#include <optional>
#include <string>

#include "gaso/program.hpp"

namespace gaso::engine {

// What would make the program more than twice as fast, if anything is known to.
std::optional<std::string> advice_on(const Program& program);

}  // namespace gaso::engine
