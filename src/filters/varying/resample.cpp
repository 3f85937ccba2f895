#include "filters/varying/resample.hpp"

#include <algorithm>
#include <cmath>
#include <numbers>

#include "base/arithmetic.hpp"
#include "filters/blend.hpp"
#include "filters/pictures.hpp"
#include "ir/math.hpp"

namespace gaso::filters::varying {
namespace {

using graph::Number;
using graph::Picture;
using graph::StageBuilder;
using ir::Type;
using ir::Value;
using ir::Values;

// As in resampling.cpp, an input is 2·outputs long and an output 2·inputs, so that the distance
// between two centres is a whole number.
enum Term : std::uint8_t {
  inputs,
  outputs,
  taps,
  reach,  // Weights are 0 from this distance on.
  unit,   // For `area`, the heaviest weight; otherwise 1 over the length of a lobe.
  scale,  // Output p starts at about input `p * scale + start`.
  start,
  term_count,
};

void compute_terms(int from, int to, Method method, bool antialias, std::span<double> terms) {
  const int lobe = 2 * (antialias ? std::max(from, to) : to);
  const int lobes = method == Method::bilinear ? 1 : method == Method::bicubic ? 2 : 3;
  const bool picks = method == Method::nearest || from == to;
  const int distance = picks ? to : method == Method::area ? from + to : lobes * lobe;
  // Rounded up, so that a tap at the end of the last lobe has no weight at all.
  float per_lobe = 1.0F / static_cast<float>(lobe);
  if (double{per_lobe} * lobe < 1) per_lobe = std::nextafter(per_lobe, 1.0F);
  terms[inputs] = from;
  terms[outputs] = to;
  terms[taps] = std::min(from, ceil_div(distance, to));
  terms[reach] = distance;
  terms[unit] = method == Method::area ? 2.0 * std::min(from, to) : per_lobe;
  terms[scale] = static_cast<double>(from) / to;
  terms[start] = (from + to - distance) / (2.0 * to);
}

// One axis, within the stage that resamples it.
class Axis {
 public:
  Axis(ir::Builder& builder, const std::vector<Number>& terms, const Number& origin, Value position)
      : builder_(builder), terms_(terms) {
    constexpr double longest = graph::max_varying_extent;
    const Value offset = value_of(builder, origin, Type::i32, {-longest, longest});
    const Value output = clamp(position + offset, 0, whole(outputs) - 1);
    centre_ = (output * 2 + 1) * whole(inputs);
    // Floats come within one input of the first that is in reach, and whole numbers settle it.
    const Value guess = to_int(clamp(fma(to_float(output), real(scale), real(start)), 0, longest));
    const Value slack = distance_to(guess) + whole(reach);
    const Value next = guess + to_int(slack <= 0);
    const Value begin = next - to_int(slack > whole(outputs) * 2);
    first_ = clamp(begin, 0, whole(inputs) - whole(taps));
  }

  Value first() const { return first_; }

  // The weighted mean of `read(input)`.
  Values mean(Method method, std::size_t channels, const std::function<Values(Value)>& read) const {
    const Value step = to_float(whole(outputs) * 2);
    const Value nearest = to_float(distance_to(first_));
    const ir::OpenLoop loop = builder_.begin_loop(Values(channels + 1, builder_.real(0)));
    const Value weight = weight_at(method, abs(fma(to_float(loop.iteration), step, nearest)));
    Values sums = read(first_ + loop.iteration);
    for (std::size_t c = 0; c < channels; ++c) sums[c] = fma(sums[c], weight, loop.carried[c]);
    sums.push_back(loop.carried.back() + weight);
    sums = builder_.end_loop(loop, sums, loop.iteration + 1 < whole(taps));
    const Value share = 1 / sums.back();
    sums.pop_back();
    for (Value& sum : sums) sum = sum * share;
    return sums;
  }

