#pragma once

#include <cstdint>

#include "gaso/cuda/array.hpp"

namespace gaso::cuda {

namespace detail {

// The driver's texture and surface objects are numbers, not pointers.
class TexelObject : Handle<void>, MoveOnly {
 public:
  using Handle::context;
  // A cudaTextureObject_t or a cudaSurfaceObject_t.
  std::uint64_t native() const { return reinterpret_cast<std::uintptr_t>(Handle::native()); }
  std::uint64_t as_argument() const { return native(); }
  // The caller now destroys the object, and keeps its memory and context alive until then.
  [[nodiscard]] std::uint64_t release() && {
    return reinterpret_cast<std::uintptr_t>(std::move(*this).Handle::release());
  }

 protected:
  TexelObject(const Context& context, std::shared_ptr<void> native)
      : Handle(context, std::move(native)) {}
};

}  // namespace detail

// Reads memory through the texture unit. Settings that the hardware would refuse, or would
// silently replace with others, are a UsageError. Keep it until its kernels have finished.
class Texture : public detail::TexelObject {
 public:
  // For tex1Dfetch, which takes an index, never filters, and gives zero outside the memory.
  // The memory must outlive the texture.
  template <class T>
  Texture(const Context& context, DeviceSpan<T> memory, Read read = Read::element)
      : TexelObject(context,
                    linear(context, memory.data(), memory.size(), detail::format_of<T>(), read)) {}

  // For tex2D. The memory must outlive the texture, and be aligned as a PitchedBuffer is.
  template <class T>
  Texture(const Context& context, const Pitched<T>& memory, const Sampling& sampling = {})
      : TexelObject(context,
                    pitched(context, detail::place_of(memory), detail::format_of<T>(), sampling)) {}

  // Takes an Array or an ArrayRef. It keeps an Array alive.
  explicit Texture(const detail::AnyArray& array, const Sampling& sampling = {});

  static Texture adopt(const Context& context, std::uint64_t native);

 private:
  using TexelObject::TexelObject;
  static std::shared_ptr<void> linear(const Context& context, const void* data, std::size_t size,
                                      detail::TexelFormat format, Read read);
  static std::shared_ptr<void> pitched(const Context& context, const detail::Place& memory,
                                       detail::TexelFormat format, const Sampling& sampling);
};

// Reads and writes an array, with surf2Dread and the like, whose x is in bytes. The driver has no
// surfaces over other memory, which kernels can write directly.
class Surface : public detail::TexelObject {
 public:
  // The array must have been made with `.surface = true`. It keeps an Array alive.
  explicit Surface(const detail::AnyArray& array);
  static Surface adopt(const Context& context, std::uint64_t native);

 private:
  using TexelObject::TexelObject;
};

}  // namespace gaso::cuda
