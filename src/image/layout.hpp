// Where each sample of a layout is, and what its number means.
#pragma once

#include <cstdint>
#include <string>
#include <string_view>

#include "gaso/image.hpp"

namespace gaso {

// Coordinates up to this are exact in a float, and their byte offsets fit in 32 bits.
inline constexpr int max_extent = 1 << 24;

struct Size {
  int width = 0;
  int height = 0;

  // Axis 0 is across, and axis 1 is down.
  int operator[](int axis) const { return axis == 0 ? width : height; }
  int& operator[](int axis) { return axis == 0 ? width : height; }
  bool operator==(const Size&) const = default;
};

int sample_bytes(SampleType type);
std::string_view name_of(SampleType type);
inline bool is_float(SampleType type) {
  return type == SampleType::f16 || type == SampleType::f32 || type == SampleType::f64;
}
// Whether samples of this type are only ever results: counts and sums, or the bits of bf16 numbers.
inline bool is_measurement(SampleType type) { return type >= SampleType::u64; }
// The sample that stands for level 1: 255, 65535, or 1 for floats.
int full_scale(SampleType type);

// Channel c of pixel x is sample `x * step + offset` of a row of `plane`.
struct ChannelPlace {
  int plane = 0;
  int offset = 0;
  int step = 1;
};

ChannelPlace place_of(const Format& format, int channel);
// Smaller than the image for subsampled chroma, rounded up.
Size channel_size(const Layout& layout, int channel);
int plane_rows(const Layout& layout, int plane);
std::int64_t plane_row_bytes(const Layout& layout, int plane);

// Such as "1920x1080 nv12" or "32 x 960x540 rgbp32f".
std::string describe(const Layout& layout);
// Whether the two differ in nothing but tags.
bool same_shape(const Layout& a, const Layout& b);
inline bool has_square_pixels(const Tags& tags) {
  return tags.pixel_aspect.num == 0 || tags.pixel_aspect.num == tags.pixel_aspect.den;
}
// The size in square pixels, with as many rows.
Size shown_size(const Layout& layout);
// Fills in what untagged YUV is taken to be.
Layout with_guessed_tags(Layout layout);

// These throw UsageError. `role` starts the message, such as "the input".
void check_layout(const Layout& layout, std::string_view role = "the image");
void check_view(const ConstView& view, std::string_view role);

// Planes one after another from `data`, every row starting at a multiple of `alignment` bytes.
View aligned_view(void* data, const Layout& layout, Device device, int alignment);
std::size_t aligned_size(const Layout& layout, int alignment);

}  // namespace gaso
