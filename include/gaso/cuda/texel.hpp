// What a texture holds and how it is read. Nothing here needs a GPU or a driver.
#pragma once

#include <array>
#include <cstddef>
#include <cstdint>
#include <type_traits>

namespace gaso::cuda {

// A 16-bit float as it is stored. Kernels read it from a texture as a float.
struct Half {
  std::uint16_t bits;
};

// The values are the driver's.
enum class Address : std::uint8_t { wrap, clamp, mirror, border };
enum class Filter : std::uint8_t { point, linear };

enum class Read : std::uint8_t {
  element,           // As stored.
  normalized_float,  // 8- and 16-bit integers as floats in [0, 1], or [-1, 1] if signed.
  srgb,              // Unsigned bytes as linear light in [0, 1]. The last of 2 or 4 is alpha.
};

// What lies outside the texture along each axis. The border is zero.
struct Addressing {
  constexpr Addressing(Address all = Address::clamp) : axes{all, all, all} {}
  constexpr Addressing(Address x, Address y, Address z = Address::clamp) : axes{x, y, z} {}

  std::array<Address, 3> axes;
};

struct Sampling {
  Addressing address;
  Filter filter = Filter::point;
  Read read = Read::element;
  // Whether the texture spans 0 to 1. If not, the centre of texel i is at i + 0.5.
  bool normalized_coordinates = false;
};

namespace detail {

// The values are the driver's.
enum class Scalar : int { u8 = 1, u16 = 2, u32 = 3, i8 = 8, i16 = 9, i32 = 10, f16 = 16, f32 = 32 };

struct TexelFormat {
  Scalar scalar = Scalar::u8;
  int channels = 1;

  bool operator==(const TexelFormat&) const = default;
};

template <class T>
constexpr Scalar scalar_of() {
  if constexpr (std::is_same_v<T, float>) {
    return Scalar::f32;
  } else if constexpr (std::is_same_v<T, Half>) {
    return Scalar::f16;
  } else {
    static_assert(std::is_integral_v<T> && sizeof(T) <= 4,
                  "a texel's channels are floats, Halfs, or integers of up to 32 bits");
    return static_cast<Scalar>((std::is_signed_v<T> ? 8 : 1) + sizeof(T) / 2);
  }
}

// A texel is a scalar, a std::array of them, or a vector such as CUDA's uchar4.
template <class Texel>
constexpr TexelFormat format_of() {
  using T = std::remove_const_t<Texel>;
  if constexpr (requires { typename T::value_type; }) {
    return {scalar_of<typename T::value_type>(), sizeof(T) / sizeof(typename T::value_type)};
  } else if constexpr (requires(T texel) { texel.x; }) {
    return {scalar_of<decltype(T::x)>(), sizeof(T) / sizeof(T::x)};
  } else {
    return {scalar_of<T>(), 1};
  }
}

}  // namespace detail
}  // namespace gaso::cuda
