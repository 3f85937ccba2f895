#include "filters/adjust.hpp"

#include <algorithm>

#include "base/arithmetic.hpp"
#include "filters/call_numbers.hpp"
#include "filters/fill.hpp"
#include "filters/numbers.hpp"
#include "filters/pictures.hpp"
#include "filters/registry.hpp"
#include "graph/levels.hpp"

namespace gaso::filters {
namespace {

using graph::Number;
using graph::Picture;
using graph::StageBuilder;
using graph::StageId;
using ir::Value;
using ir::Values;

// Gives the terms of one pixel, and joins two sets of them.
struct Totalling {
  std::function<Values(const Values& pixel)> terms;
  std::function<Value(std::size_t index, Value a, Value b)> join;
  double neutral = 0;
};

// A stage of one pixel. Bands of rows come first, so that a CPU reads along them and a GPU has many
// threads. The order is fixed, so float sums are the same on every device.
StageId totalled(graph::Graph& graph, const std::string& name, const Picture& input,
                 const Totalling& how) {
  constexpr int band = 16;
  const graph::Extent size = graph.extent_of(input);
  const auto joined = [&](Values sums, const Values& terms) {
    for (std::size_t index = 0; index < sums.size(); ++index)
      sums[index] = how.join(index, sums[index], terms[index]);
    return sums;
  };
  const Number bands = graph.derive([](int height) { return ceil_div(height, band); }, size.height);
  StageBuilder first(graph, name + ".bands", {size.width, bands});
  const Values neutral(how.terms(first.pixel(input.stage())).size(),
                       first.real(static_cast<float>(how.neutral)));
  StageId from = first.finish(first.repeat(band, false, neutral, [&](Value k, const Values& sums) {
    const Value y = first.y() * band + k;
    Values terms = how.terms(first.pixel(input.stage(), first.x(), y, ir::Border::clamp));
    for (Value& term : terms)
      term = select(y < first.extent_of(input.stage(), 1), term, how.neutral);
    return joined(sums, terms);
  }));
  // Joins every `step`th pixel along the axis, so that `step` are left.
  const auto fold = [&](const char* part, int axis, int step) {
    graph::Extent left = graph[from].extent;
    const Number last =
        graph.derive([step](int length) { return ceil_div(length, step) - 1; }, left[axis]);
    left[axis] = {1.0 * step};
    StageBuilder stage(graph, name + part, left);
    const Values start(neutral.size(), stage.real(static_cast<float>(how.neutral)));
    const auto add = [&](Value k, const Values& sums) {
      std::array at{stage.x(), stage.y()};
      at[axis] = step == 1 ? k : k * step + at[axis];
      if (step == 1) return joined(sums, stage.pixel(from, at[0], at[1], ir::Border::inside));
      Values terms = stage.pixel(from, at[0], at[1], ir::Border::clamp);
      for (Value& term : terms)
        term = select(at[axis] < stage.extent_of(from, axis), term, how.neutral);
      return joined(sums, terms);
    };
    from = stage.finish(
        stage.repeat_until(stage.argument(ir::Type::i32, last, {0, max_extent}), start, add));
  };
  fold(".down", 1, 1);
  // One thread would take long over a whole row.
  fold(".across", 0, 32);
  fold(".last", 0, 1);
  return from;
}

Values only_pixel(StageBuilder& stage, StageId id) {
  return stage.pixel(id, stage.integer(0), stage.integer(0), ir::Border::inside);
}

template <void (Colour::*Step)(Value)>
Picture by_amount(const Context& context, const Picture& input, const Arguments& arguments) {
  const Literal& amount = arguments[arguments.has("factor") ? "factor" : "shift"];
  return recoloured(
      context.graph, std::string(arguments.filter_name()), input,
      [&](StageBuilder& stage, Colour& colour) { (colour.*Step)(number_value(stage, amount)); });
}

Picture scale_contrast(const Context& context, const Picture& input, const Arguments& arguments) {
  const Reading mean = mean_gray(context.graph, input);
  return recoloured(context.graph, "contrast", input, [&](StageBuilder& stage, Colour& colour) {
    colour.blend(mean(stage), number_value(stage, arguments["factor"]));
  });
}

Picture sharpness(const Context& context, const Picture& input, const Arguments& arguments) {
  return recoloured(context.graph, "sharpness", input, [&](StageBuilder& stage, Colour& colour) {
    Values sums = colour.samples;
    for (Value& sum : sums) sum = sum * 4;
    for (int k = 0; k < 9; ++k) {
      const Colour other(stage.pixel(input.stage(), stage.x() + (k % 3 - 1),
                                     stage.y() + floor_div(k - 3, 3), ir::Border::clamp),
                         input);
      for (std::size_t c = 0; c < sums.size(); ++c) sums[c] = sums[c] + other.samples[c];
    }
    const auto is_inner = [&](Value place, int axis) {
      return (place > 0) & (place < stage.extent_of(input.stage(), axis) - 1);
    };
    const Value in_columns = is_inner(stage.x(), 0);
    const Value inner = in_columns & is_inner(stage.y(), 1);
    const Value share = 1 - number_value(stage, arguments["factor"]);
    for (std::size_t c = 0; c < sums.size(); ++c) {
      Value& sample = colour.samples[c];
      Value blurred = divide_by_constant(sums[c], 13);
      if (!is_float(input.layout.format.type)) blurred = floor(blurred + 0.5);
      sample = colour.settled(select(inner, fma(blurred - sample, share, sample), sample));
    }
  });
}

Picture posterize(const Context& context, const Picture& input, const Arguments& arguments) {
  const SampleType type = input.layout.format.type;
  return recoloured(context.graph, "posterize", input, [&](StageBuilder& stage, Colour& colour) {
    const Value levels = to_float(
        stage.integer(1) << value_of(stage, number_of(arguments["bits"]), ir::Type::i32, {0, 16}));
    const Value step = is_float(type) ? 1 / levels : max((full_scale(type) + 1) / levels, 1);
    for (Value& sample : colour.samples) sample = clamp(floor(sample / step), 0, levels - 1) * step;
  });
}

Picture solarize(const Context& context, const Picture& input, const Arguments& arguments) {
  const SampleType type = input.layout.format.type;
  const double top = full_scale(type);
  return recoloured(context.graph, "solarize", input, [&](StageBuilder& stage, Colour& colour) {
    // A level such as 0.2 stands for a whole sample, which its float may just exceed.
    const Value threshold =
        number_value(stage, arguments["threshold"]) * (is_float(type) ? 1 : top * (1 - 0x1p-22));
    for (Value& sample : colour.samples) sample = select(sample >= threshold, top - sample, sample);
  });
}

Picture autocontrast(const Context& context, const Picture& input, const Arguments& /*arguments*/) {
  // The least of each channel, and of its negative.
  const auto terms = [&](const Values& pixel) {
    Values both;
    for (const Value sample : Colour(pixel, input).samples)
      both.insert(both.end(), {sample, -sample});
    return both;
  };
  const StageId ends =
      totalled(context.graph, "autocontrast", input,
               {terms, [](std::size_t, Value a, Value b) { return min(b, a); }, 0x1p127});
  return recoloured(context.graph, "autocontrast", input, [&](StageBuilder& stage, Colour& colour) {
    const Values found = only_pixel(stage, ends);
    for (std::size_t c = 0; Value & sample : colour.samples) {
      const Value least = found[c++];
      const Value span = -found[c++] - least;
      sample = colour.settled(
          select(span > 0, (sample - least) * full_scale(input.layout.format.type) / span, sample));
    }
  });
}

Picture erase(const Context& context, const Picture& input, const Arguments& arguments) {
  StageBuilder stage(context.graph, "erase", context.graph.extent_of(input));
  const auto covers = [&](Value place, const char* start, const char* length) {
    const auto given = [&](const char* name) {
      return value_of(stage, number_of(arguments[name]), ir::Type::i32, {0, max_extent});
    };
    const Value offset = place - given(start);
    return stage.apply(ir::Op::less_unsigned, offset, given(length));
  };
  const Value in_columns = covers(stage.x(), "x", "width");
  const Value inside = in_columns & covers(stage.y(), "y", "height");
  const Values fill = fill_samples(stage, arguments, input.layout.format);
  Values pixel = stage.pixel(input.stage());
  for (std::size_t c = 0; c < pixel.size(); ++c) pixel[c] = select(inside, fill[c], pixel[c]);
  return {input.layout, {stage.finish(pixel)}};
}

Parameter factor_parameter(std::string_view help) {
  return {.name = "factor", .help = help, .low = 0, .high = 1e6, .variable = true};
}

Parameter edge_of_rectangle(std::string_view name, std::string_view help) {
  Parameter parameter = pixels(name, 0, help);
  parameter.variable = true;
  return parameter;
}

}  // namespace

Colour::Colour(const Values& pixel, const Picture& picture) : format_(picture.layout.format) {
  const std::size_t colours = is_gray(format_) ? 1 : 3;
  for (std::size_t c = 0; c < colours; ++c) samples.push_back(to_float(pixel[c]));
  if (is_bgr(format_)) std::ranges::reverse(samples);
  alpha_.assign(pixel.begin() + static_cast<int>(colours), pixel.end());
}

Values Colour::pixel() const {
  Values result = samples;
  if (is_bgr(format_)) std::ranges::reverse(result);
  for (Value& sample : result)
    sample = is_float(format_.type) ? graph::quantize(sample, format_.type)
                                    : to_int(clamp(sample, 0, full_scale(format_.type)));
  result.insert(result.end(), alpha_.begin(), alpha_.end());
  return result;
}

Value Colour::settled(Value sample) const {
  const Value kept = clamp(sample, 0, full_scale(format_.type));
  return is_float(format_.type) ? kept : floor(kept);
}

Value Colour::gray() const {
  if (samples.size() == 1) return samples[0];
  const Value sum = fma(samples[2], 0.114, fma(samples[1], 0.587, samples[0] * 0.2989));
  return is_float(format_.type) ? sum : floor(sum);
}

void Colour::brighten(Value factor) {
  for (Value& sample : samples) sample = settled(sample * factor);
}

void Colour::blend(Value other, Value factor) {
  for (Value& sample : samples) sample = settled(fma(other, 1 - factor, sample * factor));
}

void Colour::saturate(Value factor) {
  if (samples.size() > 1) blend(gray(), factor);
}

// The largest and the least sample stay, so only the place on the hexagon is needed.
void Colour::shift_hue(Value turns) {
  if (samples.size() == 1) return;
  const auto [red, green, blue] = std::array{samples[0], samples[1], samples[2]};
  const Value most = max(max(red, green), blue);
  const Value span = most - min(min(red, green), blue);
  const Value along =
      select(equal(most, red), green - blue,
             select(equal(most, green), fma(span, 2, blue - red), fma(span, 4, red - green)));
  const Value sixths = fma(turns, 6, along / max(span, 0x1p-100));
  const Value hue = fma(floor(sixths * (1.0 / 6)), -6, sixths);
  const double top = full_scale(format_.type);
  for (int c = 0; c < 3; ++c) {
    const Value distance = abs(hue - (c == 0 ? 3 : 2 * c));
    const Value lack = clamp(c == 0 ? 2 - distance : distance - 1, 0, 1);
    const Value shifted = fma(span, -lack, most);
    // torchvision makes its integers from levels in this way.
    samples[c] = settled(is_float(format_.type) ? shifted : shifted * ((top + 0.999) / top));
  }
}

Picture recoloured(graph::Graph& graph, std::string name, const Picture& input,
                   const std::function<void(StageBuilder&, Colour&)>& change) {
  StageBuilder stage(graph, std::move(name), graph.extent_of(input));
  Colour colour(stage.pixel(input.stage()), input);
  change(stage, colour);
  return {input.layout, {stage.finish(colour.pixel())}};
}

Reading mean_gray(graph::Graph& graph, const Picture& input) {
  const auto gray = [&](const Values& pixel) { return Values{Colour(pixel, input).gray()}; };
  const StageId sum =
      totalled(graph, "mean", input, {gray, [](std::size_t, Value a, Value b) { return a + b; }});
  return [sum, from = input.stage()](StageBuilder& stage) {
    const Value width = to_float(stage.extent_of(from, 0));
    const Value area = width * to_float(stage.extent_of(from, 1));
    return only_pixel(stage, sum)[0] / area;
  };
}

std::vector<Filter> adjusting_filters() {
  return {
      {.name = "brightness",
       .summary = "Multiplies the colours, as torchvision does.",
       .parameters = {factor_parameter("0 gives black, and 1 changes nothing.")},
       .example = "brightness(1.2)",
       .apply = by_amount<&Colour::brighten>},
      {.name = "contrast",
       .summary = "Moves the colours away from the image's mean gray, as torchvision does.",
       .parameters = {factor_parameter("0 gives that gray, and 1 changes nothing.")},
       .example = "contrast(1.3)",
       .apply = scale_contrast},
      {.name = "saturation",
       .summary = "Moves each colour away from its own gray, as torchvision does.",
       .parameters = {factor_parameter("0 gives gray, and 1 changes nothing.")},
       .example = "saturation(1.5)",
       .apply = by_amount<&Colour::saturate>},
      {.name = "hue",
       .summary = "Turns the hues, as torchvision does.",
       .parameters = {{.name = "shift",
                       .help = "The share of a whole turn.",
                       .low = -0.5,
                       .high = 0.5,
                       .variable = true}},
       .example = "hue(0.1)",
       .apply = by_amount<&Colour::shift_hue>},
      {.name = "sharpness",
       .summary = "Moves each pixel away from a slight blur, as torchvision does.",
       .parameters = {factor_parameter("0 gives the blur, and 1 changes nothing.")},
       .example = "sharpness(2)",
       .apply = sharpness,
       .mixes_fields = true},
      {.name = "posterize",
       .summary = "Keeps only the highest bits of each colour sample.",
       .parameters = {{.name = "bits",
                       .kind = Kind::integer,
                       .help = "How many are kept.",
                       .low = 0,
                       .high = 16,
                       .variable = true}},
       .example = "posterize(3)",
       .apply = posterize},
      {.name = "solarize",
       .summary = "Inverts the colour samples from a level upwards.",
       .parameters = {{.name = "threshold",
                       .help = "The lowest level that is inverted.",
                       .low = 0,
                       .high = 1,
                       .variable = true}},
       .example = "solarize(0.5)",
       .apply = solarize},
      {.name = "autocontrast",
       .summary = "Stretches each colour channel from its least sample to its largest.",
       .example = "autocontrast",
       .apply = autocontrast},
      {.name = "erase",
       .summary = "Fills a rectangle.",
       .parameters = {edge_of_rectangle("x", "Its first column."),
                      edge_of_rectangle("y", "Its first row."),
                      edge_of_rectangle("width", "Its width."),
                      edge_of_rectangle("height", "Its height."), fill_parameter()},
       .example = "erase(10, 20, 64, 48, fill=0.5)",
       .apply = erase},
  };
}

}  // namespace gaso::filters
