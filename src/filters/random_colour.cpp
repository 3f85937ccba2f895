// color_jitter, and the policies that choose among many filters. Their draws are torchvision's.
#include <algorithm>
#include <cmath>
#include <numbers>

#include "base/error.hpp"
#include "filters/adjust.hpp"
#include "filters/fill.hpp"
#include "filters/random_geometry.hpp"

namespace gaso::filters {
namespace {

using graph::Number;
using graph::Picture;
using graph::StageBuilder;

// The four steps come in any order. Contrast needs the mean of all before it, so it parts them into
// two halves. Each half is the same code for every order, with a factor of 1 for what it leaves
// out.
struct Jitter {
  enum Step : std::uint8_t { brightness, contrast, saturation, hue };
  // A half's numbers are brightness, saturation and brightness; the hue; those three again; and how
  // far into that it has to go: 0 for not at all, 1 up to the hue, and 2 to the end.
  enum Slot : std::uint8_t {
    hue_slot = 3,
    depth_slot = 7,
    half = 8,
    contrast_slot = 2 * half,
    count
  };

  void operator()(Draws& draws, Size /*size*/, std::span<double> found) const {
    std::array order{brightness, contrast, saturation, hue};
    for (int last = 3; last > 0; --last) std::swap(order[last], order[draws.whole(0, last)]);
    std::ranges::fill(found, 1);
    for (const int first : {0, +half}) found[first + hue_slot] = found[first + depth_slot] = 0;
    int first = 0;
    int next = 0;
    for (const Step step : order) {
      if (!is_used(step)) continue;
      const double amount = draws.between(ranges[step]);
      if (step == contrast) {
        found[contrast_slot] = amount;
        first = half;
        next = 0;
        continue;
      }
      next = step == hue ? hue_slot : step == saturation ? next / 4 * 4 + 1 : next;
      found[first + next++] = amount;
      found[first + depth_slot] = next > hue_slot ? 2 : 1;
    }
    found[half + depth_slot] = found[half + depth_slot] == 2;  // The contrast is always there.
  }

  bool is_used(Step step) const {
    return ranges[step] != std::array<double, 2>{step == hue ? 0.0 : 1.0, step == hue ? 0.0 : 1.0};
  }

  void apply(StageBuilder& stage, Colour& colour, std::span<const Number> numbers,
             bool has_hue) const {
    for (int slot = 0; slot < (has_hue ? depth_slot : hue_slot); ++slot) {
      const ir::Value amount = value_of(stage, numbers[slot], ir::Type::f32);
      if (slot == hue_slot)
        colour.shift_hue(amount);
      else if (slot % 2 == 1 && is_used(saturation))
        colour.saturate(amount);
      else if (slot % 2 == 0 && is_used(brightness))
        colour.brighten(amount);
    }
  }

  std::array<std::array<double, 2>, 4> ranges{};
};

Picture color_jitter(const Context& context, const Picture& input, const Arguments& arguments) {
  graph::Graph& graph = context.graph;
  Jitter jitter;
  for (int step = 0; const char* name : {"brightness", "contrast", "saturation", "hue"}) {
    const std::vector<double> given = arguments.numbers(name);
    const double none = step == Jitter::hue ? 0 : 1;
    const double least = step == Jitter::hue ? -given[0] : std::max(1 - given[0], 0.0);
    jitter.ranges[step++] =
        given.size() == 2 ? std::array{given[0], given[1]} : std::array{least, none + given[0]};
  }
  const std::vector<Number> numbers = drawn(context, input, Jitter::count, jitter);
  const auto half = [&](const Picture& from, std::size_t first, const Reading& mean,
                        std::vector<Picture> options) {
    for (const bool has_hue : {false, true}) {
      if (has_hue && !jitter.is_used(Jitter::hue)) continue;
      options.push_back(
          recoloured(graph, "color_jitter", from, [&](StageBuilder& stage, Colour& colour) {
            if (mean)
              colour.blend(mean(stage),
                           value_of(stage, numbers[Jitter::contrast_slot], ir::Type::f32));
            jitter.apply(stage, colour, std::span(numbers).subspan(first), has_hue);
          }));
      graph.pass_trail_on(0, from, options.back(), "");
    }
    return options.size() == 1
               ? options[0]
               : chosen_among(graph, numbers[first + Jitter::depth_slot], from, options);
  };
  const Picture before = half(input, 0, {}, {input});
  return jitter.is_used(Jitter::contrast) ? half(before, Jitter::half, mean_gray(graph, before), {})
                                          : before;
}

// The strongest form of each operation of a policy.
struct Policy {
  enum Option : std::uint8_t {
    none,
    warp,
    brightness,
    saturation,
    contrast,
    sharpness,
    posterize,
    solarize,
    autocontrast,
    equalize
  };
  enum Slot : std::uint8_t {
    option_slot = 6,
    factor_slot,
    bits_slot,
    threshold_slot,
    count
  };  // After a matrix.

  // `strength` is from 0 to 1.
  void draw(Draws& draws, Size size, double strength, std::span<double> found) const {
    constexpr int warps = 5;
    const int operation = draws.whole(0, equalize + warps - 1);
    const double amount = draws.happens(0.5) ? strength : -strength;
    Affine affine;
    std::array centre{(size.width - 1) / 2.0, (size.height - 1) / 2.0};
    if (operation == 1 || operation == 2) {
      affine.shear[operation - 1] = std::atan(shear * amount) * 180 / std::numbers::pi;
      centre = {-0.5, -0.5};
    } else if (operation == 3 || operation == 4) {
      affine.shift[operation - 3] =
          std::trunc((pixels + share * (operation == 3 ? size.width : size.height)) * amount);
    } else if (operation == warps) {
      affine.degrees = degrees * amount;
    }
    affine.write(centre, found);
    found[option_slot] =
        operation > warps ? operation - warps + warp : std::min<int>(operation, warp);
    found[factor_slot] = 1 + colour * amount;
    found[bits_slot] = 8 - std::rint(strength * bits);
    found[threshold_slot] = 1 - strength;
  }

