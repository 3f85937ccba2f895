// OpenGL's textures and buffers, as CUDA's memory. Nothing is copied.
//
// The OpenGL context that owns one must be current on the thread whenever it is shared, mapped,
// unmapped or destroyed here, and must be on the CUDA context's device.
#pragma once

#include <cstdint>

#include "gaso/cuda/array.hpp"

namespace gaso::cuda {

// Whether the OpenGL context that this thread has current draws on `device`.
bool draws_opengl(const Device& device);

// What CUDA will do with the memory. After `write`, what was there before is lost.
enum class Access : std::uint8_t { read_write, read, write };

namespace detail {

class GlResource : public Handle<CUgraphicsResource_st>, MoveOnly {
 protected:
  enum class Kind : std::uint8_t { texture, buffer };
  GlResource(const Context& context, Kind kind, unsigned name, Access access, bool surface);

  // Unmaps when it is destroyed, and keeps the resource and the stream until then.
  std::shared_ptr<void> lend(const StreamRef& stream) const;
  CUarray_st* mapped_array() const;
  DeviceSpan<std::byte> mapped_bytes(std::size_t element) const;

 private:
  GlResource(const Context& context, const std::shared_ptr<CUgraphicsResource_st>& native);

  std::weak_ptr<CUgraphicsResource_st> share_;
};

}  // namespace detail

// Memory that OpenGL has lent to a stream, and must leave alone for as long as this lives. The
// stream's work sees what OpenGL did before, and OpenGL afterwards sees what was queued meanwhile.
template <class Memory>
class Mapped : detail::MoveOnly {
 public:
  Mapped(std::shared_ptr<void> loan, Memory memory)
      : loan_(std::move(loan)), memory_(std::move(memory)) {}

  const Memory& operator*() const& { return memory_; }
  const Memory& operator*() const&& = delete;
  const Memory* operator->() const { return &memory_; }

 private:
  std::shared_ptr<void> loan_;
  Memory memory_;
};

// Level 0 of a GL_TEXTURE_2D. Sharing is slow and mapping is quick, so keep this between frames.
// The texture must not be given new storage meanwhile.
class GlTexture : public detail::GlResource {
 public:
  // With `surface`, a Surface may be made of its array.
  GlTexture(const Context& context, unsigned name, Access access = Access::read_write,
            bool surface = false)
      : GlResource(context, Kind::texture, name, access, surface) {}

  // T is its texel, such as std::array<std::uint8_t, 4> for GL_RGBA8.
  template <class T>
  Mapped<ArrayRef<T>> map(const StreamRef& stream) const {
    std::shared_ptr<void> loan = lend(stream);
    ArrayRef<T> array(context(), mapped_array());
    return {std::move(loan), std::move(array)};
  }
};

// Likewise for a buffer object of any kind.
class GlBuffer : public detail::GlResource {
 public:
  GlBuffer(const Context& context, unsigned name, Access access = Access::read_write)
      : GlResource(context, Kind::buffer, name, access, false) {}

  // The address may differ from one mapping to the next.
  template <class T>
  Mapped<DeviceSpan<T>> map(const StreamRef& stream) const {
    std::shared_ptr<void> loan = lend(stream);
    const DeviceSpan<std::byte> bytes = mapped_bytes(sizeof(T));
    return {std::move(loan), {reinterpret_cast<T*>(bytes.data()), bytes.size() / sizeof(T)}};
  }
};

}  // namespace gaso::cuda
