// The only place that knows which back ends this build has.
#pragma once

#include "engine/devices.hpp"
#include "lower/backend.hpp"
#include "lower/schedule.hpp"

namespace gaso::engine {

// A warp's 16-byte accesses then cover whole sectors of 32 bytes.
inline constexpr int device_row_alignment = 32;

// Throws, saying what is missing, if the device cannot be used.
std::shared_ptr<const lower::Backend> backend_for(Device device);

// These two serve any kind of device, whether or not it is there.
lower::Target usual_target(Device::Kind kind);
lower::Plan make_plan_for(const graph::Graph& graph, const lower::Target& target, bool fuse,
                          const lower::Scheduler& choose = lower::choose_schedule);

// On the CPU back end's threads, if there is one.
void in_parallel(std::int64_t count, const std::function<void(std::int64_t)>& work);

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
