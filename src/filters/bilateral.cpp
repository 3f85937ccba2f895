// A blur that gives little weight to neighbours of another colour.
#include <algorithm>
#include <cmath>
#include <numbers>

#include "base/limits.hpp"
#include "filters/numbers.hpp"
#include "filters/pictures.hpp"
#include "filters/registry.hpp"
#include "filters/sliding.hpp"
#include "filters/window.hpp"
#include "filters/yuv/routes.hpp"
#include "graph/levels.hpp"
#include "ir/math.hpp"

namespace gaso::filters {
namespace {

using graph::Picture;
using graph::StageBuilder;
using ir::Value;
using ir::Values;

constexpr double largest_sigma = 100;
// The centre weighs 1. Weights below 2 to this power would only make slow subnormal products.
constexpr double least_exponent = -80;

int radius_of(const Arguments& arguments) {
  // Halves go to the even side, as in OpenCV.
  const int radius =
      arguments.has("radius")
          ? arguments.integer("radius")
          : std::max(1, static_cast<int>(std::nearbyint(1.5 * arguments.number("sigma_space"))));
  check_limit(Limit::window, 2 * radius + 1, "a window");
  return radius;
}

// How far the row `dy` from the centre reaches.
int reach_of(int radius, int dy) { return static_cast<int>(std::sqrt(radius * radius - dy * dy)); }

// Sums differences from the centre, so that a constant image stays constant. The sums are of each
// channel's difference and of 1; with straight alpha, then of all those again times alpha.
class Bilateral {
 public:
  Bilateral(StageBuilder& stage, const Picture& input, graph::StageId reals,
            const Arguments& arguments)
      : stage_(stage),
        reals_(reals),
        type_(input.layout.format.type),
        straight_(has_straight_alpha(input)),
        radius_(radius_of(arguments)),
        border_(border_of(arguments)),
        x_(stage.x()),
        y_(stage.y()),
        centre_(stage.pixel(reals)),
        space_scale_(-0.5 / std::pow(std::max(arguments.number("sigma_space"), 1e-3), 2)),
        colour_scale_(std::sqrt(0.5) / full_scale(type_) /
                      max(number_value(stage, arguments["sigma_color"]), 1e-12)) {}

  Values pixel() const {
    const Values sums = is_written() ? written_sums() : looped_sums();
    const std::size_t channels = centre_.size();
    Values samples;
    for (std::size_t c = 0; c < channels; ++c) {
      Value change = sums[c] * (1 / sums[channels]);
      if (straight_ && c + 1 < channels) {
        change = select(equal(sums.back(), 0), change, sums[channels + 1 + c] / sums.back());
      }
      samples.push_back(graph::quantize(centre_[c] + change, type_));
    }
    return samples;
  }

 private:
  bool is_written() const { return std::numbers::pi * radius_ * radius_ <= largest_written_area; }

  // `of_place` is the exponent for the distance between the two pixels.
  Value weight_of(Value distance, Value of_place) const {
    if (type_ != SampleType::u8 || straight_) {
      const Value scaled = distance * colour_scale_;
      return exp2(clamp(fma(scaled, -scaled, of_place) * std::numbers::log2e, least_exponent, 0));
    }
    // For bytes, a cubic is close enough to a small root of the weight. The more neighbours there
    // are, the more their faint weights count.
    const int squarings = is_written() ? 4 : 6;
    const Value scale = clamp(colour_scale_ * colour_scale_, 1e-9, 1e4);
    const Value exponent = fma(distance, distance, -of_place / scale);
    const Value step = scale * -std::exp2(-squarings);
    Value weight = fma(exponent, step * step * step * (1.0 / 6), step * step * 0.5);
    weight = fma(fma(weight, exponent, step), exponent, 1);
    weight = max(weight, std::exp2(least_exponent / (1 << squarings)));
    for (int i = 0; i < squarings; ++i) weight = weight * weight;
    return weight;
  }

  Tap tap(Value dx, Value dy) const {
    const Values pixel = stage_.pixel(reals_, x_ + dx, y_ + dy, border_);
    Values terms;
    Value distance;
    for (std::size_t c = 0; c < pixel.size(); ++c) {
      terms.push_back(pixel[c] - centre_[c]);
      distance = c == 0 ? abs(terms[c]) : distance + abs(terms[c]);
    }
    terms.push_back(stage_.real(1));
    for (std::size_t i = 0; straight_ && i <= pixel.size(); ++i) {
      terms.push_back(terms[i] * pixel.back());
    }
    const Value squared = dx * dx + dy * dy;
    const Value weight = select(squared <= 1.0 * radius_ * radius_,
                                weight_of(distance, to_float(squared) * space_scale_), 0);
    return {terms, [weight](ir::Type) { return weight; }};
  }

  Values row_sums(Value dy, int reach) const {
    return sum_of_taps(stage_, 2 * reach + 1, [&](Value k) { return tap(k - reach, dy); });
  }

  Values written_sums() const {
    Values sums;
    for (int dy = -radius_; dy <= radius_; ++dy) {
      sums = joined(Reduction::sum, sums, row_sums(stage_.integer(dy), reach_of(radius_, dy)));
    }
    return sums;
  }

  Values looped_sums() const {
    const Values zeros((centre_.size() + 1) * (straight_ ? 2 : 1), stage_.real(0));
    return stage_.repeat(2 * radius_ + 1, false, zeros, [&](Value row, const Values& sums) {
      return joined(Reduction::sum, sums, row_sums(row - radius_, radius_));
    });
  }

  StageBuilder& stage_;
  graph::StageId reals_;
  SampleType type_;
  bool straight_;
  int radius_;
  ir::Border border_;
  Value x_;
  Value y_;
  Values centre_;
  double space_scale_;
  Value colour_scale_;
};

Picture bilateral(const Context& context, const Picture& input, const Arguments& arguments) {
  graph::StageId reals = input.stage();
  if (!is_float(input.layout.format.type)) {
    reals = map_pixels(context.graph, "bilateral.terms", reals, [](Values pixel) {
      for (Value& sample : pixel) sample = to_float(sample);
      return pixel;
    });
  }
  StageBuilder stage(context.graph, "bilateral", context.graph.extent_of(input));
  return {input.layout, {stage.finish(Bilateral(stage, input, reals, arguments).pixel())}};
}

}  // namespace

std::vector<Filter> bilateral_filters() {
  return {
      {.name = "bilateral",
       .summary = "Blurs among neighbours of like colour, which keeps edges.",
       .parameters = {{.name = "sigma_space",
                       .help = "The standard deviation of distance, in pixels.",
                       .low = 0,
                       .high = largest_sigma},
                      {.name = "sigma_color",
                       .help = "The standard deviation of colour difference, in levels.",
                       .low = 0,
                       .variable = true},
                      {.name = "radius",
                       .kind = Kind::integer,
                       .help = "How far the round window reaches from its centre.",
                       .otherwise = "round(1.5 * sigma_space)",
                       .low = 0,
                       .high = 1.5 * largest_sigma},
                      border_parameter()},
       .example = "bilateral(2, 0.1)",
       .apply = bilateral,
       .on_yuv = yuv::bilateral},
  };
}

}  // namespace gaso::filters
