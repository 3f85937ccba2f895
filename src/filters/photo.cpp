// What a photographer or a scanner does to levels.
#include <algorithm>
#include <cmath>

#include "base/error.hpp"
#include "filters/draws.hpp"
#include "filters/light.hpp"
#include "filters/numbers.hpp"
#include "filters/pictures.hpp"
#include "filters/sliding.hpp"
#include "filters/transfer.hpp"
#include "filters/window.hpp"
#include "graph/levels.hpp"
#include "ir/math.hpp"

namespace gaso::filters {
namespace {

using graph::Picture;
using ir::Value;
using ir::Values;

Picture exposure(const Context& context, const Picture& given, const Arguments& arguments) {
  const Format& format = given.layout.format;
  // A profile of tables has no curves that could be taken off.
  const Picture input = colour::space_of(given.layout.tags)
                            ? given
                            : in_colours_of(context.graph, given, colour::srgb_tags(), format.type);
  const colour::Space space = colour::space_of(input.layout.tags).value();
  const Literal& stops = arguments["stops"];
  const auto exposed = [&](Values pixel) {
    ir::Builder& builder = *pixel[0].builder;
    const Value factor = stops.is_variable() ? exp2(number_value(builder, stops))
                                             : builder.real(std::exp2(stops.number));
    for (int c = 0; c < (is_gray(format) ? 1 : 3); ++c) {
      const colour::Curve& curve = space.curves[is_gray(format) ? 1 : is_bgr(format) ? 2 - c : c];
      const Value light = sample_to_light(pixel[c], format.type, curve) * factor;
      pixel[c] = graph::from_level(from_light(light, curve), format.type);
    }
    return pixel;
  };
  return {input.layout, {map_pixels(context.graph, "exposure", input.stage(), exposed)}};
}

// From `start` on, a cubic in the distance from there.
struct CurvePiece {
  double start = 0;
  std::array<double, 4> terms{};
};

// Fritsch and Butland's slopes, with which the curve never overshoots a point.
std::vector<CurvePiece> monotone_spline(const std::vector<double>& points) {
  const std::size_t count = points.size() / 2 - 1;
  const auto run = [&](std::size_t k) { return points[2 * k + 2] - points[2 * k]; };
  const auto chord = [&](std::size_t k) {
    return (points[2 * k + 3] - points[2 * k + 1]) / run(k);
  };
  const auto at_end = [&](std::size_t own, std::size_t next) {
    const double slope =
        ((2 * run(own) + run(next)) * chord(own) - run(own) * chord(next)) / (run(own) + run(next));
    if (slope * chord(own) <= 0) return 0.0;
    return std::abs(slope) > 3 * std::abs(chord(own)) ? 3 * chord(own) : slope;
  };
  const auto slope = [&](std::size_t k) {
    if (count == 1) return chord(0);
    if (k == 0) return at_end(0, 1);
    if (k == count) return at_end(k - 1, k - 2);
    if (chord(k - 1) * chord(k) <= 0) return 0.0;
    const double before = 2 * run(k) + run(k - 1), after = run(k) + 2 * run(k - 1);
    return (before + after) / (before / chord(k - 1) + after / chord(k));
  };
  std::vector<CurvePiece> pieces;
  for (std::size_t k = 0; k < count; ++k) {
    const double bend = (slope(k) + slope(k + 1) - 2 * chord(k)) / run(k);
    pieces.push_back(
        {points[2 * k],
         {points[2 * k + 1], slope(k), (chord(k) - slope(k)) / run(k) - bend, bend / run(k)}});
  }
  pieces.push_back({points[2 * count], {points.back()}});
  return pieces;
}

std::shared_ptr<const ir::Table> curve_of_bytes(const std::vector<CurvePiece>& pieces) {
  std::vector<std::int32_t> results;
  for (int sample = 0; sample < 256; ++sample) {
    const double level = std::max(sample / 255.0, pieces.front().start);
    const auto& [start, terms] =
        *(std::ranges::upper_bound(pieces, level, {}, &CurvePiece::start) - 1);
    const double t = level - start;
    const double bent = terms[0] + t * (terms[1] + t * (terms[2] + t * terms[3]));
    results.push_back(
        static_cast<std::int32_t>(std::floor(std::clamp(bent, 0.0, 1.0) * 255 + 0.5)));
  }
  return ir::Table::of(results);
}

Value on_curve(Value level, const std::vector<CurvePiece>& pieces) {
  const Value held = clamp(level, pieces.front().start, pieces.back().start);
  const auto chosen = [&](auto number_in) {
    Value value = level.builder->real(number_in(pieces.front()));
    for (const CurvePiece& piece : std::span(pieces).subspan(1))
      value = select(held >= piece.start, number_in(piece), value);
    return value;
  };
  const auto term = [&](int power) {
    return chosen([power](const CurvePiece& piece) { return piece.terms[power]; });
  };
  const Value t = held - chosen([](const CurvePiece& piece) { return piece.start; });
  Value sum = term(3);
  for (int power = 2; power >= 0; --power) sum = fma(sum, t, term(power));
  return sum;
}

Picture curves(const Context& context, const Picture& input, const Arguments& arguments) {
  const SampleType type = input.layout.format.type;
  const std::vector<CurvePiece> pieces = monotone_spline(arguments.numbers("points"));
  const auto table = type == SampleType::u8 ? curve_of_bytes(pieces) : nullptr;
  const auto bent = [&](Values pixel) {
    for (Value& sample : std::span(pixel).first(colours_of(input))) {
      sample = table ? graph::quantize(sample.builder->table(table, sample), type)
                     : graph::from_level(on_curve(graph::to_level(sample, type), pieces), type);
    }
    return pixel;
  };
  return {input.layout, {map_pixels(context.graph, "curves", input.stage(), bent)}};
}

void check_curve_points(const Literal& points) {
  constexpr std::size_t most = 256;
  if (points.items.size() < 2 || points.items.size() > most || points.items[0].items.size() != 2) {
    fail<UsageError>("a curve takes 2 to {} pairs of levels, as in [[0, 0], [0.5, 0.6], [1, 1]]",
                     most);
  }
  for (std::size_t k = 1; k < points.items.size(); ++k) {
    const double before = points.items[k - 1].items[0].number,
                 own = points.items[k].items[0].number;
    if (own - before < 1e-6)
      fail<UsageError>("the points must go from left to right, but {} comes after {}", own, before);
  }
}

// The mean around each pixel, unrounded, as a stage and what to divide it by.
std::pair<graph::StageId, double> local_sums(const Context& context, const Picture& input,
                                             const Arguments& arguments) {
  const int side = arguments.integer("size");
  const double area = 1.0 * side * side;
  const SampleType type = input.layout.format.type;
  if (is_large({side, side}) && !is_float(type) && area * full_scale(type) < 0x1p31) {
    const SlidingWindow window{"box", Reduction::sum, {side, side}, border_of(arguments)};
    return {slide_rectangle(context.graph, input.stage(), window), area};
  }
  Picture numbers = input;
  numbers.layout.format.type = SampleType::f32;
  numbers.layout.tags.alpha = Alpha::independent;
  numbers.stages = {
      map_pixels(context.graph, "adaptive_threshold.samples", input.stage(), [](Values pixel) {
        std::ranges::transform(pixel, pixel.begin(), ir::to_float);
        return pixel;
      })};
  const Picture means = apply("box", context, numbers,
                              {{"size", arguments["size"]}, {"border", arguments["border"]}});
  return {means.stage(), 1};
}

Picture adaptive_threshold(const Context& context, const Picture& input,
                           const Arguments& arguments) {
  graph::Graph& graph = context.graph;
  const SampleType type = input.layout.format.type;
  const auto [sums, divisor] = local_sums(context, input, arguments);
  graph::StageBuilder stage(graph, "adaptive_threshold", graph.extent_of(input));
  const double top = full_scale(type);
  const Value offset = number_value(stage, arguments["offset"]) * top;
  // A sample that equals its mean must not exceed it by the errors of a sum.
  const double hair = type == SampleType::u8 ? 0x1p-22 : 0x1p-20;
  Values pixel = stage.pixel(input.stage());
  for (int c = 0; c < colours_of(input); ++c) {
    const Value mean = divide_by_constant(to_float(stage.pixel(sums)[c]), divisor);
    const Value is_above = to_float(pixel[c]) - mean + offset > abs(mean) * hair;
    pixel[c] = select(is_above, stage.constant(pixel[c].type(), top), 0);
  }
  return {input.layout, {stage.finish(pixel)}};
}

// MurmurHash3's last step, in which each bit changes about half of the result's.
Value scrambled(Value word) {
  const auto folded = [](Value bits, int by) {
    return bits ^ ((bits >> by) & ((1 << (32 - by)) - 1));
  };
  word = folded(word, 16) * static_cast<std::int32_t>(0x85EBCA6B);
  word = folded(word, 13) * static_cast<std::int32_t>(0xC2B2AE35);
  return folded(word, 16);
}

Picture add_noise(const Context& context, const Picture& input, const Arguments& arguments) {
  constexpr int steps = 1 << 23;
  const std::vector keys =
      drawn(context, input, 2, [](Draws& draws, Size, std::span<double> found) {
        for (double& key : found) key = draws.whole(0, 1 << 30);
      });
  const SampleType type = input.layout.format.type;
  graph::StageBuilder stage(context.graph, "add_noise", context.graph.extent_of(input));
  const auto key = [&](int index) {
    return graph::value_of(stage, keys[index], ir::Type::i32, {0, 1 << 30});
  };
  const Value row = scrambled(stage.y() ^ key(0));
  const Value place = scrambled(scrambled(stage.x() ^ key(1)) + row);
  const auto chance = [&](int index) {
    const Value word = scrambled(place + (index + 1) * 0x13C6EF37);
    return (to_float(word & (steps - 1)) + 0.5) * (1.0 / steps);
  };
  const Value sigma = number_value(stage, arguments["sigma"]) * full_scale(type);
  Values pixel = stage.pixel(input.stage());
  // Box and Muller's method gives two numbers at a time.
  for (int c = 0; c < colours_of(input); ++c) {
    const Value radius = sqrt(log(chance(c / 2 * 2)) * -2);
    const Value angle = chance(c / 2 * 2 + 1) * (2 * M_PI);
    const Value noise = radius * (c % 2 == 0 ? cos(angle) : sin(angle));
    pixel[c] = graph::quantize(fma(noise, sigma, to_float(pixel[c])), type);
  }
  return {input.layout, {stage.finish(pixel)}};
}

}  // namespace

std::vector<Filter> photo_filters() {
  return {
      {.name = "exposure",
       .summary = "Multiplies the light by 2 to the power of stops.",
       .parameters = {{.name = "stops",
                       .help = "1 doubles the light, and -1 halves it.",
                       .low = -32,
                       .high = 32,
                       .variable = true}},
       .example = "exposure(0.5)",
       .apply = exposure,
       .reads_colour_tags = true},
      {.name = "curves",
       .summary = "Maps levels by a smooth curve through some points, and leaves opacity alone.",
       .parameters = {{.name = "points",
                       .kind = Kind::matrix,
                       .help = "Pairs of a level and what it becomes, from left to right.",
                       .low = -1e6,
                       .high = 1e6,
                       .check = check_curve_points}},
       .example = "curves([[0, 0], [0.25, 0.18], [0.75, 0.82], [1, 1]])",
       .apply = curves},
      {.name = "adaptive_threshold",
       .summary =
           "Gives 1 where a level exceeds the mean around it less an offset, and 0 elsewhere.",
       .parameters = {{.name = "size",
                       .kind = Kind::integer,
                       .help = "The width of the square that the mean is taken of, which is odd.",
                       .low = 1,
                       .high = 8193,
                       .check = check_odd},
                      {.name = "offset",
                       .help = "The level that is taken from the mean.",
                       .fallback = "0",
                       .low = -1,
                       .high = 1,
                       .variable = true},
                      border_parameter()},
       .example = "adaptive_threshold(31, 0.04)",
       .apply = adaptive_threshold},
      {.name = "add_noise",
       .summary = "Adds Gaussian noise to each sample, and leaves opacity alone.",
       .parameters = {{.name = "sigma",
                       .help = "Its standard deviation, as a level.",
                       .low = 0,
                       .high = 1,
                       .variable = true}},
       .example = "add_noise(0.02)",
       .apply = add_noise,
       .draws = true},
  };
}

}  // namespace gaso::filters