  double shear, pixels, share, degrees, colour, bits;
};

Picture one_operation(const Context& context, const Picture& input, const Arguments& arguments,
                      std::span<const Number> numbers) {
  const auto given = [&](int slot) {
    return std::vector<Argument>{{"", as_argument(context.graph, numbers, slot)}};
  };
  std::vector<Picture> options{input, warped(context, input, arguments, numbers.first(6))};
  for (const char* name : {"brightness", "saturation", "contrast", "sharpness"})
    options.push_back(apply(name, context, input, given(Policy::factor_slot)));
  options.push_back(apply("posterize", context, input, given(Policy::bits_slot)));
  options.push_back(apply("solarize", context, input, given(Policy::threshold_slot)));
  options.push_back(apply("autocontrast", context, input));
  // Floats are counted as bytes, as they are in torchvision.
  const SampleType type = input.layout.format.type;
  const auto cast_to = [&](const Picture& picture, SampleType to) {
    return type == SampleType::u8 ? picture
                                  : apply("cast", context, picture, {{"", word(name_of(to))}});
  };
  options.push_back(cast_to(
      apply("equalize", context, cast_to(input, SampleType::u8), {{"like", word("pillow")}}),
      type));
  return chosen_among(context.graph, numbers[Policy::option_slot], input, std::move(options));
}

Picture trivial_augment(const Context& context, const Picture& input, const Arguments& arguments) {
  const auto sampler = [last = arguments.integer("bins") - 1](Draws& draws, Size size, auto found) {
    Policy{0.99, 32, 0, 135, 0.99, 6}.draw(draws, size, 1.0 * draws.whole(0, last) / last, found);
  };
  return one_operation(context, input, arguments, drawn(context, input, Policy::count, sampler));
}

Picture rand_augment(const Context& context, const Picture& input, const Arguments& arguments) {
  const int operations = arguments.integer("operations");
  const double strength = arguments.number("magnitude") / (arguments.integer("bins") - 1);
  const auto sampler = [strength](Draws& draws, Size size, auto found) {
    for (; !found.empty(); found = found.subspan(Policy::count))
      Policy{0.3, 0, 150.0 / 331, 30, 0.9, 4}.draw(draws, size, strength, found);
  };
  const std::vector<Number> numbers = drawn(context, input, operations * Policy::count, sampler);
  Picture result = input;
  for (std::span rest = numbers; !rest.empty(); rest = rest.subspan(Policy::count))
    result = one_operation(context, result, arguments, rest);
  return result;
}

void check_magnitude(const Arguments& arguments) {
  check_fill_or_border(arguments);
  if (arguments.number("magnitude") >= arguments.number("bins"))
    arguments.reject("magnitude", "the magnitude must be less than bins");
}

void check_jitter(const Literal& given) {
  const std::vector<double> ends = numbers_in(given);
  if (ends.size() == 1 ? ends[0] >= 0 : ends.size() == 2 && ends[0] <= ends[1]) return;
  fail<UsageError>("give the largest change, or a range such as [0.8, 1.5]");
}

}  // namespace

std::vector<Filter> random_colour_filters() {
  const auto jittered = [](std::string_view name, std::string_view help, double low, double high) {
    return Parameter{.name = name,
                     .kind = Kind::numbers,
                     .help = help,
                     .fallback = "0",
                     .low = low,
                     .high = high,
                     .check = check_jitter};
  };
  const Parameter bins{.name = "bins",
                       .kind = Kind::integer,
                       .help = "How many strengths there are.",
                       .fallback = "31",
                       .low = 2,
                       .high = 1000};
  return {
      {.name = "color_jitter",
       .summary =
           "Changes brightness, contrast, saturation and hue by random amounts, in a random order.",
       .parameters = {jittered("brightness",
                               "How far its factor may be from 1, or a range of factors.", 0, 1e5),
                      jittered("contrast", "Likewise.", 0, 1e5),
                      jittered("saturation", "Likewise.", 0, 1e5),
                      jittered("hue", "The largest shift, or a range of shifts.", -0.5, 0.5)},
       .example = "color_jitter(0.4, 0.4, 0.4, 0.1)",
       .apply = color_jitter,
       .draws = true},
      {.name = "trivial_augment",
       .summary =
           "Applies one of fourteen operations at a random strength, as TrivialAugmentWide does.",
       .parameters = with_warp_parameters({bins}, "nearest"),
       .example = "trivial_augment",
       .apply = trivial_augment,
       .check = check_fill_or_border,
       .draws = true},
      {.name = "rand_augment",
       .summary = "Applies several of those operations at one strength, as RandAugment does.",
       .parameters = with_warp_parameters({{.name = "operations",
                                            .kind = Kind::integer,
                                            .help = "How many are drawn.",
                                            .fallback = "2",
                                            .low = 1,
                                            .high = 8},
                                           {.name = "magnitude",
                                            .kind = Kind::integer,
                                            .help = "The strength, from 0.",
                                            .fallback = "9",
                                            .low = 0},
                                           bins},
                                          "nearest"),
       .example = "rand_augment(2, 9)",
       .apply = rand_augment,
       .check = check_magnitude,
       .draws = true},
  };
}

}  // namespace gaso::filters
