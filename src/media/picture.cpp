#include "media/picture.hpp"

#include <algorithm>
#include <cstdint>

#include "base/half.hpp"
#include "image/layout.hpp"

namespace gaso::media {
namespace {

void check_is_picture(const Layout& layout, const PictureLimits& limits) {
  if (layout.frames > 1) {
    fail<UsageError>("{} holds one picture, and this is {} frames; write a .npy file", limits.name,
                     layout.frames);
  }
  if (layout.format.is_yuv()) {
    fail<UsageError>("{} cannot hold {}; end the chain with convert(rgb8)", limits.name,
                     layout.format.name());
  }
  if (std::max(layout.width, layout.height) > limits.extent) {
    fail<UsageError>("{} holds at most {} pixels a side, and this is {}x{}; add resize or crop",
                     limits.name, limits.extent, layout.width, layout.height);
  }
}

double level_at(const std::byte* row, std::ptrdiff_t index, SampleType type) {
  switch (type) {
    case SampleType::u8:
      return reinterpret_cast<const std::uint8_t*>(row)[index] / 255.0;
    case SampleType::u16:
      return reinterpret_cast<const std::uint16_t*>(row)[index] / 65535.0;
    case SampleType::f16:
      return half_to_float(reinterpret_cast<const std::uint16_t*>(row)[index]);
    case SampleType::f32:
      return reinterpret_cast<const float*>(row)[index];
  }
  broken_invariant("unknown sample type");
}

template <class Sample>
void convert_row(const ConstView& from, const View& to, int y) {
  const Format& format = from.layout.format;
  const bool blue_first = format.channels == Channels::bgr || format.channels == Channels::bgra;
  const std::ptrdiff_t channels = to.layout.format.channel_count();
  const double scale = full_scale(to.layout.format.type);
  auto* out = reinterpret_cast<Sample*>(to.planes[0].row(y));
  for (int channel = 0; channel < channels; ++channel) {
    const ChannelPlace place = place_of(format, blue_first && channel < 3 ? 2 - channel : channel);
    const std::byte* row = from.planes[place.plane].row(y);
    for (std::ptrdiff_t x = 0; x < from.layout.width; ++x) {
      const double level = level_at(row, x * place.step + place.offset, format.type);
      // In this order of tests NaN becomes 0.
      const double rounded = (level > 0 ? std::min(level, 1.0) : 0.0) * scale + 0.5;
      out[x * channels + channel] = static_cast<Sample>(rounded);
    }
  }
}

}  // namespace

Storage picture_storage(const Layout& layout, const PictureLimits& limits) {
  check_is_picture(layout, limits);
  const Format& given = layout.format;
  const bool drops_alpha = given.has_alpha() && !limits.alpha;
  const int channels = given.channel_count() - (drops_alpha ? 1 : 0);
  Storage storage{{.channels = channels_by_count.at(channels - 1),
                   .type = std::min(given.type, limits.deepest)}};
  if (storage.format.type != given.type) {
    storage.notes.push_back(fmt::format(
        "{} cannot hold {} samples, so they are {}rounded to {} bits; a .npy file keeps them",
        limits.name, name_of(given.type), is_float(given.type) ? "clamped to 0..1 and " : "",
        8 * sample_bytes(storage.format.type)));
  }
  if (drops_alpha) {
    storage.notes.push_back(
        fmt::format("{} cannot hold alpha, so it is dropped; a .png file keeps it", limits.name));
  }
  return storage;
}

Image convert_picture(const ConstView& image, const Format& format) {
  Layout layout = image.layout;
  layout.format = format;
  Image converted(layout);
  const auto convert =
      format.type == SampleType::u8 ? convert_row<std::uint8_t> : convert_row<std::uint16_t>;
  for (int y = 0; y < layout.height; ++y) convert(image, converted, y);
  return converted;
}

}  // namespace gaso::media
