#include "gaso/cuda/opengl.hpp"

#include <algorithm>
#include <array>

#include "base/error.hpp"
#include "cuda/ownership.hpp"

namespace gaso::cuda {

bool draws_opengl(const Device& device) {
  const auto list = device.driver().gl_devices.raw;
  std::array<int, 16> devices{};
  unsigned count = 0;
  // It fails if there is no context, or one of another maker's.
  return list != nullptr &&
         list(&count, devices.data(), devices.size(), detail::gl_all_devices) ==
             detail::Result::success &&
         std::count(devices.begin(), devices.begin() + count, device.native()) > 0;
}

namespace detail {
namespace {

std::shared_ptr<CUgraphicsResource_st> share(const Context& context, bool is_texture, unsigned name,
                                             unsigned flags) {
  if (!draws_opengl(context.device())) {
    fail(
        "this thread has no OpenGL context on cuda:{}, so nothing can be shared with it; make one "
        "of that GPU's current, or copy through host memory",
        context.device().index());
  }
  CUgraphicsResource_st* native = nullptr;
  const In driver(context);
  is_texture ? driver->gl_register_image(&native, name, gl_texture_2d, flags)
             : driver->gl_register_buffer(&native, name, flags);
  return own(context, native, &Driver::graphics_unregister);
}

}  // namespace

GlResource::GlResource(const Context& context, Kind kind, unsigned name, Access access,
                       bool surface)
    : GlResource(context, share(context, kind == Kind::texture, name,
                                static_cast<unsigned>(access) | (surface ? register_surface : 0))) {
}

GlResource::GlResource(const Context& context, const std::shared_ptr<CUgraphicsResource_st>& native)
    : Handle(context, native), share_(native) {}

std::shared_ptr<void> GlResource::lend(const StreamRef& stream) const {
  CUgraphicsResource_st* resource = native();
  if (resource == nullptr) used_after_move();
  if (share_.use_count() > 1) {
    fail<UsageError>("the OpenGL object is already mapped; let the earlier mapping end first");
  }
  check_same_context(context(), stream.context(), "an OpenGL object");
  In(context())->graphics_map(1, &resource, stream.native());
  return own(context(), resource, [kept = share_.lock(), stream](const Driver& driver) {
    CUgraphicsResource_st* mapped = kept.get();
    driver.graphics_unmap.raw(1, &mapped, stream.native());
  });
}

CUarray_st* GlResource::mapped_array() const {
  CUarray_st* array = nullptr;
  In(context())->graphics_array(&array, native(), 0, 0);
  return array;
}

DeviceSpan<std::byte> GlResource::mapped_bytes(std::size_t element) const {
  void* data = nullptr;
  std::size_t size = 0;
  In(context())->graphics_memory(&data, &size, native());
  if (size % element != 0) {
    fail<UsageError>("the OpenGL buffer's {} bytes are no whole number of elements of {}", size,
                     element);
  }
  return {static_cast<std::byte*>(data), size};
}

}  // namespace detail
}  // namespace gaso::cuda
