// The only place that knows which back ends this build has.
#pragma once

#include "engine/devices.hpp"
#include "lower/backend.hpp"

namespace gaso::engine {

// Throws, saying what is missing, if the device cannot be used.
std::shared_ptr<const lower::Backend> backend_for(Device device);

// For any kind of device, whether or not it is there.
lower::Plan make_plan_for(const graph::Graph& graph, const lower::Target& target, bool fuse);

// The bytes in a vector and the threads that the CPU's kernels use; 0 if it has no back end.
struct CpuWidth {
  int vector_bytes = 0;
  int threads = 0;
};
CpuWidth cpu_width();

DeviceReport report_cpu();
DeviceReport report_gl();
std::string emit_llvm(const lower::Plan& plan);

}  // namespace gaso::engine
