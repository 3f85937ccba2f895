// Filters that change each sample's level by itself.
#include <cmath>

#include "base/error.hpp"
#include "filters/numbers.hpp"
#include "filters/registry.hpp"
#include "graph/levels.hpp"

namespace gaso::filters {
namespace {

using graph::Picture;
using ir::Value;
using ir::Values;

Picture invert(const Context& context, const Picture& input, const Arguments&) {
  const Format& format = input.layout.format;
  const auto inverted = [&](Values pixel) {
    for (Value& sample : std::span(pixel).first(pixel.size() - (format.has_alpha() ? 1 : 0))) {
      sample = graph::quantize(full_scale(format.type) - sample, format.type);
    }
    return pixel;
  };
  return {input.layout, {map_pixels(context.graph, "invert", input.stage(), inverted)}};
}

bool is_variable(const Literal& argument) { return argument.kind == Literal::Kind::variable; }

double for_channel(const Literal& argument, int channel) {
  const std::vector<double> numbers = numbers_in(argument);
  return numbers[numbers.size() == 1 ? 0 : channel];
}

Value standardised(Value sample, SampleType type, double mean, double deviation) {
  const double centre = mean * full_scale(type);
  const double scale = 1 / (deviation * full_scale(type));
  if (type != SampleType::f16 && std::abs(centre * scale) <= 16) {
    return fma(to_float(sample), scale, -centre * scale);
  }
  // Two large terms would cancel near the mean. Subtracting first is exact there.
  const double head = static_cast<float>(centre);
  return fma(to_float(sample) - head, scale, (head - centre) * scale);
}

void check_channel_count(const Arguments& arguments, std::string_view name, const Format& format) {
  if (is_variable(arguments[name])) return;
  const auto count = std::ssize(arguments.numbers(name));
  if (count == 1 || count == format.channel_count()) return;
  arguments.reject(name, fmt::format("{} has {} numbers, but its input is {}; give one number for "
                                     "all channels or one for each, or convert the image first",
                                     name, count, format.name()));
}

Picture normalize(const Context& context, const Picture& input, const Arguments& arguments) {
  const Format& format = input.layout.format;
  check_channel_count(arguments, "mean", format);
  check_channel_count(arguments, "std", format);
  const Literal& mean = arguments["mean"];
  const Literal& deviation = arguments["std"];

  Layout layout = input.layout;
  if (format.type != SampleType::f16) layout.format.type = SampleType::f32;
  layout.tags.alpha = Alpha::independent;

  graph::StageBuilder stage(context.graph, "normalize", {layout.width, layout.height});
  Values pixel = stage.pixel(input.stage());
  const int count = format.channel_count();
  for (int c = 0; c < count; ++c) {
    const Value result =
        is_variable(mean) || is_variable(deviation)
            ? (graph::to_level(pixel[c], format.type) - number_value(stage, mean, c, count)) *
                  (1 / number_value(stage, deviation, c, count))
            : standardised(pixel[c], format.type, for_channel(mean, c), for_channel(deviation, c));
    pixel[c] = graph::quantize(result, layout.format.type);
  }
  return {layout, {stage.finish(pixel)}};
}

void check_deviations(const Literal& value) {
  for (const double deviation : numbers_in(value)) {
    if (std::abs(deviation) >= 1e-30) continue;
    fail<UsageError>("cannot divide by a std of {}; use 1 to leave the scale alone", deviation);
  }
}

}  // namespace

std::vector<Filter> tone_filters() {
  return {
      {.name = "normalize",
       .summary = "Computes (level - mean) / std, as f32 unless the input is f16.",
       .parameters = {{.name = "mean",
                       .kind = Kind::numbers,
                       .help = "One level for all channels, or one for each in the format's order.",
                       .variable = true},
                      {.name = "std",
                       .kind = Kind::numbers,
                       .help = "The standard deviation, given like the mean.",
                       .variable = true,
                       .check = check_deviations}},
       .example = "normalize([0.485, 0.456, 0.406], [0.229, 0.224, 0.225])",
       .apply = normalize},
      {.name = "invert",
       .summary = "Gives 1 - level, and leaves alpha alone.",
       .example = "invert",
       .apply = invert},
  };
}

}  // namespace gaso::filters
