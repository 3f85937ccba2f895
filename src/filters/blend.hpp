// What every filter that blends neighbours shares: the arithmetic, alpha and the one rounding.
#pragma once

#include <functional>
#include <optional>
#include <string>
#include <vector>

#include "filters/quotient.hpp"
#include "filters/window.hpp"

namespace gaso::filters {

// One stage of weighted sums, which treats all the channels of `from` alike.
struct SumPass {
  std::string name;
  graph::Extent size;
  std::function<ir::Values(graph::StageBuilder& stage, graph::StageId from)> sums;
  // If set, the same sums in a form that suits a GPU; see Stage::gpu_body.
  decltype(sums) gpu_sums;
  bool gpu_reads_samples = false;  // It takes the input's samples, and not those as floats.
};

SumPass window_pass(std::string name, graph::Extent size, Window window);
// For a first pass with whole weights, on u8 samples: has a GPU take its sums in integers.
void add_byte_sums(SumPass& pass);
// Whether a blend's first pass sums nothing but u8 samples.
bool blends_bytes(const graph::Picture& input);

// The passes, one after another, then `sum / divisor + offset`.
struct Blend {
  std::string name;
  std::vector<SumPass> passes;
  double total = 1;    // Of the weights of all passes together.
  double divisor = 1;  // Positive.
  // If the weights and the divisor are whole, the total without signs. Integer samples then give
  // exact results.
  std::optional<double> whole_magnitude;
  Literal offset;                         // A level or a variable.
  Rounding rounding = Rounding::nearest;  // Anything else needs whole weights.
  // Set it if the weights are simple fractions that floats cannot hold. Many sums are then true
  // halves, and those that fall just short would darken the image.
  bool lifts_halves = false;
  // Every weight falls on a pixel, and none cancel. Straight alpha then takes fewer sums.
  bool is_a_plain_mean = false;
  // A further divisor, which follows from the size. The sums are then finite.
  std::optional<graph::Number> whole_total;
  // If set, changes each result, an f32 on the samples' scale, before it is rounded.
  std::function<ir::Value(ir::Value result, ir::Value original)> adjust;
};

graph::Picture blend(graph::Graph& graph, const graph::Picture& input, const Blend& recipe);

}  // namespace gaso::filters
