#include "gaso/cuda/error.hpp"

#include <fmt/format.h>

#include <string_view>
#include <utility>

#include "cuda/driver.hpp"

namespace gaso::cuda {
namespace {

using detail::Result;

std::string_view hint_for(Result result) {
  switch (result) {
    case Result::invalid_value:
      return "an argument is out of range; check that pointers and sizes describe live memory";
    case Result::out_of_memory:
      return "free some memory or use smaller data; nvidia-smi shows what else holds the GPU's";
    case Result::not_initialized:
      return "CUDA does not survive fork(); spawn the process instead, or start CUDA in the child "
             "only";
    case Result::deinitialized:
      return "the process is exiting and the driver has shut down; finish before main returns";
    case Result::stub_library:
      return "libcuda.so.1 is the toolkit's stub; take its folder out of LD_LIBRARY_PATH";
    case Result::device_unavailable:
      return "another process holds the GPU in exclusive mode; wait, or choose another GPU";
    case Result::no_device:
      return "the driver sees no GPU; check nvidia-smi and CUDA_VISIBLE_DEVICES, or use the CPU";
    case Result::invalid_image:
    case Result::invalid_source:
      return "the code is damaged or from a newer CUDA than the driver; update the driver, or set "
             "GASO_NVRTC to an NVRTC of the driver's major version";
    case Result::no_binary_for_gpu:
      return "the code is for another architecture; compile it for this GPU's";
    case Result::jit_compiler_not_found:
      return "install the driver's libnvidia-ptxjitcompiler, or load a cubin";
    case Result::unsupported_ptx_version:
      return "the PTX is newer than the driver; update the driver, or load a cubin";
    case Result::invalid_context:
    case Result::context_is_destroyed:
      return "the context was destroyed or reset, as by cudaDeviceReset, while still in use";
    case Result::invalid_handle:
      return "a handle was destroyed, belongs to another context, or is an event that was never "
             "recorded or has no timing";
    case Result::launch_out_of_resources:
      return "the block needs too many registers; use fewer threads, or __launch_bounds__";
    case Result::launch_timeout:
      return "a kernel outran the display's watchdog; split its work, and restart the process";
    case Result::illegal_address:
    case Result::assertion:
    case Result::hardware_stack_error:
    case Result::illegal_instruction:
    case Result::misaligned_address:
    case Result::launch_failed:
      return "an earlier kernel crashed, and the process must restart to use CUDA again; "
             "compute-sanitizer shows where";
    case Result::not_permitted:
      return "CUDA cannot be called from a stream's callback";
    case Result::not_supported:
      return "this GPU or driver lacks the feature";
    case Result::system_driver_mismatch:
      return "libcuda and the kernel's module differ in version; reboot after a driver update";
    case Result::capture_unsupported:
    case Result::capture_invalidated:
    case Result::capture_implicit:
      return "while a graph is captured, only queue work: do not wait, allocate, free or use the "
             "default stream";
    case Result::capture_unjoined:
      return "make the captured stream wait for every stream that joined the capture";
    default:
      return {};
  }
}

// "cuMemAlloc_v2" is documented as "cuMemAlloc".
std::string documented_name(std::string_view symbol) {
  return std::string(symbol.substr(0, symbol.find('_')));
}

}  // namespace

DriverError::DriverError(std::string call, int code, std::string name, std::string hint)
    : Error(fmt::format("{} failed with {}: {}", call, name, hint)),
      call_(std::move(call)),
      code_(code),
      name_(std::move(name)),
      hint_(std::move(hint)) {}

CompileError::CompileError(const std::string& what, std::string log)
    : UsageError(fmt::format("{}:\n{}", what, log.substr(0, log.find_last_not_of('\n') + 1))),
      log_(std::move(log)) {}

void detail::throw_driver_error(const Driver& driver, const char* symbol, Result result,
                                const std::string& detail) {
  const auto ask = [&](const auto& call, const std::string& otherwise) {
    const char* text = nullptr;
    return call.raw(result, &text) == Result::success && text != nullptr ? text : otherwise;
  };
  const int code = static_cast<int>(result);
  std::string hint(hint_for(result));
  if (!detail.empty()) hint = hint.empty() ? detail : fmt::format("{}; {}", detail, hint);
  if (hint.empty()) hint = ask(driver.get_error_string, "see CUresult in the driver's manual");
  throw DriverError(documented_name(symbol), code,
                    ask(driver.get_error_name, fmt::format("CUDA error {}", code)), hint);
}

}  // namespace gaso::cuda
