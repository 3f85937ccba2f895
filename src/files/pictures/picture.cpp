#include "pictures/picture.hpp"

#include <algorithm>
#include <cstdint>
#include <type_traits>

#include "base/half.hpp"

namespace gaso::pictures {
namespace {

void check_is_picture(const Layout& layout, const PictureLimits& limits) {
  if (is_measurement(layout.format.type)) {
    fail<UsageError>("{} cannot hold an array of {}; write a .npy file", limits.name,
                     name_of(layout.format.type));
  }
  if (layout.frames > 1 && !limits.frames) {
    fail<UsageError>("{} holds one picture, and this is {} frames; write a .npy file or a TIFF",
                     limits.name, layout.frames);
  }
  if (layout.format.is_yuv()) {
    fail<UsageError>("{} cannot hold {}; end the chain with convert(rgb8)", limits.name,
                     layout.format.name());
  }
  if (layout.format.channel_count() >= 3 && !limits.colour) {
    fail<UsageError>("{} cannot hold colour; end the chain with convert(gray8)", limits.name);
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
    default:
      broken_invariant("a picture holds counts or sums");
  }
}

template <class Sample>
Sample sample_for(double level) {
  if constexpr (std::is_floating_point_v<Sample>) {
    return static_cast<Sample>(level);
  } else {
    constexpr Sample full = ~Sample{0};
    // In this order of tests NaN becomes 0.
    const double rounded = (level > 0 ? std::min(level, 1.0) : 0.0) * full + 0.5;
    return static_cast<Sample>(rounded);
  }
}

int source_channel(const Format& from, int channel, bool is_alpha) {
  if (is_alpha) return from.channel_count() - 1;
  if (from.channel_count() < 3) return 0;
  const bool blue_first = from.channels == Channels::bgr || from.channels == Channels::bgra;
  return blue_first ? 2 - channel : channel;
}

template <class Sample>
void convert_row(const ConstView& from, const View& to, int y, int frame) {
  const Format& format = from.layout.format;
  const std::ptrdiff_t width = from.layout.width;
  const std::ptrdiff_t channels = to.layout.format.channel_count();
  for (int channel = 0; channel < channels; ++channel) {
    const bool is_alpha = to.layout.format.has_alpha() && channel == channels - 1;
    const auto [plane, offset, step] = place_of(format, source_channel(format, channel, is_alpha));
    const std::byte* row = from.planes[plane].row(y, frame);
    const ChannelPlace place = place_of(to.layout.format, channel);
    auto* out = reinterpret_cast<Sample*>(to.planes[place.plane].row(y, frame)) + place.offset;
    if (is_alpha && !format.has_alpha()) {
      for (std::ptrdiff_t x = 0; x < width; ++x) out[x * place.step] = sample_for<Sample>(1);
    } else if (format.type == to.layout.format.type) {
      const auto* in = reinterpret_cast<const Sample*>(row) + offset;
      for (std::ptrdiff_t x = 0; x < width; ++x) out[x * place.step] = in[x * step];
    } else {
      for (std::ptrdiff_t x = 0; x < width; ++x) {
        out[x * place.step] = sample_for<Sample>(level_at(row, x * step + offset, format.type));
      }
    }
  }
}

}  // namespace

Storage picture_storage(const Layout& layout, const PictureLimits& limits) {
  check_is_picture(layout, limits);
  const Format& given = layout.format;
  const int colours = given.channel_count() >= 3 || !limits.gray ? 3 : 1;
  const bool keeps_alpha = given.has_alpha() && limits.alpha;
  const Format held{.channels = channels_by_count.at(colours - (keeps_alpha ? 0 : 1)),
                    .type = std::clamp(given.type, limits.shallowest, limits.deepest)};
  Storage storage{.medium = {.format = held, .holds_profile = limits.room.icc > 0},
                  .room = limits.room};
  if (held.type < given.type) {
    storage.notes.push_back(fmt::format(
        "{} cannot hold {} samples, so they are {}rounded to {} bits; a .tif file keeps them",
        limits.name, name_of(given.type), is_float(given.type) ? "clamped to 0..1 and " : "",
        8 * sample_bytes(held.type)));
  }
  if (given.has_alpha() && !keeps_alpha) {
    storage.notes.push_back(fmt::format(
        "{} cannot hold the last channel, so it is dropped; a .png file keeps it", limits.name));
  }
  return storage;
}

Image convert_picture(const ConstView& image, const Format& format) {
  ensure(format.type != SampleType::f16 || (image.layout.format.type == SampleType::f16 &&
                                            image.layout.format.has_alpha() >= format.has_alpha()),
         "samples were to be converted to halves");
  Layout layout = image.layout;
  layout.format = format;
  Image converted(layout);
  const auto convert = format.type == SampleType::u8    ? convert_row<std::uint8_t>
                       : format.type == SampleType::f32 ? convert_row<float>
                                                        : convert_row<std::uint16_t>;
  for (int frame = 0; frame < layout.frames; ++frame) {
    for (int y = 0; y < layout.height; ++y) convert(image, converted, y, frame);
  }
  return converted;
}

Layout picture_layout(int width, int height, int channels, SampleType type) {
  Layout layout{width, height, {channels_by_count.at(channels - 1), type}};
  if (layout.format.has_alpha()) layout.tags.alpha = Alpha::straight;
  return layout;
}

}  // namespace gaso::pictures
