// Adds steps to a network, and turns each of its limits into an error for the user.
#pragma once

#include <optional>

#include "network/network.hpp"
#include "onnx/array.hpp"

namespace gaso::onnx {

// The most pixels along one axis that a pixel may become.
inline constexpr int longest_period = 16;

// Across and down.
using Pair = std::array<int, 2>;

// Throws unless `value` lies from `low` to `high`. `what` is a noun, such as "a stride".
int within(std::int64_t value, std::int64_t low, std::int64_t high, std::string_view what);
// Throws unless a picture may be that large.
Size checked_size(std::int64_t width, std::int64_t height);

// One channel of one tensor.
struct Plane {
  network::TensorId tensor = 0;
  int channel = 0;
};

// Channels of one size. Joining, splitting and reordering them needs no step.
struct Planes {
  // What a Pad made them from, which a convolution can read in their place.
  struct Unpadded {
    std::vector<Plane> list;
    Pair before{};
    ir::Border border = ir::Border::zero;
  };

  int channels() const { return static_cast<int>(list.size()); }

  Size size;
  std::vector<Plane> list;
  std::optional<Unpadded> unpadded;
};

struct Convolution {
  Size size;  // Of the result.
  std::array<network::Taps, 2> taps;
  Pair stride{1, 1};
  ir::Border border = ir::Border::zero;
  std::vector<float> bias;  // It has a number for each channel of the result.
  // Writes the taps between two channels, row by row, over zeros.
  std::function<void(int result, int input, std::span<float> taps)> write_weights;
};

class Steps {
 public:
  explicit Steps(bool is_fast) { network_.is_fast = is_fast; }

  bool is_fast() const { return network_.is_fast; }
  Budget& budget() { return budget_; }
  // For the steps that follow.
  void set_name(std::string name) { name_ = std::move(name); }

  Planes add_source(Size size, int channels);
  // Joins the planes into one tensor, unless they are one already.
  network::TensorId tensor_of(Planes& planes);

  Planes compute(network::Formula formula, Size size, int channels);
  Planes convolve(Planes input, Convolution convolution);

  // The channel of the input, and the offset, for a channel of the result at a phase of the period.
  using Pick = std::function<std::pair<int, Pair>(Pair phase, int channel)>;
  // `move` has all but its picks.
  Planes move(const Planes& input, Size size, int channels, network::Move move, const Pick& pick);
  // Every channel alike.
  Planes shift(const Planes& input, Size size, Pair offset, network::Move how = {});

  // Without the steps that the result does not need.
  network::Network finish(Planes result) &&;

 private:
  Planes add(Size size, int channels, std::variant<network::Layer, network::Move> work);
  Planes planes_of(network::TensorId tensor) const;

  network::Network network_;
  Budget budget_;
  std::string name_;
};

}  // namespace gaso::onnx
