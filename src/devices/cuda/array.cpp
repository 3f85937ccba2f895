#include "gaso/cuda/array.hpp"

#include <algorithm>

#include "base/error.hpp"
#include "cuda/extents.hpp"
#include "cuda/ownership.hpp"
#include "cuda/texel.hpp"

namespace gaso::cuda::detail {
namespace {

Extent largest_array(const TextureLimits& limits, int dimensions, bool surface) {
  const std::array textures{limits.array_1d, limits.array_2d, limits.array_3d};
  const std::array surfaces{limits.surface_1d, limits.surface_2d, limits.surface_3d};
  return (surface ? surfaces : textures)[dimensions - 1];
}

}  // namespace

AnyArray::AnyArray(const Context& context, std::shared_ptr<CUarray_st> native, TexelFormat format)
    : Handle(context, std::move(native)), format_(format) {
  ArrayDescriptor actual{};
  In(context)->array_describe(&actual, this->native());
  if (TexelFormat{static_cast<Scalar>(actual.format), static_cast<int>(actual.channels)} !=
      format) {
    fail<UsageError>("the CUDA array does not hold {} texels; name the type that it was made with",
                     describe(format));
  }
  if ((actual.flags & (array_layered | array_cubemap)) != 0) {
    fail<UsageError>("layered and cube-map CUDA arrays are not supported; use a 2D or 3D one");
  }
  extent_ = {actual.width, std::max<std::size_t>(actual.height, 1),
             std::max<std::size_t>(actual.depth, 1)};
  options_ = {1 + (actual.height != 0) + (actual.depth != 0), (actual.flags & array_surface) != 0};
}

std::shared_ptr<CUarray_st> AnyArray::create(const Context& context, Extent extent,
                                             TexelFormat format, const ArrayOptions& options) {
  check_format(format);
  const int dimensions = dimensions_of(extent, options.dimensions);
  const Extent limit = largest_array(context.properties().textures, dimensions, options.surface);
  if (!fits(extent, limit)) {
    fail<UsageError>("a {}D CUDA array of {} is past the device's {}; split it, or use a Buffer",
                     dimensions, describe(extent), describe(limit));
  }
  const ArrayDescriptor descriptor{.width = extent.width,
                                   .height = dimensions > 1 ? extent.height : 0,
                                   .depth = dimensions > 2 ? extent.depth : 0,
                                   .format = static_cast<int>(format.scalar),
                                   .channels = static_cast<unsigned>(format.channels),
                                   .flags = options.surface ? array_surface : 0};
  CUarray_st* native = nullptr;
  In(context)->array_create(&native, &descriptor);
  return take(context, native);
}

std::shared_ptr<CUarray_st> AnyArray::take(const Context& context, CUarray_st* native) {
  return own(context, native, &Driver::array_destroy);
}

}  // namespace gaso::cuda::detail
