// Owners of memory. None is initialised. Keep one until the work that uses it has finished.
#pragma once

#include "gaso/cuda/stream.hpp"
#include "gaso/cuda/view.hpp"

namespace gaso::cuda {

namespace detail {

class Allocation : public Handle<void>, MoveOnly {
 public:
  static Allocation device(const Context& context, std::size_t count, std::size_t element);
  static Allocation ordered(const StreamRef& stream, std::size_t count, std::size_t element);
  static Allocation pinned(const Context& context, std::size_t count, std::size_t element);
  static Allocation pitched(const Context& context, Extent extent, std::size_t element,
                            std::size_t& pitch);
  static Allocation adopt_device(const Context& context, void* data);
  static Allocation adopt_pinned(const Context& context, void* data);
  using Handle::release;

 private:
  using Handle::Handle;
};

template <class T>
class Elements {
  static_assert(std::is_trivially_copyable_v<T>, "CUDA copies bytes and runs no constructor");

 public:
  const Context& context() const { return memory_.context(); }
  T* data() { return static_cast<T*>(memory_.native()); }
  const T* data() const { return static_cast<const T*>(memory_.native()); }
  std::size_t size() const { return data() != nullptr ? size_ : 0; }
  const T* as_argument() const { return data(); }
  // The caller now frees the memory, and keeps its context alive until then.
  [[nodiscard]] T* release() && { return static_cast<T*>(std::move(memory_).release()); }

 protected:
  Elements(Allocation memory, std::size_t size) : memory_(std::move(memory)), size_(size) {}

 private:
  Allocation memory_;
  std::size_t size_;
};

}  // namespace detail

// Device memory, aligned to at least 256 bytes.
template <class T>
class Buffer : public detail::Elements<T> {
 public:
  Buffer(const Context& context, std::size_t size)
      : Buffer(detail::Allocation::device(context, size, sizeof(T)), size) {}
  // From the device's pool. It is allocated and later freed in the order of `stream`, and neither
  // step waits for the GPU. So it may be destroyed once its work on that stream is queued.
  static Buffer on_stream(const StreamRef& stream, std::size_t size) {
    return {detail::Allocation::ordered(stream, size, sizeof(T)), size};
  }
  // Takes over memory from cuMemAlloc or cudaMalloc.
  static Buffer adopt(const Context& context, T* data, std::size_t size) {
    return {detail::Allocation::adopt_device(context, data), size};
  }

  DeviceSpan<T> span() { return {this->data(), this->size()}; }
  DeviceSpan<const T> span() const { return {this->data(), this->size()}; }

 private:
  Buffer(detail::Allocation memory, std::size_t size)
      : detail::Elements<T>(std::move(memory), size) {}
};

// Page-locked host memory. Copies of it run at the bus's speed and overlap with kernels.
template <class T>
class PinnedBuffer : public detail::Elements<T> {
 public:
  PinnedBuffer(const Context& context, std::size_t size)
      : PinnedBuffer(detail::Allocation::pinned(context, size, sizeof(T)), size) {}
  // Takes over memory from cuMemHostAlloc or cudaMallocHost.
  static PinnedBuffer adopt(const Context& context, T* data, std::size_t size) {
    return {detail::Allocation::adopt_pinned(context, data), size};
  }

  T* begin() { return this->data(); }
  T* end() { return begin() + this->size(); }
  const T* begin() const { return this->data(); }
  const T* end() const { return begin() + this->size(); }
  T& operator[](std::size_t index) { return begin()[index]; }
  const T& operator[](std::size_t index) const { return begin()[index]; }

 private:
  PinnedBuffer(detail::Allocation memory, std::size_t size)
      : detail::Elements<T>(std::move(memory), size) {}
};

// 2D or 3D device memory whose rows are aligned for textures and for wide loads.
template <class T>
class PitchedBuffer {
  static_assert(std::is_trivially_copyable_v<T>, "CUDA copies bytes and runs no constructor");

 public:
  PitchedBuffer(const Context& context, Extent extent)
      : extent_(extent), memory_(detail::Allocation::pitched(context, extent, sizeof(T), pitch_)) {}

  const Context& context() const { return memory_.context(); }
  T* data() { return static_cast<T*>(memory_.native()); }
  const T* data() const { return static_cast<const T*>(memory_.native()); }
  Extent extent() const { return data() != nullptr ? extent_ : Extent{0, 0, 0}; }
  std::size_t pitch() const { return pitch_; }
  Pitched<T> view() { return {data(), extent(), pitch_}; }
  Pitched<const T> view() const { return {data(), extent(), pitch_}; }
  const T* as_argument() const { return data(); }
  [[nodiscard]] T* release() && { return static_cast<T*>(std::move(memory_).release()); }

 private:
  Extent extent_;
  std::size_t pitch_ = 0;  // Before `memory_`, whose allocation sets it.
  detail::Allocation memory_;
};

}  // namespace gaso::cuda
