#pragma once

#include "backend/gl/features.hpp"
#include "lower/backend.hpp"

namespace gaso::gl {

// It runs the plans of gl::make_plan on host memory, and a run returns when its results are there.
// `features` are the driver's, or fewer.
std::shared_ptr<const lower::Backend> make_backend(const Features& features);

}  // namespace gaso::gl
