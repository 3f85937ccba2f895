#include "palette.hpp"

extern "C" {
#include <libavutil/imgutils.h>
}

#include <algorithm>
#include <array>
#include <cmath>
#include <cstring>
#include <optional>
#include <unordered_map>
#include <utility>

#include "base/error.hpp"

namespace gaso::ffmpeg {
namespace {

using Colour = std::array<int, 3>;

// Some colours, and the axis along which they lie furthest from their mean.
struct Box {
  explicit Box(std::span<Colour> held) : colours(held) {
    std::array<std::int64_t, 3> sums{}, squares{};
    for (const Colour& colour : colours) {
      for (int c = 0; c < 3; ++c) {
        sums[c] += colour[c];
        squares[c] += std::int64_t{colour[c]} * colour[c];
      }
    }
    for (int c = 0; c < 3; ++c) {
      mean[c] = static_cast<double>(sums[c]) / static_cast<double>(colours.size());
      const double along = static_cast<double>(squares[c]) - static_cast<double>(sums[c]) * mean[c];
      if (along <= spread) continue;
      spread = along;
      axis = c;
    }
  }

  std::span<Colour> colours;
  std::array<double, 3> mean{};
  double spread = 0;
  int axis = 0;
};

std::uint32_t packed(const Colour& colour) {
  return 0xFF000000 | colour[0] << 16 | colour[1] << 8 | colour[2];
}

std::vector<Colour> cut_into(std::size_t count, std::vector<Colour> colours) {
  std::vector boxes{Box(colours)};
  while (boxes.size() < count) {
    Box& widest = *std::ranges::max_element(boxes, {}, &Box::spread);
    if (widest.spread == 0) break;
    const auto upper = std::ranges::partition(widest.colours, [&](const Colour& colour) {
      return colour[widest.axis] <= widest.mean[widest.axis];
    });
    if (upper.empty()) break;
    widest = Box(widest.colours.first(widest.colours.size() - upper.size()));
    boxes.emplace_back(std::span(upper.begin(), upper.end()));
  }
  std::vector<Colour> palette(boxes.size());
  for (std::size_t i = 0; i < boxes.size(); ++i) {
    for (int c = 0; c < 3; ++c) palette[i][c] = static_cast<int>(std::lround(boxes[i].mean[c]));
  }
  return palette;
}

Colour unpacked(std::uint32_t colour) {
  return {int(colour >> 16 & 255), int(colour >> 8 & 255), int(colour & 255)};
}

int distance_between(const Colour& a, const Colour& b) {
  int sum = 0;
  for (int c = 0; c < 3; ++c) sum += (a[c] - b[c]) * (a[c] - b[c]);
  return sum;
}

// Finds the nearest entry once for each small cube of colours.
class Nearest {
 public:
  explicit Nearest(const std::vector<Colour>& palette) {
    for (std::size_t i = 0; i < AVPALETTE_COUNT; ++i) {
      for (int c = 0; c < 3; ++c) channels_[c][i] = palette[std::min(i, palette.size() - 1)][c];
    }
  }

  std::uint8_t operator()(const Colour& colour) {
    std::uint8_t& known = known_[colour[0] >> 2 << 12 | colour[1] >> 2 << 6 | colour[2] >> 2];
    if (known == unknown) known = search(colour);
    return known;
  }

 private:
  static constexpr std::uint8_t unknown = 255;  // A dithered palette has no such entry.

  // The index rides in the low bits, so that the loop is a plain minimum and is vectorised.
  std::uint8_t search(const Colour& colour) const {
    int best = INT_MAX;
    for (int i = 0; i < AVPALETTE_COUNT; ++i) {
      const int distance =
          distance_between(colour, {channels_[0][i], channels_[1][i], channels_[2][i]});
      best = std::min(best, distance << 8 | i);
    }
    return best & 255;
  }