 private:
  Value whole(Term term) const {
    const double most = (term == reach ? 6.0 : 1.0) * graph::max_varying_extent;
    return value_of(builder_, terms_[term], Type::i32, {1, most});
  }
  Value real(Term term) const { return value_of(builder_, terms_[term], Type::f32, {-1e6, 1e6}); }

  // The products may wrap, but their difference is small.
  Value distance_to(Value input) const { return (input * 2 + 1) * whole(outputs) - centre_; }

  // The scale of the weights does not matter, since their total is divided out.
  Value weight_at(Method method, Value distance) const {
    if (method == Method::area) return clamp(to_float(whole(reach)) - distance, 0, real(unit));
    if (method == Method::bilinear) return max(fma(distance, -real(unit), 1), 0);
    if (method == Method::bicubic) {
      const Value t = min(distance * real(unit), 2);
      const Value near = fma(fma(t, 1.5, -2.5) * t, t, 1);
      return select(t < 1, near, fma(fma(fma(t, -0.5, 2.5), t, -4), t, 2));
    }
    // sin(3a) is sin(a)·(3 - 4·sin²(a)), which saves one of the two sines.
    const Value t = clamp(distance * real(unit), 0x1p-13, 3);
    const Value sine = sin(t * (std::numbers::pi / 3));
    const Value ratio = sine / t;
    return select(t < 3, ratio * ratio * fma(sine * -4, sine, 3), 0);
  }

  ir::Builder& builder_;
  const std::vector<Number>& terms_;
  Value centre_;
  Value first_;
};

}  // namespace

graph::NumberPair size_at_call(const graph::Graph& graph, const Picture& picture) {
  if (picture.unfinished) return picture.unfinished->size;
  const graph::Stage& stage = graph[picture.stage()];
  return stage.varying_size.value_or(
      graph::NumberPair{Number{1.0 * stage.size.width}, Number{1.0 * stage.size.height}});
}

Picture finished(graph::Graph& graph, const Picture& picture, const graph::NumberPair& origin,
                 Size size) {
  const Picture source{picture.layout, picture.stages};
  const graph::NumberPair from = size_at_call(graph, source);
  const Method method = picture.unfinished->method;
  const auto compute = [method, antialias = picture.unfinished->antialias](auto sides, auto terms) {
    compute_terms(static_cast<int>(sides[0]), static_cast<int>(sides[1]), method, antialias, terms);
  };
  const auto columns =
      graph.add_formula({from[0], picture.unfinished->size[0]}, term_count, compute);
  const auto rows = graph.add_formula({from[1], picture.unfinished->size[1]}, term_count, compute);

  if (method == Method::nearest) {
    StageBuilder stage(graph, "resize", size);
    const Value x = Axis(stage, columns, origin[0], stage.x()).first();
    const Value y = Axis(stage, rows, origin[1], stage.y()).first();
    return like(source, graph, stage.finish(stage.pixel(source.stage(), x, y, ir::Border::inside)));
  }
  const auto down = [&](StageBuilder& stage, graph::StageId above) {
    stage.set_varying_size({from[0], Number{1.0 * size.height}});
    const Value x = stage.x();
    return Axis(stage, rows, origin[1], stage.y())
        .mean(method, graph[above].channels.size(),
              [&](Value y) { return stage.pixel(above, x, y, ir::Border::inside); });
  };
  const auto across = [&](StageBuilder& stage, graph::StageId above) {
    const Value y = stage.y();
    return Axis(stage, columns, origin[0], stage.x())
        .mean(method, graph[above].channels.size(),
              [&](Value x) { return stage.pixel(above, x, y, ir::Border::inside); });
  };
  Blend recipe{.name = "resize", .lifts_halves = true};
  recipe.passes.push_back({"resize.down", {source.layout.width, size.height}, down});
  recipe.passes.push_back({"resize.across", size, across});
  return blend(graph, source, recipe);
}

}  // namespace gaso::filters::varying
