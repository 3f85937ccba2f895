#include "filters/bisection.hpp"

#include "filters/window.hpp"

namespace gaso::filters {
namespace {

using graph::StageBuilder;
using ir::Op;
using ir::Type;
using ir::Value;
using ir::Values;

// Integers that are ordered as the samples are. Those of f32 are signed, and the others are not.
class Keys {
 public:
  explicit Keys(SampleType type) : type_(type) {}

  int bits() const { return 8 * sample_bytes(type_); }

  Value of(Value sample) const {
    if (!is_float(type_)) return sample;
    // Devices may differ in the sign of a NaN.
    const Value is_number = equal(sample, sample);
    if (type_ == SampleType::f32) {
      return select(is_number, mirrored(bitcast(Type::i32, sample)), INT32_MAX);
    }
    const Value half = sample.builder->apply(Op::float_to_half, sample);
    return select(is_number, half ^ select(half < 0x8000, number(half, 0x8000), 0xFFFF), 0xFFFF);
  }

  // The key that is above `count` others.
  Value counted(Value count) const {
    return type_ == SampleType::f32 ? count ^ INT32_MIN : count & ((1 << bits()) - 1);
  }

  Value sample_of(Value key) const {
    if (!is_float(type_)) return key;
    if (type_ == SampleType::f32) return bitcast(Type::f32, mirrored(key));
    const Value half = key ^ select(key < 0x8000, number(key, 0xFFFF), 0x8000);
    return key.builder->apply(Op::half_to_float, half);
  }

 private:
  static Value number(Value beside, int value) { return beside.builder->integer(value); }
  static Value mirrored(Value bits) { return select(bits < 0, bits ^ INT32_MAX, bits); }

  SampleType type_;
};

}  // namespace

graph::StageId median_by_bisection(graph::Graph& graph, const graph::Picture& input, int size,
                                   ir::Border border) {
  const Keys keys(input.layout.format.type);
  const int radius = size / 2;
  const int half = size * size / 2;
  const graph::Extent whole = graph.extent_of(input);

  const graph::StageId from = with_halo(graph, input.stage(), radius, border,
                                        [&](Value sample) { return keys.of(sample); });

  StageBuilder stage(graph, "median", whole);
  const Value x = stage.x();
  const Value y = stage.y();
  const Values zeros(graph[from].channels.size(), stage.integer(0));
  const auto count_below = [&](const Values& guesses) {
    return stage.repeat(size, false, zeros, [&](Value row, Values counts) {
      const Values more = sum_of_taps(stage, size, [&](Value k) {
        Values pixel = stage.pixel(from, x + k, y + row, ir::Border::inside);
        for (std::size_t c = 0; c < pixel.size(); ++c) pixel[c] = to_int(pixel[c] < guesses[c]);
        return Tap{pixel, nullptr};
      });
      for (std::size_t c = 0; c < counts.size(); ++c) counts[c] = counts[c] + more[c];
      return counts;
    });
  };
  // The median is the greatest key that has no more than half of the window below it.
  Values pixel = stage.repeat(keys.bits(), false, zeros, [&](Value step, Values found) {
    const Value bit = stage.integer(1) << (keys.bits() - 1 - step);
    Values guesses;
    for (const Value so_far : found) guesses.push_back(keys.counted(so_far | bit));
    const Values below = count_below(guesses);
    for (std::size_t c = 0; c < found.size(); ++c) {
      found[c] = select(below[c] <= half, found[c] | bit, found[c]);
    }
    return found;
  });
  for (Value& sample : pixel) sample = keys.sample_of(keys.counted(sample));
  return stage.finish(pixel);
}

}  // namespace gaso::filters
