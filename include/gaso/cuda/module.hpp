#pragma once

#include "gaso/cuda/compile.hpp"
#include "gaso/cuda/kernel.hpp"
#include "gaso/cuda/view.hpp"

namespace gaso::cuda {

// Machine code loaded into a context. It stays loaded while any of its kernels lives.
class Module : detail::MoveOnly {
 public:
  // Compiles with NVRTC for the context's device.
  static Module from_source(const Context& context, std::string_view source,
                            const SourceOptions& options = {});
  // Compiles with the driver's JIT.
  static Module from_ptx(const Context& context, std::string_view ptx);
  static Module from_cubin(const Context& context, std::string_view cubin);
  // Takes the cubin, or the PTX if there is none.
  static Module load(const Context& context, Compiled compiled);
  static Module adopt(const Context& context, CUmod_st* native);

  // The name of an extern "C" kernel, a mangled name, or one of SourceOptions::names.
  Kernel kernel(std::string_view name) const;

  // A __device__ or __constant__ variable, as an array of T. It lives as long as the module.
  template <class T>
  DeviceSpan<T> symbol(std::string_view name) const {
    const DeviceSpan<std::byte> bytes = symbol_bytes(name, sizeof(T));
    return {reinterpret_cast<T*>(bytes.data()), bytes.size() / sizeof(T)};
  }

  // The compiler's log; empty for a cubin.
  const std::string& log() const;
  const Context& context() const;
  CUmod_st* native() const;
  // The caller now unloads the module, and keeps its context alive until then.
  [[nodiscard]] CUmod_st* release() &&;

 private:
  struct State;
  explicit Module(std::shared_ptr<const State> state);
  DeviceSpan<std::byte> symbol_bytes(std::string_view name, std::size_t element) const;
  const State& state() const;

  std::shared_ptr<const State> state_;
};

}  // namespace gaso::cuda
