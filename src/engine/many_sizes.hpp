#pragma once

#include "gaso/pipeline.hpp"

namespace gaso::engine {

// Gives the same pixels more slowly, from code that the cache can share between more sizes.
Pipeline for_many_sizes(const Pipeline& pipeline);

}  // namespace gaso::engine