  std::array<std::array<std::int16_t, AVPALETTE_COUNT>, 3> channels_{};
  std::vector<std::uint8_t> known_ = std::vector<std::uint8_t>(1 << 18, unknown);
};

}  // namespace

Canvas::Canvas(int width, int height)
    : width_(width),
      wanted_(std::size_t(width) * height),
      painted_(wanted_.size()),
      shown_(wanted_.size()) {}

void Canvas::read(const AVFrame& frame) {
  if (frame.format != AV_PIX_FMT_RGB24 && frame.format != AV_PIX_FMT_RGBA) {
    fail<UsageError>("a palette is made from rgb8 or rgba8; convert the frames first");
  }
  const int channels = frame.format == AV_PIX_FMT_RGBA ? 4 : 3;
  was_wiped_ = false;
  for (std::size_t at = 0, y = 0; at < wanted_.size(); ++y) {
    const std::uint8_t* pixel = frame.data[0] + std::ptrdiff_t(y) * frame.linesize[0];
    for (int x = 0; x < width_; ++x, ++at, pixel += channels) {
      const bool is_clear = channels == 4 && pixel[3] < 128;
      wanted_[at] = is_clear ? 0 : packed({pixel[0], pixel[1], pixel[2]});
      if (is_clear && shown_[at] != 0) was_wiped_ = true;
    }
  }
}

Painting Canvas::paint(const AVFrame& frame) {
  read(frame);
  if (was_wiped_) {
    std::ranges::fill(painted_, 0);
    std::ranges::fill(shown_, 0);
  }
  for (const bool paints_all : {false, true}) {
    if (std::optional<Painting> exact = paint_exactly(paints_all)) return std::move(*exact);
  }
  return paint_dithered();
}

// Painting every pixel needs no clear index, and so has room for one more colour.
std::optional<Painting> Canvas::paint_exactly(bool paints_all) {
  Painting painting;
  std::unordered_map<std::uint32_t, std::uint8_t> places;
  const auto is_left = [&](std::size_t at) { return !paints_all && wanted_[at] == painted_[at]; };
  std::uint32_t latest = 0;
  for (std::size_t at = 0; at < wanted_.size(); ++at) {
    if (is_left(at)) continue;
    if (wanted_[at] == 0) return std::nullopt;
    if (std::exchange(latest, wanted_[at]) == wanted_[at]) continue;
    if (places.try_emplace(latest, places.size()).second) painting.palette.push_back(latest);
    if (painting.clear() > AVPALETTE_COUNT - (paints_all ? 0 : 1)) return std::nullopt;
  }
  painting.indices.resize(wanted_.size(), painting.clear());
  for (std::size_t at = 0; at < wanted_.size(); ++at) {
    if (is_left(at)) continue;
    painting.indices[at] = places.at(wanted_[at]);
    painted_[at] = shown_[at] = wanted_[at];
  }
  return painting;
}

Painting Canvas::paint_dithered() {
  // These are squared distances. A change under the first is less than dithering would add, as is
  // what it costs to keep a pixel that is within the second of being as good as new paint.
  constexpr int least_change = 3 * 3 * 3;
  constexpr int least_gain = 3 * 3 * 3;
  constexpr std::size_t most_samples = 1 << 14;
  const auto has_changed = [&](std::size_t at) {
    return wanted_[at] != painted_[at] &&
           (painted_[at] == 0 ||
            distance_between(unpacked(wanted_[at]), unpacked(painted_[at])) > least_change);
  };
  Painting painting;
  painting.indices.resize(wanted_.size());
  std::size_t changes = 0;
  for (std::size_t at = 0; at < wanted_.size(); ++at)
    changes += painting.indices[at] = has_changed(at) ? 1 : 0;
  if (changes == 0) return painting;

  std::vector<Colour> samples;
  const std::size_t step = changes / most_samples | 1;
  for (std::size_t at = 0, skipped = 0; at < wanted_.size(); ++at) {
    if (painting.indices[at] == 0 || ++skipped < step) continue;
    samples.push_back(unpacked(wanted_[at]));
    skipped = 0;
  }
  const std::vector<Colour> palette = cut_into(AVPALETTE_COUNT - 1, std::move(samples));
  for (const Colour& colour : palette) painting.palette.push_back(packed(colour));

  // Sierra's lightest dither: half of the error goes right, and a quarter to each of two below.
  Nearest nearest(palette);
  std::vector<Colour> owed(width_ + 2);
  for (std::size_t at = 0; at < wanted_.size(); owed.front() = owed.back() = {}) {
    for (int x = 0; x < width_; ++x, ++at) {
      const Colour quarters = std::exchange(owed[x + 1], {});
      if (std::exchange(painting.indices[at], painting.clear()) == 0) continue;
      Colour colour = unpacked(wanted_[at]);
      for (int c = 0; c < 3; ++c) colour[c] = std::clamp(colour[c] + quarters[c] / 4, 0, 255);
      const std::uint8_t index = nearest(colour);
      if (shown_[at] == 0 || distance_between(colour, unpacked(shown_[at])) >
                                 distance_between(colour, palette[index]) + least_gain) {
        painting.indices[at] = index;
        shown_[at] = painting.palette[index];
      }
      painted_[at] = wanted_[at];
      const Colour shown = unpacked(shown_[at]);
      for (int c = 0; c < 3; ++c) {
        const int error = colour[c] - shown[c];
        owed[x][c] += error;
        owed[x + 1][c] += error;
        owed[x + 2][c] += 2 * error;
      }
    }
  }
  return painting;
}

void choose_palette(const AVFrame& from, AVFrame& to) {
  Painting painting = Canvas(from.width, from.height).paint(from);
  painting.palette.resize(AVPALETTE_COUNT);
  std::memcpy(to.data[1], painting.palette.data(), AVPALETTE_SIZE);
  av_image_copy_plane(to.data[0], to.linesize[0], painting.indices.data(), from.width, from.width,
                      from.height);
}

}  // namespace gaso::ffmpeg
