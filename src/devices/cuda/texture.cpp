#include "gaso/cuda/texture.hpp"

#include <optional>

#include "base/error.hpp"
#include "cuda/extents.hpp"
#include "cuda/ownership.hpp"
#include "cuda/texel.hpp"

namespace gaso::cuda {
namespace {

using detail::AnyArray;
using detail::describe;
using detail::Driver;
using detail::In;
using detail::ResourceDescriptor;
using detail::ResourceType;
using detail::TexelFormat;

std::shared_ptr<void> own_object(const Context& context, std::uint64_t object,
                                 detail::Call<std::uint64_t> Driver::* destroy,
                                 const std::optional<AnyArray>& kept = {}) {
  return detail::own(
      context, reinterpret_cast<void*>(object),
      [object, destroy, kept](const Driver& driver) { (driver.*destroy).raw(object); });
}

detail::TextureDescriptor descriptor_of(TexelFormat format, const Sampling& sampling,
                                        int dimensions) {
  detail::TextureDescriptor descriptor{.filter = static_cast<int>(sampling.filter)};
  for (int axis = 0; axis < 3; ++axis) {
    // The unit reads a 1D texture at y = 0, where a border along y would halve filtered values.
    const Address address = axis < dimensions ? sampling.address.axes[axis] : Address::clamp;
    descriptor.address[axis] = static_cast<int>(address);
  }
  if (sampling.read == Read::element && !is_float(format.scalar)) {
    descriptor.flags |= detail::texture_read_as_integer;
  }
  if (sampling.read == Read::srgb) descriptor.flags |= detail::texture_srgb;
  if (sampling.normalized_coordinates) descriptor.flags |= detail::texture_normalized_coordinates;
  return descriptor;
}

std::shared_ptr<void> create_texture(const Context& context, const ResourceDescriptor& resource,
                                     TexelFormat format, const Sampling& sampling, int dimensions,
                                     const std::optional<AnyArray>& kept = {}) {
  check_sampling(format, sampling, dimensions);
  const detail::TextureDescriptor descriptor = descriptor_of(format, sampling, dimensions);
  std::uint64_t object = 0;
  In(context)->texture_create(&object, &resource, &descriptor, nullptr);
  return own_object(context, object, &Driver::texture_destroy, kept);
}

ResourceDescriptor resource_of(const AnyArray& array) {
  return {.type = ResourceType::array, .memory = array.native()};
}

std::shared_ptr<void> create_surface(const AnyArray& array) {
  const In driver(array.context());
  if (!array.options().surface) {
    fail<UsageError>("this CUDA array cannot be a surface; make it with {{.surface = true}}");
  }
  const ResourceDescriptor resource = resource_of(array);
  std::uint64_t object = 0;
  driver->surface_create(&object, &resource);
  return own_object(array.context(), object, &Driver::surface_destroy, array);
}

void check_memory(const TextureLimits& limits, const void* data, Extent extent, Extent largest) {
  if (extent.empty() || !detail::fits(extent, largest)) {
    fail<UsageError>(
        "a texture over this kind of memory has from 1 to {} texels, not {}; split it, "
        "or use an Array",
        describe(largest), describe(extent));
  }
  if (reinterpret_cast<std::uintptr_t>(data) % limits.base_alignment != 0) {
    fail<UsageError>(
        "a texture must start at a multiple of {} bytes; make it over the whole buffer "
        "and add the offset to the coordinates",
        limits.base_alignment);
  }
}

}  // namespace

std::shared_ptr<void> Texture::linear(const Context& context, const void* data, std::size_t size,
                                      TexelFormat format, Read read) {
  const TextureLimits& limits = context.properties().textures;
  check_memory(limits, data, {size}, limits.linear);
  const ResourceDescriptor resource{ResourceType::linear, data, static_cast<int>(format.scalar),
                                    static_cast<unsigned>(format.channels), size * size_of(format)};
  return create_texture(context, resource, format, {.read = read}, 1);
}

std::shared_ptr<void> Texture::pitched(const Context& context, const detail::Place& memory,
                                       TexelFormat format, const Sampling& sampling) {
  const TextureLimits& limits = context.properties().textures;
  check_memory(limits, memory.data, memory.extent, limits.pitched);
  detail::check_pitch(memory.extent, size_of(format), memory.pitch, memory.slice_rows);
  if (memory.pitch % limits.pitch_alignment != 0 || memory.pitch > limits.max_pitch) {
    fail<UsageError>(
        "a texture's pitch must be a multiple of {} bytes and at most {}, not {}; keep "
        "the texels in a PitchedBuffer",
        limits.pitch_alignment, limits.max_pitch, memory.pitch);
  }
  const ResourceDescriptor resource{.type = ResourceType::pitched,
                                    .memory = memory.data,
                                    .format = static_cast<int>(format.scalar),
                                    .channels = static_cast<unsigned>(format.channels),
                                    .width = memory.extent.width,
                                    .height = memory.extent.height,
                                    .pitch = memory.pitch};
  return create_texture(context, resource, format, sampling, 2);
}

Texture::Texture(const AnyArray& array, const Sampling& sampling)
    : TexelObject(array.context(),
                  create_texture(array.context(), resource_of(array), array.format(), sampling,
                                 array.options().dimensions, array)) {}

Texture Texture::adopt(const Context& context, std::uint64_t native) {
  return {context, own_object(context, native, &Driver::texture_destroy)};
}

Surface::Surface(const AnyArray& array) : TexelObject(array.context(), create_surface(array)) {}

Surface Surface::adopt(const Context& context, std::uint64_t native) {
  return {context, own_object(context, native, &Driver::surface_destroy)};
}

}  // namespace gaso::cuda
