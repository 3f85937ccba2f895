#pragma once

#include <array>
#include <span>
#include <string>
#include <type_traits>

#include "gaso/cuda/resources.hpp"
#include "gaso/cuda/stream.hpp"

namespace gaso::cuda {

struct Launch {
  Extent grid;                   // In blocks. If it is empty, nothing is launched.
  Extent block;                  // In threads.
  std::size_t shared_bytes = 0;  // Dynamic; more than 48 KiB needs no further step.
};

// The smallest grid that has a thread for each element of `size`.
Launch cover(Extent size, Extent block, std::size_t shared_bytes = 0);

namespace detail {

// Buffers and views pass as their pointers, and textures as their handles.
template <class T>
auto argument_of(const T& value) {
  if constexpr (requires { value.as_argument(); }) {
    return value.as_argument();
  } else {
    static_assert(std::is_trivially_copyable_v<T>, "a kernel's arguments are copied as bytes");
    static_assert(!std::is_array_v<T>, "wrap the array in a struct, or copy it to a Buffer");
    return value;
  }
}

}  // namespace detail

// A __global__ function. It keeps its module loaded, and threads may share it. Keep it or
// its module until its launches have finished.
class Kernel {
 public:
  struct State;
  explicit Kernel(std::shared_ptr<const State> state);
  // The caller keeps the function's module loaded.
  static Kernel borrow(const Context& context, CUfunc_st* native, std::string name = "kernel");

  // Queues the kernel. A wrong number or size of arguments, or a shape past the device's or the
  // kernel's limits, is a UsageError. Allocates nothing.
  template <class... Arguments>
  void launch(const Launch& shape, const StreamRef& stream, const Arguments&... arguments) const {
    launch_values(shape, stream, detail::argument_of(arguments)...);
  }
  // The same, with the arguments laid out as the members of a struct, padding included.
  void launch_packed(const Launch& shape, const StreamRef& stream,
                     std::span<const std::byte> arguments) const;
  // A copy whose launches may begin while the kernel before them in the stream is ending. On sm_90
  // and later, its code must run `griddepcontrol.wait` before it touches global memory.
  Kernel launching_early() const;

  // The driver counts spills only as part of `stack_bytes`; read_resources() tells them apart.
  Resources resources() const;
  Occupancy occupancy(int block_threads, std::size_t dynamic_shared_bytes = 0) const;
  int max_block_threads() const;

  const std::string& name() const;
  const Context& context() const;
  CUfunc_st* native() const;

 private:
  template <class... Values>
  void launch_values(const Launch& shape, const StreamRef& stream, Values... values) const {
    // NOLINTNEXTLINE(bugprone-sizeof-expression): pointers are arguments too.
    static constexpr std::array<std::size_t, sizeof...(Values)> sizes{sizeof(Values)...};
    std::array<void*, sizeof...(Values)> pointers{static_cast<void*>(&values)...};
    launch_pointers(shape, stream, sizes, pointers.data());
  }
  void launch_pointers(const Launch& shape, const StreamRef& stream,
                       std::span<const std::size_t> sizes, void** pointers) const;
  const State& state() const;

  std::shared_ptr<const State> state_;
  bool launches_early_ = false;
};

}  // namespace gaso::cuda
