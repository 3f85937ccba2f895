// Filters that change how an image is stored or labelled.
#include <algorithm>

#include "base/error.hpp"
#include "filters/pictures.hpp"
#include "filters/registry.hpp"
#include "filters/transfer.hpp"
#include "filters/yuv/convert.hpp"
#include "graph/levels.hpp"

namespace gaso::filters {
namespace {

using graph::Picture;
using ir::Value;
using ir::Values;

Value rescaled(Value sample, SampleType from, SampleType to) {
  if (from == to) return sample;
  if (from == SampleType::u8 && to == SampleType::u16) return sample * 257;
  if (from == SampleType::u16 && to == SampleType::u8) return floor_div(sample + 128, 257);
  return graph::from_level(graph::to_level(sample, from), to);
}

Value gray_of(const Values& rgb, SampleType from, SampleType to) {
  const double scale = 1.0 * full_scale(to) / full_scale(from);
  const Value sum = fma(to_float(rgb[0]), 0.299 * scale,
                        fma(to_float(rgb[1]), 0.587 * scale, to_float(rgb[2]) * (0.114 * scale)));
  return graph::quantize(sum, to);
}

// From one gray sample, or from red, green and blue, all of the format's type.
Values arranged(Values colour, std::optional<Value> alpha, const Format& format) {
  if (!is_gray(format)) colour.resize(3, Value(colour.front()));
  if (is_bgr(format)) std::ranges::reverse(colour);
  if (!format.has_alpha()) return colour;
  const Value first = colour.front();
  colour.push_back(alpha ? *alpha : first.builder->constant(first.type(), full_scale(format.type)));
  return colour;
}

Picture from_rgb(graph::Graph& graph, std::string name, const Picture& input, const Format& to) {
  const Format& from = input.layout.format;
  Picture result = input;
  result.layout = in_format(input.layout, to);
  if (from.channels == to.channels && from.type == to.type) return result;
  result.stages = {map_pixels(graph, std::move(name), input.stage(),
                              [&](const Values& pixel) { return converted(pixel, from, to); })};
  return result;
}

// The choices follow their enumerations, but leave out `unspecified`.
Layout with_given_tags(Layout layout, const Arguments& arguments) {
  Tags& tags = layout.tags;
  if (arguments.has("matrix")) tags.matrix = Matrix(1 + arguments.choice<int>("matrix"));
  if (arguments.has("range")) tags.range = Range(1 + arguments.choice<int>("range"));
  if (arguments.has("siting")) tags.siting = arguments.choice<Siting>("siting");
  if (arguments.has("transfer")) {
    tags.transfer = Transfer(1 + arguments.choice<int>("transfer"));
    if (tags.transfer != Transfer::linear) tags.former_transfer = Transfer::unspecified;
  }
  if (arguments.has("primaries")) {
    tags.primaries = Primaries(1 + arguments.choice<int>("primaries"));
    tags.profile = {};
  }
  if (arguments.has("fields")) tags.field_order = arguments.choice<FieldOrder>("fields");
  return layout;
}

Picture convert(const Context& context, const Picture& input, const Arguments& arguments) {
  const bool from_yuv = input.layout.format.is_yuv();
  const Format to = arguments.format("format");
  const auto method = arguments.choice<yuv::Chroma>("chroma");
  Layout layout = with_given_tags(input.layout, arguments);
  if (!to.is_yuv()) {
    if (!from_yuv) return from_rgb(context.graph, "convert", input, to);
    Picture labelled = input;
    labelled.layout = layout;
    return yuv::to_rgb(context.graph, labelled, to, method);
  }
  layout.format = to;
  layout.tags.alpha = Alpha::independent;
  if (layout.tags.matrix == Matrix::unspecified && layout.tags.primaries == Primaries::bt2020) {
    layout.tags.matrix = Matrix::bt2020;
  }
  layout = with_guessed_tags(layout);
  if (from_yuv) return yuv::recoded(context.graph, input, layout, method);
  return yuv::from_rgb(context.graph, input, layout, yuv::chroma_grid(layout), method);
}

// The upper half of a float, rounded to the nearest and ties to even.
ir::Value bf16_bits(ir::Value level) {
  const ir::Value bits = bitcast(ir::Type::i32, level);
  return select(equal(level, level), ((bits + 0x7FFF + ((bits >> 16) & 1)) >> 16) & 0xFFFF, 0x7FC0);
}

Picture cast_to_bf16(graph::Graph& graph, const Picture& input) {
  Layout layout = input.layout;
  if (layout.format.is_yuv())
    fail<UsageError>("bf16 is for gray or RGB; put convert(rgb32f) before it");
  layout.format.type = SampleType::bf16;
  return {layout, {map_pixels(graph, "cast", input.stage(), [&](ir::Values pixel) {
            for (ir::Value& sample : pixel)
              sample = bf16_bits(graph::to_level(sample, input.layout.format.type));
            return pixel;
          })}};
}

Picture cast(const Context& context, const Picture& input, const Arguments& arguments) {
  if (arguments.text("type") == "bf16") return cast_to_bf16(context.graph, input);
  Layout layout = input.layout;
  Format& format = layout.format;
  format.type = arguments.choice<SampleType>("type");
  if (!format.is_yuv()) return from_rgb(context.graph, "cast", input, format);
  format.depth = 0;
  if (is_float(format.type)) format.packing = Packing::planar;
  return yuv::recoded(context.graph, input, layout, yuv::Chroma::bilinear);
}

Picture planar(const Context& context, const Picture& input, const Arguments&) {
  Picture result = input;
  result.layout.format.packing = Packing::planar;
  if (!input.layout.format.is_yuv()) return result;
  return yuv::recoded(context.graph, input, result.layout, yuv::Chroma::bilinear);
}

Picture assume(const Context&, const Picture& input, const Arguments& arguments) {
  Picture result = input;
  Layout& layout = result.layout = with_given_tags(input.layout, arguments);
  if (arguments.has("alpha")) layout.tags.alpha = arguments.choice<Alpha>("alpha");
  if (!arguments.has("order") || is_gray(layout.format)) return result;
  if (layout.format.is_yuv()) {
    arguments.reject("order", fmt::format("{} has no order of red and blue; use convert instead",
                                          layout.format.name()));
  }
  const bool bgr = arguments.text("order") == "bgr";
  layout.format.channels = layout.format.has_alpha() ? (bgr ? Channels::bgra : Channels::rgba)
                                                     : (bgr ? Channels::bgr : Channels::rgb);
  return result;
}

Parameter label(std::string_view name, std::vector<std::string_view> choices,
                std::string_view help) {
  return {.name = name,
          .kind = Kind::choice,
          .help = help,
          .otherwise = "the image's own",
          .choices = std::move(choices)};
}

}  // namespace

Values converted(Values pixel, const Format& from, const Format& to) {
  std::optional<Value> alpha;
  if (from.has_alpha()) {
    alpha = rescaled(pixel.back(), from.type, to.type);
    pixel.pop_back();
  }
  if (is_bgr(from)) std::ranges::reverse(pixel);
  if (is_gray(to) && !is_gray(from)) {
    return arranged({gray_of(pixel, from.type, to.type)}, alpha, to);
  }
  for (Value& sample : pixel) sample = rescaled(sample, from.type, to.type);
  return arranged(pixel, alpha, to);
}

std::vector<Filter> format_filters() {
  const Parameter matrix =
      label("matrix", {"bt601", "bt709", "bt2020"}, "The standard that the YUV follows.");
  const Parameter range = label("range", {"limited", "full"},
                                "Whether YUV luma spans 16 to 235 or 0 to 255, in 8 bits.");
  const Parameter siting =
      label("siting", {"left", "center", "top_left", "top", "bottom_left", "bottom"},
            "Where a subsampled chroma sample lies among its luma samples.");
  return {
      {.name = "cast",
       .summary = "Changes the sample type, keeping levels: 255 as u8 is 1.0 as f32.",
       .parameters = {{.name = "type",
                       .kind = Kind::choice,
                       .help = "The new sample type.",
                       .choices = {"u8", "u16", "f16", "f32", "bf16"}}},
       .example = "cast(f32)",
       .apply = cast,
       .takes_yuv = true},
      {.name = "convert",
       .summary = "Converts between gray, RGB and YUV formats.",
       .parameters = {{.name = "format", .kind = Kind::format, .help = "The new format."},
                      matrix,
                      range,
                      {.name = "chroma",
                       .kind = Kind::choice,
                       .help = "How subsampled chroma is enlarged or shrunk.",
                       .fallback = "bilinear",
                       .choices = {"bilinear", "nearest"}},
                      siting},
       .example = "convert(rgb8)",
       .apply = convert,
       .takes_yuv = true,
       .sets_yuv_tags = true},
      {.name = "planar",
       .summary = "Stores each channel in a plane of its own, as neural networks expect.",
       .example = "planar",
       .apply = planar,
       .takes_yuv = true,
       .takes_bf16 = true},
      {.name = "assume",
       .summary = "Relabels the image without changing a sample.",
       .parameters = {label("alpha", {"independent", "straight"},
                            "Whether blending weights colour by alpha (straight) or does not."),
                      label("order", {"rgb", "bgr"}, "The order that the channels are really in."),
                      matrix, range, transfer_parameter(Transfer::linear, "the image's own"),
                      label("primaries",
                            {"bt601_525", "bt601_625", "bt709", "bt2020", "display_p3"},
                            "Which red, green and blue the colours are made of."),
                      siting,
                      label("fields", {"progressive", "top_first", "bottom_first"},
                            "Whether the rows are interlaced, and which field is the earlier.")},
       .example = "assume(alpha=straight)",
       .apply = assume,
       .takes_yuv = true,
       .reads_colour_tags = true,
       .sets_yuv_tags = true},
  };
}

}  // namespace gaso::filters
