#include "gaso/cuda/memory.hpp"

#include "base/error.hpp"
#include "cuda/extents.hpp"
#include "cuda/ownership.hpp"

namespace gaso::cuda::detail {
namespace {

// The driver refuses an empty allocation, so that gives null.
template <class Allocate, class... Arguments>
void* allocate_with(const Allocate& call, std::size_t bytes, Arguments... arguments) {
  if (bytes == 0) return nullptr;
  void* data = nullptr;
  if (const Result result = call.raw(&data, arguments...); result != Result::success) {
    call.fail(result, fmt::format("{} bytes were asked for", bytes));
  }
  return data;
}

}  // namespace

Allocation Allocation::device(const Context& context, std::size_t count, std::size_t element) {
  const std::size_t bytes = volume({count, element});
  return adopt_device(context, allocate_with(In(context)->allocate, bytes, bytes));
}

Allocation Allocation::ordered(const StreamRef& stream, std::size_t count, std::size_t element) {
  const Context& context = stream.context();
  if (!context.properties().stream_ordered_memory) {
    fail("{} has no stream-ordered allocation; use a plain Buffer", context.properties().name);
  }
  const std::size_t bytes = volume({count, element});
  void* data = allocate_with(In(context)->allocate_ordered, bytes, bytes, stream.native());
  return {context, own(context, data, [data, stream](const Driver& driver) {
            driver.free_ordered.raw(data, stream.native());
          })};
}

Allocation Allocation::pinned(const Context& context, std::size_t count, std::size_t element) {
  const std::size_t bytes = volume({count, element});
  return adopt_pinned(
      context, allocate_with(In(context)->allocate_pinned, bytes, bytes, host_alloc_portable));
}

Allocation Allocation::pitched(const Context& context, Extent extent, std::size_t element,
                               std::size_t& pitch) {
  constexpr unsigned widest_access = 16;
  const std::size_t row = volume({extent.width, element});
  const std::size_t rows = volume({extent.height, extent.depth});
  return adopt_device(context, allocate_with(In(context)->allocate_pitched, volume({row, rows}),
                                             &pitch, row, rows, widest_access));
}

Allocation Allocation::adopt_device(const Context& context, void* data) {
  return {context, own(context, data, &Driver::free)};
}

Allocation Allocation::adopt_pinned(const Context& context, void* data) {
  return {context, own(context, data, &Driver::free_pinned)};
}

}  // namespace gaso::cuda::detail
