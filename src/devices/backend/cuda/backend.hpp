#pragma once

#include "lower/backend.hpp"

namespace gaso::gpu {

// Works in the device's primary context. Throws, saying what is missing, if there is no such GPU.
std::shared_ptr<const lower::Backend> make_backend(int device_index);

}  // namespace gaso::gpu
