// Filters that compute each pixel's red, green and blue from all three.
#include <algorithm>

#include "base/error.hpp"
#include "base/files.hpp"
#include "filters/cube.hpp"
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

// The path from a cell's first corner to its last that steps along the largest fraction first.
// The tetrahedron of its four corners holds the point.
Values tetrahedral(const Values& rgb, const Cube& cube,
                   const std::shared_ptr<const ir::Table>& table, double top) {
  ir::Builder& builder = *rgb.front().builder;
  const double last = cube.size - 1;
  const std::array<double, 3> steps{3, 3.0 * cube.size, 3.0 * cube.size * cube.size};
  Value first = builder.integer(0);
  Values fractions;
  for (std::size_t c = 0; c < 3; ++c) {
    const double scale = last / (cube.high[c] - cube.low[c]);
    const Value place = clamp(fma(rgb[c], scale / top, -cube.low[c] * scale), 0, last);
    const Value cell = min(floor(place), last - 1);
    fractions.push_back(place - cell);
    first = first + to_int(cell) * steps[c];
  }
  const Value most = max(max(fractions[0], fractions[1]), fractions[2]);
  const Value least = min(min(fractions[0], fractions[1]), fractions[2]);
  const Value middle =
      clamp(fractions[2], min(fractions[0], fractions[1]), max(fractions[0], fractions[1]));
  const auto step_of = [&](Value fraction) {
    const Value blue = builder.constant(ir::Type::i32, steps[2]);
    return select(equal(fractions[0], fraction), steps[0],
                  select(equal(fractions[1], fraction), steps[1], blue));
  };
  const double diagonal = steps[0] + steps[1] + steps[2];
  const Values corners{first, first + step_of(most), first + (diagonal - step_of(least)),
                       first + diagonal};
  const Values weights{1 - most, most - middle, middle - least, least};
  Values result;
  for (int c = 0; c < 3; ++c) {
    Value sum = builder.table(table, corners[0] + c) * weights[0];
    for (std::size_t k = 1; k < 4; ++k)
      sum = fma(builder.table(table, corners[k] + c), weights[k], sum);
    result.push_back(sum * top);
  }
  return result;
}

Picture lut3d(const Context& context, const Picture& input, const Arguments& arguments) {
  const std::filesystem::path file = context.folder / arguments.text("file");
  const Cube cube = parse_cube(read_text_file(file), file.string());
  const auto table = ir::Table::of(cube.colours);
  return map_rgb(context.graph, "lut3d", input, [&](const Values& rgb) {
    return tetrahedral(rgb, cube, table, full_scale(input.layout.format.type));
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
       .summary = "Looks each colour up in a 3D table, and leaves alpha alone.",
       .parameters = {{.name = "file", .kind = Kind::file, .help = "The table, as a .cube file."}},
       .example = "lut3d(\"film.cube\")",
       .apply = lut3d},
  };
}

}  // namespace gaso::filters
