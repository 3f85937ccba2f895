// The only place that knows which back ends this build has.
#pragma once

#include "engine/devices.hpp"
#include "lower/backend.hpp"

namespace gaso::engine {

// Throws, saying what is missing, if the device cannot be used.
std::shared_ptr<const lower::Backend> backend_for(Device device);

DeviceReport report_cpu();
std::string emit_llvm(const lower::Plan& plan);

}  // namespace gaso::engine
