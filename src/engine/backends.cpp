#include "engine/backends.hpp"

#include "backend/cuda/backend.hpp"
#include "backend/gl/backend.hpp"
#include "backend/gl/plan.hpp"
#include "backend/gl/probe.hpp"
#include "base/error.hpp"

#ifdef GASO_CPU
#include "backend/cpu/backend.hpp"
#include "backend/cpu/jit.hpp"
#endif

namespace gaso::engine {

#ifdef GASO_CPU

namespace {

// Asking is slow in a virtual machine.
const cpu::Processor& host_processor() {
  static const cpu::Processor processor = cpu::Processor::host();
  return processor;
}

std::shared_ptr<const lower::Backend> cpu_backend() { return cpu::make_backend(host_processor()); }

}  // namespace

void in_parallel(std::int64_t count, const std::function<void(std::int64_t)>& work) {
  cpu::in_parallel(count, work);
}

CpuWidth cpu_width() { return {host_processor().vector_bytes, cpu::thread_count()}; }

DeviceReport report_cpu() {
  const cpu::Processor& processor = host_processor();
  return {Device::cpu(), fmt::format("{}, {}-bit vectors, {} threads", processor.name,
                                     8 * processor.vector_bytes, cpu::thread_count())};
}

std::string emit_llvm(const lower::Plan& plan) { return cpu::emit_llvm(plan, host_processor()); }

#else

namespace {
constexpr std::string_view no_cpu =
    "this build has no CPU back end; configure it with -DGASO_CPU=ON";
std::shared_ptr<const lower::Backend> cpu_backend() { fail("{}", no_cpu); }
}  // namespace

void in_parallel(std::int64_t count, const std::function<void(std::int64_t)>& work) {
  for (std::int64_t index = 0; index < count; ++index) work(index);
}

CpuWidth cpu_width() { return {}; }
DeviceReport report_cpu() { return {Device::cpu(), "", std::string(no_cpu)}; }
std::string emit_llvm(const lower::Plan& /*plan*/) { fail("{}", no_cpu); }

#endif

DeviceReport report_gl() {
  try {
    return {Device::gl(), gl::describe_driver()};
  } catch (const Error& error) {
    return {Device::gl(), "", error.what()};
  }
}

lower::Target usual_target(Device::Kind kind) {
  if (kind == Device::Kind::gl) return gl::target();
  return kind == Device::Kind::cuda ? lower::gpu_target() : lower::cpu_target();
}

lower::Plan make_plan_for(const graph::Graph& graph, const lower::Target& target, bool fuse,
                          const lower::Scheduler& choose) {
  return target.kind == Device::Kind::gl ? gl::make_plan(graph, fuse)
                                         : lower::make_plan(graph, target, fuse, choose);
}

std::shared_ptr<const lower::Backend> backend_for(Device device) {
  if (device.kind == Device::Kind::gl) return gl::make_backend(gl::features_of_driver());
  return device.kind == Device::Kind::cpu ? cpu_backend() : gpu::make_backend(device.index);
}

}  // namespace gaso::engine
