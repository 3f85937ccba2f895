// Filters that change each sample's level by itself.
#include <algorithm>
#include <cmath>

#include "base/error.hpp"
#include "filters/call_numbers.hpp"
#include "filters/histograms.hpp"
#include "filters/numbers.hpp"
#include "filters/pictures.hpp"
#include "filters/registry.hpp"
#include "filters/yuv/routes.hpp"
#include "graph/levels.hpp"
#include "ir/math.hpp"

namespace gaso::filters {
namespace {

using graph::Picture;
using ir::Value;
using ir::Values;

// Changes every sample but those of opacity.
Picture map_colours(graph::Graph& graph, std::string name, const Picture& input,
                    const std::function<Value(Value)>& change) {
  const auto changed = [&](Values pixel) {
    for (Value& sample : std::span(pixel).first(colours_of(input))) sample = change(sample);
    return pixel;
  };
  return {input.layout, {map_pixels(graph, std::move(name), input.stage(), changed)}};
}

Picture invert(const Context& context, const Picture& input, const Arguments&) {
  const SampleType type = input.layout.format.type;
  return map_colours(context.graph, "invert", input, [type](Value sample) {
    return graph::quantize(full_scale(type) - sample, type);
  });
}

Picture threshold(const Context& context, const Picture& input, const Arguments& arguments) {
  const SampleType type = input.layout.format.type;
  const Literal& level = arguments["level"];
  if (level.is_text()) return otsu_threshold(context.graph, input);
  return map_colours(context.graph, "threshold", input, [&](Value sample) {
    const double top = full_scale(type);
    // A level such as 0.2 is a sample of u8, whichever way its decimals were rounded.
    const Value above = is_float(type) || level.is_variable()
                            ? graph::to_level(sample, type) > number_value(*sample.builder, level)
                            : sample > std::floor(level.number * top + 1e-9);
    return select(above, sample.builder->constant(sample.type(), top), 0);
  });
}

// (level - origin) / span. Subtracting first is exact near the origin, where large terms cancel.
Value distance_from(Value sample, SampleType type, double origin, double span) {
  const double centre = origin * full_scale(type);
  const double scale = 1 / (span * full_scale(type));
  const double head = static_cast<float>(centre);
  return fma(to_float(sample) - head, scale, (head - centre) * scale);
}

// ((level - black) / (white - black))^(1 / gamma), mirrored below black.
struct ToneCurve {
  Literal black{.number = 0};
  Literal white{.number = 1};
  Literal gamma;

  bool has_fixed_ends() const { return !black.is_variable() && !white.is_variable(); }

  Value stretched(Value sample, SampleType type) const {
    if (has_fixed_ends()) {
      return distance_from(sample, type, black.number, white.number - black.number);
    }
    const Value low = number_value(*sample.builder, black);
    return (graph::to_level(sample, type) - low) *
           (1 / (number_value(*sample.builder, white) - low));
  }

  Value computed(Value sample, SampleType type) const {
    Value level = stretched(sample, type);
    if (gamma.is_variable() || gamma.number != 1) {
      const Value power = gamma.is_variable() ? 1 / number_value(*sample.builder, gamma)
                                              : sample.builder->real(1 / gamma.number);
      level =
          is_float(type) ? copysign(pow(abs(level), power), level) : pow(clamp(level, 0, 1), power);
    }
    return nearest_sample(level * full_scale(type), type);
  }

