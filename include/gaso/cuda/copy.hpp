// Copies in every direction; the driver tells host from device memory by the address.
//
// Each end is either flat (std::vector, std::span, DeviceSpan, Buffer, PinnedBuffer) or shaped
// (Pitched, PitchedBuffer, Array, ArrayRegion). Both have one element type and must not overlap.
// Two shaped ends have one extent; a flat end has as many elements as the other.
#pragma once

#include <cstdint>
#include <iterator>

#include "gaso/cuda/stream.hpp"
#include "gaso/cuda/view.hpp"

namespace gaso::cuda {

namespace detail {

// One end of a copy, without its type.
struct Place {
  const void* data = nullptr;
  CUarray_st* array = nullptr;
  Offset offset;  // Within `array`.
  Extent extent;
  std::size_t pitch = 0;  // Zero for flat memory and for arrays.
  std::size_t slice_rows = 0;
};

template <class T>
struct TypedPlace : Place {};

template <class T>
TypedPlace<T> place_of(const Pitched<T>& view) {
  return {{view.data(), nullptr, {}, view.extent(), view.pitch(), view.slice_rows()}};
}

template <class Memory>
auto place_of_any(Memory& memory) {
  if constexpr (requires { memory.place(); }) {
    return memory.place();
  } else if constexpr (requires { memory.view(); }) {
    return place_of(memory.view());
  } else {
    using T = std::remove_pointer_t<decltype(std::data(memory))>;
    return TypedPlace<T>{{std::data(memory), nullptr, {}, {std::size(memory)}}};
  }
}

void copy_bytes(Place from, Place to, std::size_t element, const StreamRef& stream);
void fill_bytes(const Place& to, const void* value, std::size_t element, const StreamRef& stream);

template <class From, class To>
void copy_elements(const TypedPlace<From>& from, const TypedPlace<To>& to,
                   const StreamRef& stream) {
  static_assert(!std::is_const_v<To>, "the target of a copy must be writable");
  static_assert(std::is_same_v<const From, const To>, "a copy cannot change the element type");
  static_assert(std::is_trivially_copyable_v<To>, "CUDA copies bytes");
  copy_bytes(from, to, sizeof(To), stream);
}

template <class T>
void fill_elements(const TypedPlace<T>& to, const std::type_identity_t<T>& value,
                   const StreamRef& stream) {
  static_assert(!std::is_const_v<T>, "the target of a fill must be writable");
  static_assert(sizeof(T) == 1 || sizeof(T) == 2 || sizeof(T) == 4,
                "the driver fills with 1, 2 or 4 bytes; use a kernel, or fill the bytes");
  fill_bytes(to, &value, sizeof(T), stream);
}

}  // namespace detail

// Queues a copy. Both ends must stay alive, and `from` unchanged, until the stream has done it.
// The driver may wait if either is host memory that is not pinned.
template <class From, class To>
void copy_async(const From& from, To&& to, const StreamRef& stream) {
  detail::copy_elements(detail::place_of_any(from), detail::place_of_any(to), stream);
}

// Copies after the stream's earlier work, and returns when the data has arrived.
template <class From, class To>
void copy(const From& from, To&& to, const StreamRef& stream) {
  copy_async(from, to, stream);
  stream.synchronize();
}

// Queues the setting of every element of flat or pitched device memory.
template <class To, class Value>
void fill_async(To&& to, const Value& value, const StreamRef& stream) {
  detail::fill_elements(detail::place_of_any(to), value, stream);
}

}  // namespace gaso::cuda
