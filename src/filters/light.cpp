// Filters that work on the light that samples stand for.
#include <algorithm>
#include <cmath>
#include <utility>

#include "base/error.hpp"
#include "filters/gamut.hpp"
#include "filters/pictures.hpp"
#include "filters/registry.hpp"
#include "filters/transfer.hpp"
#include "graph/levels.hpp"
#include "ir/math.hpp"

namespace gaso::filters {
namespace {

using graph::Picture;
using ir::Value;
using ir::Values;

// In cd/m². BT.2408 puts SDR's white here in HDR.
constexpr double sdr_white = 203;
constexpr double usual_peak = 1000;

std::size_t colour_count(const Format& format) { return is_gray(format) ? 1 : 3; }

Picture linearize(const Context& context, const Picture& input, const Arguments&) {
  const Format& format = input.layout.format;
  const Transfer transfer = transfer_of(input.layout.tags);
  Layout layout = input.layout;
  layout.format.type = SampleType::f32;
  layout.tags.transfer = Transfer::linear;
  if (transfer != Transfer::linear) layout.tags.former_transfer = transfer;
  const auto change = [&](Values pixel) {
    for (std::size_t c = 0; c < pixel.size(); ++c) {
      pixel[c] = sample_to_light(pixel[c], format.type,
                                 c < colour_count(format) ? transfer : Transfer::linear);
    }
    return pixel;
  };
  return {layout, {map_pixels(context.graph, "linearize", input.stage(), change)}};
}

Picture delinearize(const Context& context, const Picture& input, const Arguments& arguments) {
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
  tags.transfer = transfer_of(tags);
  if (tags.transfer < Transfer::pq) tags.peak = 0;
  const auto change = [&](Values pixel) {
    for (Value& sample : std::span(pixel).first(colour_count(format))) {
      const Value light = graph::to_level(sample, format.type);
      sample = graph::from_level(from_light(light, tags.transfer), format.type);
    }
    return pixel;
  };
  return {layout, {map_pixels(context.graph, "delinearize", input.stage(), change)}};
}

Value weighted(const std::array<double, 3>& weights, const Values& rgb) {
  return fma(rgb[0], weights[0], fma(rgb[1], weights[1], rgb[2] * weights[2]));
}

Values scaled(Values rgb, Value factor) {
  for (Value& light : rgb) light = light * factor;
  return rgb;
}

// What HLG's display makes of the scene's light, as a share of its peak.
Values displayed(const Values& scene, double peak) {
  const double gamma = 1.2 + 0.42 * std::log10(peak / 1000);
  const Value luminance = max(weighted({0.2627, 0.678, 0.0593}, scene), 1e-12);
  return scaled(scene, pow(luminance, luminance.builder->real(gamma - 1)));
}

// A colour that BT.709 lacks loses its negative parts but keeps its luminance. Mixing in gray
// instead would turn deep reds pink.
Values in_bt709(const Values& rgb, Primaries primaries) {
  if (primaries == Primaries::bt709) return rgb;
  Values result;
  for (const auto& row : to_bt709(primaries)) result.push_back(weighted(row, rgb));
  constexpr std::array weights{0.2126, 0.7152, 0.0722};
  const Value luminance = weighted(weights, result);
  for (Value& light : result) light = max(light, 0);
  return scaled(result, luminance / max(weighted(weights, result), 1e-30));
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
  Primaries primaries;
  double peak;   // In cd/m², as is
  double white;  // the luminance of level 1.
};

HdrSource source_of(const Tags& tags, const Arguments& arguments) {
  if (tags.transfer == Transfer::unspecified) {
    fail<UsageError>(
        "tonemap needs to know its input's curve, which is not tagged; put assume(transfer=pq) or "
        "assume(transfer=hlg) before it");
  }
  const bool was_curved = tags.former_transfer != Transfer::unspecified;
  const Transfer curve =
      tags.transfer == Transfer::linear && was_curved ? tags.former_transfer : tags.transfer;
  HdrSource source{curve, tags.primaries, sdr_white, sdr_white};
  if (source.primaries == Primaries::unspecified) {
    source.primaries = curve >= Transfer::pq ? Primaries::bt2020 : Primaries::bt709;
  }
  if (curve == Transfer::pq) source.peak = source.white = pq_white;
  if (curve == Transfer::hlg || curve == Transfer::linear) source.peak = usual_peak;
  if (curve == Transfer::pq && tags.peak > 0) source.peak = std::min<double>(tags.peak, pq_white);
  if (arguments.has("peak")) source.peak = arguments.number("peak");
  if (curve == Transfer::hlg) source.white = source.peak;
  return source;
}

Values in_sdr(Values rgb, const HdrSource& source) {
  for (Value& light : rgb) light = clamp(light, 0, 1e6);
  if (source.curve == Transfer::hlg) rgb = displayed(rgb, source.peak);
  rgb = in_bt709(rgb, source.primaries);
  // One factor for all three keeps the hue, and taking it from the largest keeps them in range.
  const Value largest = max(max(max(rgb[0], rgb[1]), rgb[2]), 1e-20);
  const Value shown = compressed(largest * (source.white / pq_white), source.peak);
  rgb = scaled(rgb, shown * (pq_white / sdr_white) / largest);
  for (Value& light : rgb) light = from_light(clamp(light, 0, 1), Transfer::bt1886);
  return rgb;
}

Picture tonemap(const Context& context, const Picture& input, const Arguments& arguments) {
  const Format& format = input.layout.format;
  const HdrSource source = source_of(input.layout.tags, arguments);
  Layout layout = input.layout;
  layout.tags.transfer = Transfer::bt1886;
  layout.tags.former_transfer = Transfer::unspecified;
  layout.tags.primaries = Primaries::bt709;
  layout.tags.peak = 0;
  if (layout.tags.matrix != Matrix::unspecified) layout.tags.matrix = Matrix::bt709;
  const auto change = [&](Values pixel) {
    const auto channel = [&](std::size_t c) {
      return is_gray(format) ? 0 : is_bgr(format) ? 2 - c : c;
    };
    Values rgb;
    for (std::size_t c = 0; c < 3; ++c) {
      rgb.push_back(sample_to_light(pixel[channel(c)], format.type, input.layout.tags.transfer));
    }
    rgb = in_sdr(rgb, source);
    for (std::size_t c = 0; c < 3; ++c) pixel[channel(c)] = graph::from_level(rgb[c], format.type);
    return pixel;
  };
  return {layout, {map_pixels(context.graph, "tonemap", input.stage(), change)}};
}

}  // namespace

std::vector<Filter> light_filters() {
  return {
      {.name = "linearize",
       .summary = "Takes off the image's transfer curve, and gives linear light as f32.",
       .example = "linearize | resize(scale=0.5) | delinearize",
       .apply = linearize},
      {.name = "delinearize",
       .summary = "Puts a transfer curve on linear light.",
       .parameters = {transfer_parameter(Transfer::srgb, "the one that linearize took off")},
       .example = "linearize | delinearize(srgb)",
       .apply = delinearize},
      {.name = "tonemap",
       .summary = "Turns HDR into SDR BT.709, by the curve of BT.2390.",
       .parameters = {{.name = "peak",
                       .help = "The luminance that becomes white, in nits.",
                       .otherwise = "from the tags",
                       .low = 100,
                       .high = pq_white}},
       .example = "assume(transfer=pq) | tonemap(peak=1000)",
       .apply = tonemap},
  };
}

}  // namespace gaso::filters
