// Operations that no stage's body can say, mostly since every result depends on the whole
// image. Each works on one frame at a time, and gives the same bits on every device.
#pragma once

#include <cstdint>
#include <optional>
#include <span>
#include <variant>
#include <vector>

#include "image/layout.hpp"
#include "network/network.hpp"

namespace gaso::tasks {

// Counts the values below `bins`, in each channel of each tile. It reads u8, or planes of u16 that
// hold nothing above `bins`; the tiles divide them exactly. The histograms of a row of tiles lie
// side by side in a row of u64, and one channel's rows follow another's.
struct Count {
  int bins = 256;
  Size tiles{1, 1};
};

// Turns each of those histograms into a table. `bins` is a power of two from 256 to 65536.
struct Curve {
  enum class Rule : std::uint8_t {
    equalize,  // The running count, from 0 at the first bin in use to `top`.
    clip,      // The running count, after spreading all that is above `limit` over the bins.
    otsu,      // One entry: the last bin of the darker class.
    stepped,   // Pillow's equalisation: the count below each bin, in whole steps.
  };

  Rule rule = Rule::equalize;
  int bins = 256;
  std::int64_t total = 0;  // Of each histogram.
  int top = 255;
  std::int64_t limit = 0;
};

// The minimum, maximum, mean and standard deviation, as a row of f64 for each channel.
//
// Sums are of distances from the channel's first sample, in doubles and in a fixed order. The image
// is cut into pieces. In each, columns are summed downwards and then in pairs, pairs of pairs and
// so on. Piece i, in reading order, is added to total i % `totals`, and those are summed in pairs.
struct Stats {
  static constexpr int piece_height = 32;
  static constexpr int totals = 512;
  static constexpr int piece_width(SampleType type) {
    return type == SampleType::u8 ? 512 : type == SampleType::u16 ? 256 : 128;
  }
};

// The sum of all samples above and to the left, the pixel's own included, as u64 or f64.
//
// Floats are summed in square tiles, first down and then across. To that is added the sum of the
// tiles to the left, and then the result for the row above the tile.
struct Integral {
  static constexpr int tile_side = 32;
};

// Gives 255 where a path of candidates, stepping to any of eight neighbours, reaches a seed, and 0
// elsewhere. It reads and writes gray u8.
struct Hysteresis {
  static constexpr int candidate = 1;
  static constexpr int seed = 3;
};

// Each pixel of the source is two 32-bit words: a place in reading order, and a value. Each word of
// the result starts as 0 and is combined with the values for its place; no rule minds their order.
// Places beyond the last are ignored. Words are pairs of u16 channels, the lower half first.
struct Scatter {
  enum class Rule : std::uint8_t { add, max, bit_or, bit_xor };  // All unsigned.

  Rule rule = Rule::add;
  Size places;
};

// The median of each square that lies inside an interleaved image of u8, channel by channel.
struct Median {
  static constexpr int largest_size = 255;

  int size = 1;
};

class HostNetwork;

// Each source is RGBA of f32, or of f16 if its tensor holds halves. For the result, see
// network::result_layout.
struct Network {
  explicit Network(network::Network given);

  std::shared_ptr<const network::Network> steps;
  std::shared_ptr<const HostNetwork> on_host;
};

using Operation = std::variant<Count, Curve, Stats, Integral, Hysteresis, Scatter, Median, Network>;

// One plane of a source. The parts of a task do not depend on each other.
struct Part {
  Size size;
  SampleType type = SampleType::u8;
  int channels = 1;       // Interleaved.
  int first_channel = 0;  // Among those of all the parts.
  int result_plane = 0;
};

struct Task {
  // The channels of several sources are taken as those of one image.
  Task(const Operation& what, std::span<const Layout> sources);

  // Whether the result is as large as the source.
  bool keeps_size() const {
    return std::holds_alternative<Integral>(operation) ||
           std::holds_alternative<Hysteresis>(operation);
  }

  // If a pixel depends only on a square of the source that starts at its own place, the side of
  // that.
  std::optional<int> window() const {
    const auto* median = std::get_if<Median>(&operation);
    return median != nullptr ? std::optional(median->size) : std::nullopt;
  }

  // Null unless it is one.
  const network::Network* network() const {
    const auto* own = std::get_if<Network>(&operation);
    return own != nullptr ? own->steps.get() : nullptr;
  }

  Operation operation;
  std::vector<Part> parts;
  Layout result;
};

// A GPU's blocks cannot wait for each other, so it takes several launches over each part.
enum class Step : std::uint8_t {
  clear,
  count,
  curve,
  sum_pieces,
  combine,
  tile_edges,
  scan_across,
  scan_down,
  fill_tiles,
  flood,
  join,
  paint,
  scatter,
  slide,
  layers,  // All of a network, for all the parts.
};

struct Launch {
  int part = 0;
  Step step = Step::clear;
};

std::vector<Launch> gpu_passes(const Task& task);
std::string_view name_of(Step step);

}  // namespace gaso::tasks
