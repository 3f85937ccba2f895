// Filters that compute each pixel's red, green and blue from all three.
#include <algorithm>

#include "base/error.hpp"
#include "filters/cube.hpp"
#include "filters/lookup.hpp"
#include "filters/numbers.hpp"
#include "filters/pictures.hpp"
#include "filters/registry.hpp"

namespace gaso::filters {
namespace {

using graph::Picture;
using ir::Value;
using ir::Values;

// `change` takes and gives red, green and blue as f32 on the samples' scale. Alpha is left alone.
Picture map_rgb(graph::Graph& graph, const std::string& name, const Picture& input,
                const std::function<Values(const Values&)>& change) {
  const Format& format = input.layout.format;
  if (is_gray(format)) {
    const Format rgb{format.has_alpha() ? Channels::rgba : Channels::rgb, format.type};
    fail<UsageError>("{} needs red, green and blue, but its input is {}; put convert({}) before it",
                     name, format.name(), rgb.name());
  }
  const auto changed = [&](Values pixel) {
    if (is_bgr(format)) std::swap(pixel[0], pixel[2]);
    const Values rgb = change({to_float(pixel[0]), to_float(pixel[1]), to_float(pixel[2])});
    for (std::size_t c = 0; c < 3; ++c) pixel[c] = nearest_sample(rgb[c], format.type);
    if (is_bgr(format)) std::swap(pixel[0], pixel[2]);
    return pixel;
  };
  return {input.layout, {map_pixels(graph, name, input.stage(), changed)}};
}

Picture color_matrix(const Context& context, const Picture& input, const Arguments& arguments) {
  const Literal& rows = arguments["rows"];
  const int width = rows.is_variable() ? 4 : static_cast<int>(rows.items.front().items.size());
  return map_rgb(context.graph, "color_matrix", input, [&](const Values& rgb) {
    ir::Builder& builder = *rgb.front().builder;
    Values result;
    for (int row = 0; row < 3; ++row) {
      const auto entry = [&](int c) {
        return number_value(builder, rows, row * width + c, 3 * width);
      };
      Value sum = width == 4 ? entry(3) * full_scale(input.layout.format.type) : builder.real(0);
      for (int c = 0; c < 3; ++c) {
        if (entry(c).constant() != 0.0) sum = fma(rgb[c], entry(c), sum);
      }
      result.push_back(sum);
    }
    return result;
  });
}

void check_colour_rows(const Literal& rows) {
  const std::size_t width = rows.items.front().items.size();
  if (rows.items.size() == 3 && (width == 3 || width == 4)) return;
  fail<UsageError>("there must be 3 rows of 3 numbers, or of 4 with an offset, not {} of {}",
                   rows.items.size(), width);
}

Values through_curves(Values rgb, const ColourTable& curves, double top) {
  for (std::size_t c = 0; c < 3; ++c) {
    std::vector<float> entries(curves.size);
    for (std::size_t i = 0; i < entries.size(); ++i) entries[i] = curves.colours[3 * i + c];
    const double scale = 1 / (curves.high[c] - curves.low[c]);
    rgb[c] = along_curve(fma(rgb[c], scale / top, -curves.low[c] * scale), entries);
  }
  return rgb;
}

Picture lut3d(const Context& context, const Picture& input, const Arguments& arguments) {
  const std::string& file = arguments.text("file");
  const Cube look =
      parse_cube(context.folder.read_text(file), context.folder.path_of(file).string());
  const double top = full_scale(input.layout.format.type);
  return map_rgb(context.graph, "lut3d", input, [&](Values rgb) {
    if (look.curves.size > 0) rgb = through_curves(rgb, look.curves, top);
    if (look.cube.size > 0)
      rgb = tetrahedral(rgb, look.cube, look.curves.size > 0 ? 1 : top,
                        input.layout.format.type == SampleType::u8 || context.depth == 8);
    for (Value& level : rgb) level = level * top;
    return rgb;
  });
}

}  // namespace

std::vector<Filter> colour_filters() {
  return {
      {.name = "color_matrix",
       .summary = "Multiplies red, green and blue by a matrix, and leaves alpha alone.",
       .parameters = {{.name = "rows",
                       .kind = Kind::matrix,
                       .help = "A row each for red, green and blue: three weights, then an "
                               "optional level to add.",
                       .variable = true,
                       .check = check_colour_rows}},
       .example = "color_matrix([[1.1, 0, 0], [0, 1, 0], [0, 0.1, 0.8]])",
       .apply = color_matrix},
      {.name = "lut3d",
       .summary =
           "Looks each colour up in a 3D table, in curves, or in both, and leaves alpha alone.",
       .parameters = {{.name = "file", .kind = Kind::file, .help = "The table, as a .cube file."}},
       .example = "lut3d(\"film.cube\")",
       .apply = lut3d},
  };
}

}  // namespace gaso::filters
