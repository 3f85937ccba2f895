#include "palette.hpp"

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

struct Counted {
  Colour colour{};
  double count = 0;
};

// Some colours, and the axis along which they lie furthest from their mean.
struct Box {
  explicit Box(std::span<Counted> held) : colours(held) {
    for (int c = 0; c < 3; ++c) {
      double count = 0, sum = 0, squares = 0;
      for (const Counted& each : colours) {
        count += each.count;
        sum += each.count * each.colour[c];
        squares += each.count * each.colour[c] * each.colour[c];
      }
      mean[c] = sum / count;
      if (squares - sum * mean[c] <= spread || colours.size() == 1) continue;
      spread = squares - sum * mean[c];
      axis = c;
    }
  }

  std::span<Counted> colours;
  std::array<double, 3> mean{};
  double spread = 0;
  int axis = 0;
};

std::uint32_t packed(const Colour& colour) { return colour[0] << 16 | colour[1] << 8 | colour[2]; }

std::vector<Colour> cut_into(std::size_t count, std::vector<Counted> colours) {
  if (colours.empty()) return {};
  std::vector boxes{Box(colours)};
  while (boxes.size() < count) {
    Box& widest = *std::ranges::max_element(boxes, {}, &Box::spread);
    if (widest.spread == 0) break;
    const auto upper = std::ranges::partition(widest.colours, [&](const Counted& each) {
      return each.colour[widest.axis] <= widest.mean[widest.axis];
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

std::uint8_t nearest_in(const std::vector<Colour>& palette, const Colour& colour) {
  const auto distance = [&](const Colour& entry) {
    int sum = 0;
    for (int c = 0; c < 3; ++c) sum += (entry[c] - colour[c]) * (entry[c] - colour[c]);
    return sum;
  };
  return std::ranges::min_element(palette, {}, distance) - palette.begin();
}

// Empty where it is transparent.
std::optional<Colour> colour_at(const AVFrame& frame, int x, int y) {
  const std::ptrdiff_t channels = frame.format == AV_PIX_FMT_RGBA ? 4 : 3;
  const std::uint8_t* pixel = frame.data[0] + std::ptrdiff_t{y} * frame.linesize[0] + x * channels;
  if (channels == 4 && pixel[3] < 128) return std::nullopt;
  return Colour{pixel[0], pixel[1], pixel[2]};
}

std::vector<Colour> palette_for(const AVFrame& frame) {
  std::unordered_map<std::uint32_t, Counted> counts;
  bool transparent = false;
  for (int y = 0; y < frame.height; ++y) {
    for (int x = 0; x < frame.width; ++x) {
      const std::optional<Colour> colour = colour_at(frame, x, y);
      transparent |= !colour;
      if (colour) ++counts.try_emplace(packed(*colour), Counted{*colour}).first->second.count;
    }
  }
  std::vector<Counted> colours;
  colours.reserve(counts.size());
  for (const auto& [key, counted] : counts) colours.push_back(counted);
  return cut_into(transparent ? AVPALETTE_COUNT - 1 : AVPALETTE_COUNT, std::move(colours));
}

}  // namespace

void choose_palette(const AVFrame& from, AVFrame& to) {
  if (from.format != AV_PIX_FMT_RGB24 && from.format != AV_PIX_FMT_RGBA) {
    fail<UsageError>("a palette is made from rgb8 or rgba8; convert the frames first");
  }
  const std::vector<Colour> palette = palette_for(from);
  std::array<std::uint32_t, AVPALETTE_COUNT> entries{};
  for (std::size_t i = 0; i < palette.size(); ++i) entries[i] = 0xFF000000 | packed(palette[i]);
  std::memcpy(to.data[1], entries.data(), sizeof entries);

  // Sierra's lightest dither: half of the error goes right, and a quarter to each of two below.
  std::unordered_map<std::uint32_t, std::uint8_t> chosen;
  std::vector<Colour> owed(from.width + 2);
  for (int y = 0; y < from.height; ++y) {
    std::uint8_t* row = to.data[0] + std::ptrdiff_t{y} * to.linesize[0];
    for (int x = 0; x < from.width; ++x) {
      const Colour quarters = std::exchange(owed[x + 1], {});
      std::optional<Colour> colour = colour_at(from, x, y);
      row[x] = AVPALETTE_COUNT - 1;
      if (!colour) continue;
      for (int c = 0; c < 3; ++c) (*colour)[c] = std::clamp((*colour)[c] + quarters[c] / 4, 0, 255);
      const auto [known, is_new] = chosen.try_emplace(packed(*colour));
      if (is_new) known->second = nearest_in(palette, *colour);
      row[x] = known->second;
      for (int c = 0; c < 3; ++c) {
        const int error = (*colour)[c] - palette[row[x]][c];
        owed[x][c] += error;
        owed[x + 1][c] += error;
        owed[x + 2][c] += 2 * error;
      }
    }
    owed.front() = owed.back() = {};
  }
}

}  // namespace gaso::ffmpeg
