#include "image/samples.hpp"

#include <algorithm>
#include <cstring>
#include <utility>

#include "base/bytes.hpp"
#include "base/error.hpp"
#include "base/half.hpp"
#include "image/layout.hpp"

namespace gaso {
namespace {

template <class Byte>
Byte* address_of(const BasicView<Byte>& view, int x, int y, int channel, int frame) {
  const ChannelPlace place = place_of(view.layout.format, channel);
  return view.planes[place.plane].row(y, frame) +
         (std::ptrdiff_t{x} * place.step + place.offset) * sample_bytes(view.layout.format.type);
}

template <class T>
void put(std::byte* to, T value) {
  std::memcpy(to, &value, sizeof value);
}

// SplitMix64.
constexpr std::uint64_t random_step = 0x9E3779B97F4A7C15;
std::uint64_t next_random(std::uint64_t& state) {
  std::uint64_t bits = state += random_step;
  bits = (bits ^ (bits >> 30)) * 0xBF58476D1CE4E5B9;
  bits = (bits ^ (bits >> 27)) * 0x94D049BB133111EB;
  return bits ^ (bits >> 31);
}

// Clears the bits that a shallow format leaves unused, in four u16 samples at once.
std::uint64_t used_bits(const Format& format) {
  if (format.depth == 0) return ~std::uint64_t{0};
  const int shift = format.packing == Packing::semiplanar ? 16 - format.depth : 0;
  return (((std::uint64_t{1} << format.depth) - 1) << shift) * 0x0001000100010001;
}

// The noise that `seed` gives, from `skipped` bytes on.
Image noise_from(const Layout& layout, std::uint64_t seed, std::size_t skipped) {
  Image image(layout);
  std::byte* data = image.view().planes[0].data;
  const std::size_t size = packed_size(layout);
  const SampleType type = layout.format.type;
  if (!is_float(type)) {
    const std::uint64_t mask = used_bits(layout.format);
    seed += skipped / 8 * random_step;
    for (std::size_t at = 0, unused = skipped % 8; at < size; at += 8 - std::exchange(unused, 0)) {
      const std::uint64_t bits = (next_random(seed) & mask) >> 8 * unused;
      std::memcpy(data + at, &bits, std::min(8 - unused, size - at));
    }
    return image;
  }
  const std::size_t step = sample_bytes(type);
  seed += skipped / step * random_step;
  for (std::size_t at = 0; at < size; at += step) {
    const float level = static_cast<float>(next_random(seed) >> 40) * 0x1p-24F;
    type == SampleType::f32 ? put(data + at, level) : put(data + at, float_to_half(level));
  }
  return image;
}

}  // namespace

double read_sample(const ConstView& view, int x, int y, int channel, int frame) {
  const std::byte* at = address_of(view, x, y, channel, frame);
  switch (view.layout.format.type) {
    case SampleType::u8:
      return stored_at<std::uint8_t>(at);
    case SampleType::u16:
    case SampleType::bf16:
      return stored_at<std::uint16_t>(at);
    case SampleType::f16:
      return half_to_float(stored_at<std::uint16_t>(at));
    case SampleType::f32:
      return stored_at<float>(at);
    case SampleType::u64:
      return static_cast<double>(stored_at<std::uint64_t>(at));
    case SampleType::f64:
      return stored_at<double>(at);
  }
  broken_invariant("unknown sample type");
}

void write_sample(const View& view, int x, int y, int channel, int frame, double value) {
  std::byte* at = address_of(view, x, y, channel, frame);
  switch (view.layout.format.type) {
    case SampleType::u8:
      return put(at, static_cast<std::uint8_t>(value));
    case SampleType::u16:
    case SampleType::bf16:
      return put(at, static_cast<std::uint16_t>(value));
    case SampleType::f16:
      return put(at, float_to_half(static_cast<float>(value)));
    case SampleType::f32:
      return put(at, static_cast<float>(value));
    case SampleType::u64:
      return put(at, static_cast<std::uint64_t>(value));
    case SampleType::f64:
      return put(at, value);
  }
}

void copy_on_host(const ConstView& from, const View& to) {
  const Layout& layout = from.layout;
  ensure(same_shape(layout, to.layout), "a copy between different shapes");
  for (int frame = 0; frame < layout.frames; ++frame) {
    for (int plane = 0; plane < layout.format.plane_count(); ++plane) {
      const std::size_t bytes = plane_row_bytes(layout, plane);
      for (int y = 0; y < plane_rows(layout, plane); ++y) {
        std::memmove(to.planes[plane].row(y, frame), from.planes[plane].row(y, frame), bytes);
      }
    }
  }
}

Image noise_image(const Layout& layout, std::uint64_t seed) { return noise_from(layout, seed, 0); }

Image noise_frame(Layout layout, int frame) {
  layout.frames = 1;
  return noise_from(layout, 0, packed_size(layout) * frame);
}

}  // namespace gaso
