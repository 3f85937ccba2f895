// Filters that work on the light that samples stand for.
#include <algorithm>
#include <cmath>
#include <utility>

#include <optional>
#include "base/error.hpp"
#include "colour/profiles.hpp"
#include "filters/light.hpp"
#include "filters/lookup.hpp"
#include "filters/pictures.hpp"
#include "filters/registry.hpp"
#include "filters/transfer.hpp"
#include "filters/yuv/routes.hpp"
#include "graph/levels.hpp"
#include "ir/math.hpp"

namespace gaso::filters {
namespace {

using graph::Picture;
using ir::Value;
using ir::Values;

constexpr double usual_peak = 1000;

// `change` takes the samples of red, green and blue, and gives their levels. Gray stands for all.
Picture map_colour(graph::Graph& graph, std::string name, const Picture& input, const Layout& to,
                   const std::function<Values(const Values&)>& change) {
  const Format& format = input.layout.format;
  const auto channel = [&](std::size_t c) {
    return is_gray(format) ? 0 : is_bgr(format) ? 2 - c : c;
  };
  const auto changed = [&](const Values& pixel) {
    Values result = converted(pixel, format, to.format);
    const Values rgb = change({pixel[channel(0)], pixel[channel(1)], pixel[channel(2)]});
    for (const std::size_t c : {0, 2, 1}) {
      result[channel(c)] = graph::from_level(rgb[c], to.format.type);
    }
    return result;
  };
  return {to, {map_pixels(graph, std::move(name), input.stage(), changed)}};
}

Values lights_of(Values rgb, SampleType type, const colour::Space& space) {
  for (std::size_t c = 0; c < 3; ++c) rgb[c] = sample_to_light(rgb[c], type, space.curves[c]);
  return rgb;
}

Values levels_of(Values rgb, const colour::Space& space) {
  for (std::size_t c = 0; c < 3; ++c) rgb[c] = from_light(rgb[c], space.curves[c]);
  return rgb;
}

// A profile of tables has no curves that could be taken off.
Picture with_curves(graph::Graph& graph, const Picture& input) {
  if (colour::space_of(input.layout.tags)) return input;
  return in_colours_of(graph, input, colour::srgb_tags(), SampleType::f32);
}

Picture linearize(const Context& context, const Picture& given, const Arguments&) {
  const Picture input = with_curves(context.graph, given);
  const Transfer transfer = transfer_of(input.layout.tags);
  Layout layout = input.layout;
  layout.format.type = SampleType::f32;
  layout.tags.transfer = Transfer::linear;
  if (transfer != Transfer::linear) layout.tags.former_transfer = transfer;
  return map_colour(context.graph, "linearize", input, layout, [&](const Values& rgb) {
    return lights_of(rgb, input.layout.format.type, colour::space_of(input.layout.tags).value());
  });
}

Picture delinearize(const Context& context, const Picture& given, const Arguments& arguments) {
  const Picture input = with_curves(context.graph, given);
  const Format& format = input.layout.format;
  Layout layout = input.layout;
  Tags& tags = layout.tags;
  if (tags.transfer > Transfer::linear) {
    fail<UsageError>(
        "delinearize takes linear light, but its input is tagged with a curve; put linearize "
        "before it, or assume(transfer=linear) if the tag is wrong");
  }
  tags.transfer = std::exchange(tags.former_transfer, Transfer::unspecified);
  if (arguments.has("transfer")) {
    tags.transfer = Transfer(static_cast<int>(Transfer::srgb) + arguments.choice<int>("transfer"));
  }
  const bool has_own_curves = tags.profile && !arguments.has("transfer");
  tags.transfer = has_own_curves ? Transfer::unspecified : transfer_of(tags);
  if (tags.transfer < Transfer::pq) tags.peak = 0;
  return map_colour(context.graph, "delinearize", input, layout, [&](Values rgb) {
    for (Value& sample : rgb) sample = graph::to_level(sample, format.type);
    return levels_of(rgb, colour::space_of(tags).value());
  });
}

Value weighted(const std::array<double, 3>& weights, const Values& rgb) {
  return fma(rgb[0], weights[0], fma(rgb[1], weights[1], rgb[2] * weights[2]));
}

Values scaled(Values rgb, Value factor) {
  for (Value& light : rgb) light = light * factor;
  return rgb;
}

Values transformed(const Values& rgb, const colour::Rows& rows) {
  return {weighted(rows[0], rgb), weighted(rows[1], rgb), weighted(rows[2], rgb)};
}

double hlg_gamma(double peak) { return 1.2 + 0.42 * std::log10(peak / 1000); }

bool is_identity(const colour::Rows& rows) {
  return rows == colour::Rows{{{1, 0, 0}, {0, 1, 0}, {0, 0, 1}}};
}

// A colour that BT.709 lacks loses its negative parts but keeps its luminance. Mixing in gray
// instead would turn deep reds pink.
Values in_bt709(const Values& rgb, const colour::Space& space) {
  const colour::Rows rows = colour::conversion(space, colour::space_of({}).value());
  if (is_identity(rows)) return rgb;
  Values result = transformed(rgb, rows);
  constexpr std::array weights{0.2126, 0.7152, 0.0722};
  const Value luminance = weighted(weights, result);
  for (Value& light : result) light = max(light, 0);
  return scaled(result, luminance * (1 / clamp(weighted(weights, result), 1e-30, 1e30)));
}

// BT.2390's EETF with black at 0, on light in PQ's unit: a line up to a knee, and then a spline
// that arrives level at SDR's white.
Value compressed(Value light, double peak) {
  if (peak <= sdr_white) return min(light, sdr_white / pq_white);
  const auto signal_of = [&](double luminance) {
    return from_light(light.builder->real(luminance / pq_white), Transfer::pq).constant().value();
  };
  const double top = signal_of(peak);
  const double white = signal_of(sdr_white);
  const double knee = 1.5 * white - 0.5 * top;
  // With that knee, the Hermite spline is a plain cube.
  const Value rest = clamp((top - from_light(light, Transfer::pq)) * (1 / (top - knee)), 0, 1);
  const Value bent = to_light(fma(rest * rest * rest, knee - white, white), Transfer::pq);
  return select(rest < 1, bent, light);
}

// How an image's light is to be read.
struct HdrSource {
  Transfer curve;
  colour::Space space;
  double peak;   // In cd/m², as is
  double white;  // the luminance of level 1.
};

HdrSource source_of(const Tags& tags, std::optional<double> peak) {
  if (tags.transfer == Transfer::unspecified) {
    fail<UsageError>(
        "tonemap needs to know its input's curve, which is not tagged; put assume(transfer=pq) or "
        "assume(transfer=hlg) before it");
  }
  const Transfer curve = colour::coding_of(tags);
  HdrSource source{curve, colour::space_of(tags).value(), sdr_white, sdr_white};
  if (curve == Transfer::pq) source.peak = source.white = pq_white;
  if (curve == Transfer::hlg || curve == Transfer::linear) source.peak = usual_peak;
  if (curve == Transfer::pq && tags.peak > 0) source.peak = std::min<double>(tags.peak, pq_white);
  source.peak = peak.value_or(source.peak);
  if (curve == Transfer::hlg) source.white = source.peak;
  return source;
}

// A result of up to this many bits needs its curves only to a ten-thousandth.
constexpr int deepest_rough_result = 12;

Values hdr_lights_of(Values rgb, SampleType type, const HdrSource& source, bool is_rough) {
  if (!is_rough || source.curve != Transfer::pq || type == SampleType::u8)
    return lights_of(rgb, type, source.space);
  for (Value& sample : rgb) {
    sample = along_cubics(graph::to_level(sample, type) + 1, 1, 2, 256,
                          [](Value place) { return to_light(place - 1, Transfer::pq); });
  }
  return rgb;
}

Values in_sdr(Values rgb, const HdrSource& source, bool is_rough) {
  for (Value& light : rgb) light = clamp(light, 0, 1e6);
  if (source.curve == Transfer::hlg) rgb = hlg_displayed(rgb, hlg_gamma(source.peak));
  rgb = in_bt709(rgb, source.space);
  // One factor for all three keeps the hue, and taking it from the largest keeps them in range.
  const Value largest = max(max(max(rgb[0], rgb[1]), rgb[2]), 1e-20);
  const auto factor_for = [&](Value light) {
    const Value shown = compressed(light * (source.white / pq_white), source.peak);
    return shown * (pq_white / sdr_white) / light;
  };
  // Just above SDR's white, the spline is too short for the pieces of a table.
  const bool looks_up =
      is_rough && source.peak >= 2 * sdr_white && source.curve != Transfer::linear;
  rgb = scaled(rgb,
               looks_up ? along_cubics(largest, 0x1p-12, 4, 32, factor_for) : factor_for(largest));
  for (Value& light : rgb) {
    light = is_rough ? ir::rough_pow(clamp(light, 0x1p-60, 1), 1 / 2.4)
                     : from_light(clamp(light, 0, 1), Transfer::bt1886);
  }
  return rgb;
}

// `depth` is that of the YUV that the result becomes, or 0.
Picture tone_mapped(graph::Graph& graph, const Picture& input, std::optional<double> peak,
                    SampleType type, int depth = 0) {
  const bool is_rough = type == SampleType::u8 || (depth > 0 && depth <= deepest_rough_result);
  const HdrSource source = source_of(input.layout.tags, peak);
  Layout layout = input.layout;
  layout.format.type = type;
  layout.tags = colour::with_colours_of(
      layout.tags, {.transfer = Transfer::bt1886, .primaries = Primaries::bt709});
  if (layout.tags.matrix != Matrix::unspecified) layout.tags.matrix = Matrix::bt709;
  return map_colour(graph, "tonemap", input, layout, [&](const Values& rgb) {
    return in_sdr(hdr_lights_of(rgb, input.layout.format.type, source, is_rough), source, is_rough);
  });
}

Picture tonemap(const Context& context, const Picture& input, const Arguments& arguments) {
  const auto peak = arguments.has("peak") ? std::optional(arguments.number("peak")) : std::nullopt;
  return tone_mapped(context.graph, with_curves(context.graph, input), peak,
                     input.layout.format.type, context.depth);
}

// From SDR's light to what linearize would give for HDR that looks the same.
Values in_hdr(const Values& rgb, Transfer coding) {
  ir::Builder& builder = *rgb[0].builder;
  if (coding == Transfer::pq) return scaled(rgb, builder.real(sdr_white / pq_white));
  return hlg_displayed(scaled(rgb, builder.real(sdr_white / usual_peak)),
                       1 / hlg_gamma(usual_peak));
}

Tags target_of(const Context& context, const Literal& profile) {
  if (profile.kind == Literal::Kind::word) {
    return {.transfer = Transfer::srgb,
            .primaries = profile.text == "srgb" ? Primaries::bt709 : Primaries::display_p3};
  }
  // JPEG holds no larger one.
  constexpr std::size_t largest_profile = 16 << 20;
  Tags tags{.profile = IccProfile(context.folder.read_bytes(profile.text, largest_profile))};
  colour::Space space = colour::space_of({}).value();
  if (colour::read_profile(tags.profile, space) == colour::ProfileKind::unusable) {
    fail("'{}' is not an ICC profile for RGB or gray, or is damaged",
         context.folder.path_of(profile.text).string());
  }
  return tags;
}

Picture to_profile(const Context& context, const Picture& input, const Arguments& arguments) {
  const Tags target = target_of(context, arguments["profile"]);
  const Format& format = input.layout.format;
  if (!is_gray(format) && colour::is_profile_for(target.profile.bytes(), true)) {
    arguments.reject("profile", "this profile is for gray; put convert(gray8) before it");
  }
  Picture result = in_colours_of(context.graph, input, target, format.type);
  Matrix& matrix = result.layout.tags.matrix;
  if (matrix == Matrix::bt2020) matrix = Matrix::bt709;
  return result;
}

}  // namespace

double light_of_white(Transfer coding) {
  if (coding == Transfer::pq) return sdr_white / pq_white;
  return coding == Transfer::hlg ? std::pow(sdr_white / usual_peak, 1 / hlg_gamma(usual_peak)) : 1;
}

Picture in_colours_of(graph::Graph& graph, const Picture& input, const Tags& model,
                      SampleType type) {
  const Tags& tags = input.layout.tags;
  const auto from = [&](const Picture& step) { return in_colours_of(graph, step, model, type); };
  if (colour::is_hdr(tags)) return from(tone_mapped(graph, input, std::nullopt, SampleType::f32));

  const SampleType given = input.layout.format.type;
  Layout layout = input.layout;
  layout.format.type = type;
  layout.tags = colour::with_colours_of(tags, model);
  const std::optional<colour::Space> source = colour::space_of(colour::as_shown(tags));
  const std::optional<colour::Space> target = colour::space_of(colour::as_shown(model));
  if (source && target) {
    const colour::Rows rows = colour::conversion(*source, *target);
    return map_colour(graph, "to_profile", input, layout, [&](Values rgb) {
      rgb = lights_of(rgb, given, *source);
      if (!is_identity(rows) && !is_gray(layout.format)) rgb = transformed(rgb, rows);
      if (colour::is_hdr(model)) rgb = in_hdr(rgb, colour::coding_of(model));
      return levels_of(rgb, *target);
    });
  }
  // A cube is too coarse for linear light, and a profile cannot describe HDR.
  const Tags& plain = source ? tags : model;
  if (plain.transfer == Transfer::linear || colour::is_hdr(plain)) {
    return from(in_colours_of(graph, input, colour::srgb_tags(), SampleType::f32));
  }
  constexpr int side = 33;  // As Little CMS's own.
  const ColourTable cube{
      .size = side,
      .colours = colour::sample_conversion(colour::as_shown(tags), colour::as_shown(model), side)};
  return map_colour(graph, "to_profile", input, layout, [&](Values rgb) {
    for (Value& sample : rgb) sample = to_float(sample);
    return tetrahedral(rgb, cube, full_scale(given), type == SampleType::u8);
  });
}

std::vector<Filter> light_filters() {
  return {
      {.name = "linearize",
       .summary = "Takes off the image's transfer curve, and gives linear light as f32.",
       .example = "linearize | resize(scale=0.5) | delinearize",
       .apply = linearize,
       .on_yuv = yuv::stay_in_rgb,
       .reads_colour_tags = true},
      {.name = "delinearize",
       .summary = "Puts a transfer curve on linear light.",
       .parameters = {transfer_parameter(Transfer::srgb, "the one that linearize took off")},
       .example = "linearize | delinearize(srgb)",
       .apply = delinearize,
       .reads_colour_tags = true},
      {.name = "tonemap",
       .summary = "Turns HDR into SDR BT.709, by the curve of BT.2390.",
       .parameters = {{.name = "peak",
                       .help = "The luminance that becomes white, in nits.",
                       .otherwise = "from the tags",
                       .low = 100,
                       .high = pq_white}},
       .example = "assume(transfer=pq) | tonemap(peak=1000)",
       .apply = tonemap,
       .reads_colour_tags = true},
      {.name = "to_profile",
       .summary = "Converts the colours to another colour space, so that they look the same.",
       .parameters = {{.name = "profile",
                       .kind = Kind::file,
                       .help = "The colour space, or an ICC profile's file.",
                       .choices = {"srgb", "display_p3"}}},
       .example = "to_profile(srgb)",
       .apply = to_profile,
       .reads_colour_tags = true},
  };
}

}  // namespace gaso::filters
