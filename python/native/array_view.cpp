#include "array_view.hpp"

#include <fmt/ranges.h>

#include <algorithm>
#include <array>
#include <cstdlib>
#include <limits>

#include "base/error.hpp"
#include "image/layout.hpp"

namespace gaso::python {
namespace {

constexpr std::array<std::string_view, 6> known_axes{"hw", "hwc", "nhwc", "chw", "nchw", "nhw"};
constexpr std::int64_t largest_int = std::numeric_limits<int>::max();

struct Axis {
  int length = 1;
  std::int64_t stride = 0;  // In bytes.

  bool steps_by(std::int64_t bytes) const { return length == 1 || stride == bytes; }
  bool steps_past(std::int64_t bytes) const { return length == 1 || std::abs(stride) >= bytes; }
};

std::string shape_text(const Array& array) {
  return fmt::format("({}{})", fmt::join(array.shape, ", "), array.shape.size() == 1 ? "," : "");
}

std::string_view axes_of(const Array& array, std::string_view given, bool yuv) {
  if (given.empty()) {
    const std::size_t rank = array.shape.size();
    if (rank >= 2 && rank <= 4) return yuv && rank == 3 ? "nhw" : known_axes[rank - 2];
    fail<UsageError>("expected an array of shape (H, W), (H, W, C) or (N, H, W, C), but got {}",
                     shape_text(array));
  }
  const auto* known = std::ranges::find(known_axes, given);
  if (known == known_axes.end()) {
    fail<UsageError>("unknown layout '{}'; expected one of {}", given, fmt::join(known_axes, ", "));
  }
  if (given.size() != array.shape.size()) {
    fail<UsageError>("expected {} dimensions for the layout '{}', but the shape is {}",
                     given.size(), given, shape_text(array));
  }
  return *known;
}

Axis axis_of(const Array& array, std::string_view axes, char letter) {
  const std::size_t index = axes.find(letter);
  if (index == std::string_view::npos) return {};
  const std::int64_t length = array.shape[index];
  if (length < 1 || length > largest_int) {
    fail<UsageError>("expected each dimension to be from 1 to {}, but the shape is {}", largest_int,
                     shape_text(array));
  }
  // Unsigned, since some libraries divide a negative stride by the sample size as if it were.
  const auto stride = static_cast<std::uint64_t>(array.strides[index]) * sample_bytes(array.type);
  return {static_cast<int>(length), length == 1 ? 0 : static_cast<std::int64_t>(stride)};
}

Channels channels_of(const Array& array, std::string_view axes, int count,
                     const std::optional<Format>& format) {
  if (format && format->channel_count() != count) {
    fail<UsageError>("expected {} channels for {}, but the shape {} has {} as '{}'",
                     format->channel_count(), format->name(), shape_text(array), count, axes);
  }
  if (count > 4) {
    fail<UsageError>(
        "expected 1 to 4 channels, but the shape {} has {} as '{}'; name the order of its axes, "
        "as in layout='{}'",
        shape_text(array), count, axes,
        axes == "hwc" ? "chw' or 'nhw"
                      : (axes == "nhwc" ? "nchw" : (axes == "chw" ? "hwc" : "nhwc")));
  }
  constexpr std::array usual{Channels::gray, Channels::graya, Channels::rgb, Channels::rgba};
  return format ? format->channels : usual.at(count - 1);
}

bool rows_fit(Axis frames, Axis rows, std::int64_t row_bytes) {
  return rows.steps_past(row_bytes) && std::abs(rows.stride) <= largest_int &&
         frames.steps_past(row_bytes);
}

ArrayView view_of_channels(const Array& array, std::string_view axes,
                           const std::optional<Format>& given) {
  const Axis frames = axis_of(array, axes, 'n');
  const Axis rows = axis_of(array, axes, 'h');
  const Axis columns = axis_of(array, axes, 'w');
  const Axis channels = axis_of(array, axes, 'c');
  const std::int64_t unit = sample_bytes(array.type);
  const bool interleaved = channels.steps_by(unit) && columns.steps_by(unit * channels.length);
  const Format format{channels_of(array, axes, channels.length, given), array.type,
                      interleaved ? Packing::interleaved : Packing::planar};
  ArrayView result{{{columns.length, rows.length, format, frames.length}, {}, array.device}, axes};
  const std::int64_t row_bytes = plane_row_bytes(result.view.layout, 0);
  result.direct = (interleaved || columns.steps_by(unit)) && rows_fit(frames, rows, row_bytes);
  for (int plane = 0; plane < format.plane_count(); ++plane) {
    result.view.planes[plane] = {static_cast<std::byte*>(array.data) + plane * channels.stride,
                                 rows.length == 1 ? row_bytes : rows.stride, frames.stride};
  }
  return result;
}

ArrayView view_of_yuv(const Array& array, std::string_view axes, const Format& format) {
  const Axis frames = axis_of(array, axes, 'n');
  const Axis rows = axis_of(array, axes, 'h');
  const Axis columns = axis_of(array, axes, 'w');
  const bool both_halved = format.channels == Channels::yuv420;
  const int half_rows = both_halved ? 3 : (format.channels == Channels::yuv422 ? 4 : 6);
  const auto height = static_cast<int>(2 * std::int64_t{rows.length} / half_rows);
  if (axes.find('c') != std::string_view::npos ||
      std::int64_t{height} * half_rows != 2 * std::int64_t{rows.length} ||
      (format.channels != Channels::yuv444 && columns.length % 2 != 0)) {
    fail<UsageError>(
        "expected the shape ({0} * H, W) or (N, {0} * H, W) for {1}, with each subsampled side "
        "even, but got {2}",
        half_rows / 2.0, format.name(), shape_text(array));
  }
  const Layout layout{columns.length, height, format, frames.length};
  ArrayView result{packed_view(array.data, layout, array.device), axes};
  const std::int64_t row_bytes = plane_row_bytes(layout, 0);
  // Decoders pad their rows, which needs no copy where all planes have rows of one length.
  const bool rows_alike = plane_row_bytes(layout, 1) == row_bytes;
  result.direct = columns.steps_by(sample_bytes(array.type)) && rows_fit(frames, rows, row_bytes) &&
                  (rows_alike || rows.steps_by(row_bytes));
  for (int index = 0; index < format.plane_count(); ++index) {
    auto& plane = result.view.planes[index];
    plane.frame_stride = frames.stride;
    if (!rows_alike) continue;
    plane.data = static_cast<std::byte*>(array.data) + rows.stride * height * index;
    plane.row_stride = rows.stride;
  }
  return result;
}

}  // namespace

ArrayView view_of(const Array& array, std::string_view axes, const std::optional<Format>& format) {
  if (format && format->type != array.type) {
    fail<UsageError>("expected {} samples for {}, but the array holds {}", name_of(format->type),
                     format->name(), name_of(array.type));
  }
  const bool yuv = format && format->is_yuv();
  axes = axes_of(array, axes, yuv);
  ArrayView result =
      yuv ? view_of_yuv(array, axes, *format) : view_of_channels(array, axes, format);
  check_layout(result.view.layout, "the array");
  if (reinterpret_cast<std::uintptr_t>(array.data) % sample_bytes(array.type) != 0) {
    result.direct = false;
  }
  return result;
}

}  // namespace gaso::python
