#include "engine/backends.hpp"

#include "backend/cuda/backend.hpp"
#include "base/error.hpp"

#ifdef GASO_CPU
#include "backend/cpu/backend.hpp"
#include "backend/cpu/jit.hpp"
#endif

namespace gaso::engine {

#ifdef GASO_CPU

namespace {
std::shared_ptr<const lower::Backend> cpu_backend() {
  static const auto backend = cpu::make_backend();
  return backend;
}
}  // namespace

DeviceReport report_cpu() {
  const cpu::Processor processor = cpu::Processor::host();
  return {Device::cpu(), fmt::format("{}, {}-bit vectors, {} threads", processor.name,
                                     8 * processor.vector_bytes, cpu::thread_count())};
}

std::string emit_llvm(const lower::Plan& plan) {
  return cpu::emit_llvm(plan, cpu::Processor::host());
}

#else

namespace {
constexpr std::string_view no_cpu =
    "this build has no CPU back end; configure it with -DGASO_CPU=ON";
std::shared_ptr<const lower::Backend> cpu_backend() { fail("{}", no_cpu); }
}  // namespace

DeviceReport report_cpu() { return {Device::cpu(), "", std::string(no_cpu)}; }
std::string emit_llvm(const lower::Plan& /*plan*/) { fail("{}", no_cpu); }

#endif

std::shared_ptr<const lower::Backend> backend_for(Device device) {
  return device.kind == Device::Kind::cpu ? cpu_backend() : gpu::make_backend(device.index);
}

}  // namespace gaso::engine
