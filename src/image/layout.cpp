#include "image/layout.hpp"

#include <cstdlib>
#include <limits>

#include <algorithm>
#include <cmath>
#include "base/arithmetic.hpp"
#include "base/limits.hpp"

namespace gaso {
namespace {

void check_format(const Format& format, std::string_view role) {
  const bool packing_fits =
      format.packing != (format.is_yuv() ? Packing::interleaved : Packing::semiplanar) &&
      (format.packing != Packing::semiplanar || !is_float(format.type));
  const bool depth_fits = format.depth == 0 || (format.is_yuv() && format.type == SampleType::u16 &&
                                                format.depth > 8 && format.depth < 16);
  if (!packing_fits || !depth_fits) {
    fail<UsageError>("{} has a packing or depth that its channels and sample type do not allow",
                     role);
  }
}

std::int64_t aligned_plane_bytes(const Layout& layout, int plane, int alignment) {
  return round_up(plane_row_bytes(layout, plane), alignment) * plane_rows(layout, plane);
}

std::int64_t aligned_frame_bytes(const Layout& layout, int alignment) {
  std::int64_t bytes = 0;
  for (int plane = 0; plane < layout.format.plane_count(); ++plane) {
    bytes += aligned_plane_bytes(layout, plane, alignment);
  }
  return bytes;
}

// Quick enough for every call of a runner, since it does not read the environment.
void check_shape(const Layout& layout, std::string_view role) {
  if (layout.width < 1 || layout.height < 1 || layout.width > max_extent ||
      layout.height > max_extent) {
    fail<UsageError>("{} is {}x{}; its width and height must each be from 1 to {}", role,
                     layout.width, layout.height, max_extent);
  }
  if (layout.frames < 1) {
    fail<UsageError>("{} has {} frames; it needs at least 1", role, layout.frames);
  }
  check_format(layout.format, role);
}

}  // namespace

int sample_bytes(SampleType type) {
  return std::array{1, 2, 2, 4, 8, 8, 2}.at(static_cast<std::size_t>(type));
}

std::string_view name_of(SampleType type) {
  return std::array{"u8", "u16", "f16", "f32", "u64", "f64", "bf16"}.at(
      static_cast<std::size_t>(type));
}

int full_scale(SampleType type) {
  if (is_float(type)) return 1;
  return type == SampleType::u8 ? 255 : 65535;
}

ChannelPlace place_of(const Format& format, int channel) {
  if (format.packing == Packing::interleaved) return {0, channel, format.channel_count()};
  if (format.packing == Packing::semiplanar && channel > 0) return {1, channel - 1, 2};
  return {channel, 0, 1};
}

Size channel_size(const Layout& layout, int channel) {
  const Channels channels = layout.format.channels;
  const bool half_width = channel > 0 && channels >= Channels::yuv422;
  const bool half_height = channel > 0 && channels == Channels::yuv420;
  return {half_width ? ceil_div(layout.width, 2) : layout.width,
          half_height ? ceil_div(layout.height, 2) : layout.height};
}

// In every packing, plane p starts with channel p.
int plane_rows(const Layout& layout, int plane) { return channel_size(layout, plane).height; }

std::int64_t plane_row_bytes(const Layout& layout, int plane) {
  return std::int64_t{channel_size(layout, plane).width} * place_of(layout.format, plane).step *
         sample_bytes(layout.format.type);
}

std::string describe(const Layout& layout) {
  const std::string batch = layout.frames == 1 ? "" : fmt::format("{} x ", layout.frames);
  return fmt::format("{}{}x{} {}", batch, layout.width, layout.height, layout.format.name());
}

bool same_shape(const Layout& a, const Layout& b) {
  return a.width == b.width && a.height == b.height && a.frames == b.frames && a.format == b.format;
}

Size shown_size(const Layout& layout) {
  if (has_square_pixels(layout.tags)) return {layout.width, layout.height};
  const double width = std::round(layout.width * layout.tags.pixel_aspect.value());
  return {static_cast<int>(std::clamp<double>(width, 1, max_extent)), layout.height};
}

Layout with_guessed_tags(Layout layout) {
  if (!layout.format.is_yuv()) return layout;
  if (layout.tags.range == Range::unspecified) layout.tags.range = Range::limited;
  if (layout.tags.matrix == Matrix::unspecified) {
    const bool high_definition = layout.width >= 1280 || layout.height > 576;
    layout.tags.matrix = high_definition ? Matrix::bt709 : Matrix::bt601;
  }
  return layout;
}

void check_layout(const Layout& layout, std::string_view role) {
  check_shape(layout, role);
  check_limit(Limit::pixels, std::int64_t{layout.width} * layout.height, role);
}

void check_view(const ConstView& view, std::string_view role) {
  check_shape(view.layout, role);
  const int unit = sample_bytes(view.layout.format.type);
  for (int index = 0; index < view.layout.format.plane_count(); ++index) {
    const auto& plane = view.planes[index];
    if (plane.data == nullptr) fail<UsageError>("plane {} of {} has no data", index, role);
    if (reinterpret_cast<std::uintptr_t>(plane.data) % unit != 0 || plane.row_stride % unit != 0 ||
        plane.frame_stride % unit != 0) {
      fail<UsageError>("the address and strides of plane {} of {} must be multiples of {} bytes",
                       index, role, unit);
    }
    const std::int64_t row_bytes = plane_row_bytes(view.layout, index);
    constexpr std::int64_t most = std::numeric_limits<std::int32_t>::max();
    if (plane.row_stride < -most || plane.row_stride > most ||
        (plane_rows(view.layout, index) > 1 && std::abs(plane.row_stride) < row_bytes)) {
      fail<UsageError>("plane {} of {} has a row stride of {} bytes; it must be from {} to {}",
                       index, role, plane.row_stride, row_bytes, most);
    }
    if (view.layout.frames > 1 && std::abs(plane.frame_stride) < row_bytes) {
      fail<UsageError>("plane {} of {} has {} frames, but a frame stride of only {} bytes", index,
                       role, view.layout.frames, plane.frame_stride);
    }
  }
}

View aligned_view(void* data, const Layout& layout, Device device, int alignment) {
  check_layout(layout);
  View view{layout, {}, device};
  auto* next = static_cast<std::byte*>(data);
  for (int plane = 0; plane < layout.format.plane_count(); ++plane) {
    view.planes[plane] = {next, round_up(plane_row_bytes(layout, plane), alignment),
                          aligned_frame_bytes(layout, alignment)};
    if (next != nullptr) next += aligned_plane_bytes(layout, plane, alignment);
  }
  return view;
}

std::size_t aligned_size(const Layout& layout, int alignment) {
  check_layout(layout);
  return checked_multiply(aligned_frame_bytes(layout, alignment), layout.frames);
}

}  // namespace gaso
