#pragma once

#include <set>
#include <span>

#include "shader/module.hpp"

namespace gaso::shader {

// Stands for all shared variables, buffers and images.
inline constexpr SpirvId seen_by_other_threads = 0;

// The globals, and their own function's variables and parameters, that `blocks` may write to,
// directly or through calls.
std::set<SpirvId> written_by(const Module& module, std::span<const Block> blocks);

}  // namespace gaso::shader
