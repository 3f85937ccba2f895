// The texture unit's arithmetic, as fitted to what an H100 returns.
#include "gaso/cuda/sampler.hpp"

#include <algorithm>
#include <cmath>
#include <optional>

#include "base/arithmetic.hpp"
#include "base/bytes.hpp"
#include "base/half.hpp"
#include "cuda/extents.hpp"
#include "cuda/texel.hpp"

namespace gaso::cuda {
namespace {

using detail::Scalar;

constexpr int whole_weight = 256;

double stored_value(Scalar scalar, const std::byte* bytes) {
  switch (scalar) {
    case Scalar::u8:
      return stored_at<std::uint8_t>(bytes);
    case Scalar::u16:
      return stored_at<std::uint16_t>(bytes);
    case Scalar::u32:
      return stored_at<std::uint32_t>(bytes);
    case Scalar::i8:
      return stored_at<std::int8_t>(bytes);
    case Scalar::i16:
      return stored_at<std::int16_t>(bytes);
    case Scalar::i32:
      return stored_at<std::int32_t>(bytes);
    case Scalar::f16:
      return half_to_float(stored_at<std::uint16_t>(bytes));
    case Scalar::f32:
      return stored_at<float>(bytes);
  }
  broken_invariant("a texel of an unknown type");
}

bool is_signed(Scalar scalar) { return scalar == Scalar::i8 || scalar == Scalar::i16; }

// The most negative value lands below -1, and is clamped only after filtering.
double normalized(Scalar scalar, double stored) {
  const int bits = static_cast<int>(size_of(scalar)) * 8 - (is_signed(scalar) ? 1 : 0);
  return stored / ((1 << bits) - 1);
}

double exact_srgb(int byte) {
  const double value = byte / 255.0;
  return value <= 0.04045 ? value / 12.92 : std::pow((value + 0.055) / 1.055, 2.4);
}

// The unit's table has 8-bit entries, with one exponent for each eight of them.
double decode_srgb(int byte) {
  const double step = std::ldexp(1.0, std::max(std::ilogb(exact_srgb(byte | 7)) - 7, -14));
  return std::round(exact_srgb(byte) / step) * step;
}

// With two channels, as with four, the last is alpha.
bool is_colour(int channel, int channels) { return channels == 1 || channel < channels - 1; }

// A normalised coordinate is cut to a multiple of this, so 0.2 of 5 texels is texel 0.
double coordinate_step(Extent extent) {
  const std::size_t longest = std::max({extent.width, extent.height, extent.depth});
  return longest <= 8192 ? 0x1p-21 : longest <= 65536 ? 0x1p-22 : 0x1p-23;
}

// Beyond every texture, and safe to make an integer of.
double bounded(float coordinate) {
  return std::isnan(coordinate) ? 0 : std::clamp<double>(coordinate, -0x1p30, 0x1p30);
}

// Nothing in the border.
std::optional<std::int64_t> resolve(std::int64_t index, std::int64_t size, Address address) {
  switch (address) {
    case Address::wrap:
      return floor_mod(index, size);
    case Address::clamp:
      return std::clamp<std::int64_t>(index, 0, size - 1);
    case Address::mirror: {
      const std::int64_t phase = floor_mod(index, 2 * size);
      return phase < size ? phase : 2 * size - 1 - phase;
    }
    case Address::border:
      break;
  }
  if (index < 0 || index >= size) return std::nullopt;
  return index;
}

std::array<std::size_t, 3> sizes_of(Extent extent) {
  return {extent.width, extent.height, extent.depth};
}

// The weights of the eight texels around a point; bit n of a corner's number is its step on axis n.
// Products are rounded to 256ths too, and the weights still sum to one.
std::array<int, 8> corner_weights(const std::array<int, 3>& fraction) {
  const auto times = [](int a, int b) { return (a * b + whole_weight / 2) / whole_weight; };
  const auto [x, y, z] = fraction;
  std::array<int, 8> weights{};
  for (const int slice : {0, 4}) {
    const int all = slice == 0 ? whole_weight - z : z;
    const int right = times(all, x);
    const int lower_right = times(right, y);
    const int upper_left = times(all - right, whole_weight - y);
    weights[slice] = upper_left;
    weights[slice + 1] = right - lower_right;
    weights[slice + 2] = all - right - upper_left;
    weights[slice + 3] = lower_right;
  }
  return weights;
}

// Integers are filtered in 16-bit fixed point.
double round_blend(Scalar scalar, double value) {
  if (scalar == Scalar::f32) return value;
  if (scalar == Scalar::f16) return half_to_float(float_to_half(static_cast<float>(value)));
  const double one = is_signed(scalar) ? 32767 : 65535;
  // The sum is a whole number of 256ths of a step but for rounding error, which must not break
  // ties.
  return std::floor(value * one + 0.5 + 1e-6) / one;
}

}  // namespace

HostSampler::HostSampler(const detail::Place& texels, detail::TexelFormat format,
                         const Sampling& sampling, int dimensions)
    : texels_(texels),
      format_(format),
      sampling_(sampling),
      dimensions_(detail::dimensions_of(texels.extent, dimensions)) {
  check_sampling(format, sampling, dimensions_);
  detail::check_pitch(texels.extent, size_of(format), texels.pitch, texels.slice_rows);
}

HostSampler::Value HostSampler::texel(Index index) const {
  const auto sizes = sizes_of(texels_.extent);
  const std::array strides{size_of(format_), texels_.pitch, texels_.pitch * texels_.slice_rows};
  const auto* bytes = static_cast<const std::byte*>(texels_.data);
  for (int axis = 0; axis < dimensions_; ++axis) {
    const auto inside = resolve(index[axis], sizes[axis], sampling_.address.axes[axis]);
    if (!inside) return {};
    bytes += *inside * strides[axis];
  }
  Value value{};
  for (int channel = 0; channel < format_.channels; ++channel) {
    double& one = value[channel];
    one = stored_value(format_.scalar, bytes + channel * size_of(format_.scalar));
    if (sampling_.read == Read::srgb && is_colour(channel, format_.channels)) {
      one = decode_srgb(static_cast<int>(one));
    } else if (sampling_.read != Read::element) {
      one = normalized(format_.scalar, one);
    }
  }
  return value;
}

HostSampler::Value HostSampler::blend(const std::array<double, 3>& position) const {
  Index first{};
  std::array<int, 3> fraction{};
  for (int axis = 0; axis < dimensions_; ++axis) {
    double from_centre = position[axis] - 0.5;
    if (sampling_.address.axes[axis] == Address::clamp) {
      const auto last = static_cast<double>(sizes_of(texels_.extent)[axis] - 1);
      from_centre = std::clamp(from_centre, 0.0, last);
    }
    const double steps = std::floor(from_centre * whole_weight + 0.5);
    first[axis] = floor_div(static_cast<std::int64_t>(steps), whole_weight);
    fraction[axis] = static_cast<int>(floor_mod(static_cast<std::int64_t>(steps), whole_weight));
  }
  const std::array<int, 8> weights = corner_weights(fraction);
  Value sum{};
  for (int corner = 0; corner < 8; ++corner) {
    if (weights[corner] == 0) continue;
    const Value value =
        texel({first[0] + corner % 2, first[1] + corner / 2 % 2, first[2] + corner / 4});
    for (int i = 0; i < 4; ++i) sum[i] += value[i] * weights[corner] / whole_weight;
  }
  for (double& channel : sum) channel = round_blend(format_.scalar, channel);
  return sum;
}

HostSampler::Value HostSampler::sample(float x, float y, float z) const {
  const std::array coordinates{x, y, z};
  const auto sizes = sizes_of(texels_.extent);
  std::array<double, 3> position{};
  Index nearest{};
  for (int axis = 0; axis < dimensions_; ++axis) {
    position[axis] = bounded(coordinates[axis]);
    if (sampling_.normalized_coordinates) {
      const double step = coordinate_step(texels_.extent);
      position[axis] = std::floor(position[axis] / step) * step * static_cast<double>(sizes[axis]);
    }
    nearest[axis] = static_cast<std::int64_t>(std::floor(position[axis]));
  }
  return as_returned(sampling_.filter == Filter::point ? texel(nearest) : blend(position));
}

HostSampler::Value HostSampler::as_returned(Value value) const {
  if (sampling_.read == Read::element && !is_float(format_.scalar)) return value;
  for (double& channel : value) {
    channel = static_cast<float>(is_signed(format_.scalar) ? std::max(channel, -1.0) : channel);
  }
  return value;
}

}  // namespace gaso::cuda
