// The rules that arrays, textures and the host's sampler share.
#pragma once

#include <string>

#include "gaso/cuda/device.hpp"
#include "gaso/cuda/texel.hpp"

namespace gaso::cuda::detail {

std::size_t size_of(Scalar scalar);
inline std::size_t size_of(TexelFormat format) { return size_of(format.scalar) * format.channels; }
inline bool is_float(Scalar scalar) { return scalar == Scalar::f16 || scalar == Scalar::f32; }
// "u8" or "f32x4".
std::string describe(TexelFormat format);

// Resolves ArrayOptions::dimensions. Throws if the extent is empty or has more axes.
int dimensions_of(Extent extent, int requested);
// These throw, saying why, for what the texture unit refuses or silently changes.
void check_format(TexelFormat format);
void check_sampling(TexelFormat format, const Sampling& sampling, int dimensions);

}  // namespace gaso::cuda::detail
