#include "cuda/texel.hpp"

#include "base/error.hpp"
#include "cuda/extents.hpp"

namespace gaso::cuda::detail {
namespace {

void check_read(TexelFormat format, const Sampling& sampling) {
  const std::string name = describe(format);
  if (sampling.read == Read::srgb && format.scalar != Scalar::u8) {
    fail<UsageError>(
        "the texture unit decodes sRGB from unsigned bytes only, not {}; decode in the "
        "kernel",
        name);
  }
  if (sampling.read == Read::normalized_float &&
      (is_float(format.scalar) || size_of(format.scalar) == 4)) {
    fail<UsageError>(
        "the texture unit normalises only 8- and 16-bit integers, and would return {} "
        "as stored; use Read::element and scale in the kernel",
        name);
  }
  if (sampling.filter == Filter::linear && sampling.read == Read::element &&
      !is_float(format.scalar)) {
    fail<UsageError>("the texture unit cannot filter {} read as integers; use {}, or Filter::point",
                     name, size_of(format.scalar) == 4 ? "float texels" : "Read::normalized_float");
  }
}

}  // namespace

std::size_t size_of(Scalar scalar) {
  using enum Scalar;
  if (scalar == u8 || scalar == i8) return 1;
  return scalar == u16 || scalar == i16 || scalar == f16 ? 2 : 4;
}

std::string describe(TexelFormat format) {
  const char kind = is_float(format.scalar) ? 'f' : format.scalar >= Scalar::i8 ? 'i' : 'u';
  const std::string scalar = fmt::format("{}{}", kind, size_of(format.scalar) * 8);
  return format.channels == 1 ? scalar : fmt::format("{}x{}", scalar, format.channels);
}

int dimensions_of(Extent extent, int requested) {
  if (extent.empty()) fail<UsageError>("a texture or array of {} has no texels", describe(extent));
  if (requested == 0) return extent.depth > 1 ? 3 : 2;
  const int needed = extent.depth > 1 ? 3 : extent.height > 1 ? 2 : 1;
  if (requested < needed || requested > 3) {
    fail<UsageError>("{} texels cannot have {} as their number of dimensions; use {} to 3",
                     describe(extent), requested, needed);
  }
  return requested;
}

void check_format(TexelFormat format) {
  if (format.channels == 1 || format.channels == 2 || format.channels == 4) return;
  fail<UsageError>("a texel has 1, 2 or 4 channels, not {}; pad it to 4, or use a plane for each",
                   format.channels);
}

void check_sampling(TexelFormat format, const Sampling& sampling, int dimensions) {
  check_format(format);
  check_read(format, sampling);
  for (int axis = 0; axis < dimensions && !sampling.normalized_coordinates; ++axis) {
    const Address address = sampling.address.axes[axis];
    if (address != Address::wrap && address != Address::mirror) continue;
    fail<UsageError>(
        "with unnormalised coordinates the texture unit would clamp, not {}; set "
        "normalized_coordinates",
        address == Address::wrap ? "wrap" : "mirror");
  }
}

}  // namespace gaso::cuda::detail