  std::shared_ptr<const ir::Table> table_of_bytes() const {
    std::vector<std::int32_t> results(256);
    for (int sample = 0; sample < 256; ++sample) {
      const double level = (sample / 255.0 - black.number) / (white.number - black.number);
      const double bent = std::pow(std::clamp(level, 0.0, 1.0), 1 / gamma.number);
      results[sample] = static_cast<std::int32_t>(std::floor(bent * 255 + 0.5));
    }
    return ir::Table::of(results);
  }
};

Picture apply_curve(graph::Graph& graph, std::string name, const Picture& input,
                    const ToneCurve& curve) {
  const SampleType type = input.layout.format.type;
  const bool looks_up = type == SampleType::u8 && curve.has_fixed_ends() &&
                        !curve.gamma.is_variable() && curve.gamma.number != 1;
  const auto table = looks_up ? curve.table_of_bytes() : nullptr;
  return map_colours(graph, std::move(name), input, [&](Value sample) {
    if (!table) return curve.computed(sample, type);
    return graph::quantize(sample.builder->table(table, sample), type);
  });
}

Picture gamma(const Context& context, const Picture& input, const Arguments& arguments) {
  ToneCurve curve;
  curve.gamma = arguments["g"];
  return apply_curve(context.graph, "gamma", input, curve);
}

constexpr double least_divisor = 1e-30;
constexpr std::string_view equal_ends =
    "black and white must differ; for a hard step, use threshold";

Picture levels(const Context& context, const Picture& input, const Arguments& arguments) {
  const auto check = [](auto ends, auto) {
    if (std::abs(static_cast<float>(ends[1]) - static_cast<float>(ends[0])) >= least_divisor)
      return;
    fail<UsageError>("levels: {}", equal_ends);
  };
  if (arguments["black"].is_variable() || arguments["white"].is_variable()) {
    context.graph.add_formula({number_of(arguments["black"]), number_of(arguments["white"])}, 0,
                              check);
  }
  return apply_curve(context.graph, "levels", input,
                     {arguments["black"], arguments["white"], arguments["gamma"]});
}

void check_ends_differ(const Arguments& arguments) {
  if (arguments["black"].is_variable() || arguments["white"].is_variable()) return;
  if (std::abs(arguments.number("white") - arguments.number("black")) >= least_divisor) return;
  arguments.reject("white", equal_ends);
}

Parameter exponent(std::string_view name, std::string_view fallback) {
  return {.name = name,
          .help = "Above 1 brightens the middle levels, and below 1 darkens them.",
          .fallback = fallback,
          .low = 0.01,
          .high = 100,
          .variable = true};
}

Value standardised(Value sample, SampleType type, double mean, double deviation) {
  const double centre = mean * full_scale(type);
  const double scale = 1 / (deviation * full_scale(type));
  if (type != SampleType::f16 && std::abs(centre * scale) <= 16) {
    return fma(to_float(sample), scale, -centre * scale);
  }
  return distance_from(sample, type, mean, deviation);
}

void check_deviation(double deviation) {
  if (std::abs(deviation) >= least_divisor) return;
  fail<UsageError>("cannot divide by a std of {}; use 1 to leave the scale alone", deviation);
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

  graph::StageBuilder stage(context.graph, "normalize", context.graph.extent_of(input));
  Values pixel = stage.pixel(input.stage());
  const int count = format.channel_count();
  for (int c = 0; c < count; ++c) {
    context.graph.add_formula({number_of(deviation, c, count)}, 0,
                              [](auto given, auto) { check_deviation(given[0]); });
    const Value result =
        mean.is_variable() || deviation.is_variable()
            ? (graph::to_level(pixel[c], format.type) - number_value(stage, mean, c, count)) *
                  (1 / number_value(stage, deviation, c, count))
            : standardised(pixel[c], format.type, for_channel(mean, c), for_channel(deviation, c));
    pixel[c] = graph::quantize(result, layout.format.type);
  }
  return {layout, {stage.finish(pixel)}};
}

void check_deviations(const Literal& value) {
  for (const double deviation : numbers_in(value)) check_deviation(deviation);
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
       .apply = normalize,
       .on_yuv = yuv::stay_in_rgb_of_its_floats},
      {.name = "invert",
       .summary = "Gives 1 - level, and leaves opacity alone.",
       .example = "invert",
       .apply = invert,
       .on_yuv = yuv::invert},
      {.name = "gamma",
       .summary = "Raises each level to the power 1 / g, and leaves opacity alone.",
       .parameters = {exponent("g", "")},
       .example = "gamma(2.2)",
       .apply = gamma},
      {.name = "levels",
       .summary = "Stretches the levels from black to white over 0 to 1, then applies a gamma.",
       .parameters = {{.name = "black", .help = "The level that becomes 0.", .variable = true},
                      {.name = "white", .help = "The level that becomes 1.", .variable = true},
                      exponent("gamma", "1")},
       .example = "levels(0.05, 0.9, gamma=1.2)",
       .apply = levels,
       .check = check_ends_differ},
      {.name = "threshold",
       .summary = "Gives 1 above a level and 0 elsewhere, and leaves opacity alone.",
       .parameters = {{.name = "level",
                       .help = "The highest level that becomes 0; otsu finds one for each channel.",
                       .low = 0,
                       .high = 1,
                       .choices = {"otsu"},
                       .variable = true}},
       .example = "threshold(0.5)",
       .apply = threshold},
  };
}

}  // namespace gaso::filters
