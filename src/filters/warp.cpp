// Filters that fetch each pixel from a place that a matrix or a map gives.
#include <algorithm>
#include <array>
#include <bit>
#include <cmath>
#include <numbers>

#include "base/error.hpp"
#include "filters/call_numbers.hpp"
#include "filters/fill.hpp"
#include "filters/interpolate.hpp"
#include "filters/names.hpp"
#include "filters/numbers.hpp"
#include "filters/pictures.hpp"
#include "filters/precise.hpp"
#include "filters/registry.hpp"
#include "filters/user_result.hpp"
#include "filters/varying/routes.hpp"
#include "filters/yuv/geometry.hpp"

namespace gaso::filters {
namespace {

using graph::Picture;
using graph::StageBuilder;
using ir::Value;

// Three rows of three, which act on (x, y, 1).
template <class Number>
using Transform = std::array<Number, 9>;

struct Source {
  Position x;
  Position y;
};

// The inverse times the determinant.
Transform<double> adjugate(const Transform<double>& matrix) {
  const auto at = [&](int row, int column) { return matrix[row % 3 * 3 + column % 3]; };
  Transform<double> result{};
  for (int i = 0; i < 3; ++i) {
    for (int j = 0; j < 3; ++j) {
      result[i * 3 + j] = at(j + 1, i + 1) * at(j + 2, i + 2) - at(j + 1, i + 2) * at(j + 2, i + 1);
    }
  }
  return result;
}

// Of two rows or three. An affine result ends in 0, 0, 1; any other has its largest number near 1.
Transform<double> inverse_of(std::span<const double> numbers) {
  Transform<double> matrix{0, 0, 0, 0, 0, 0, 0, 0, 1};
  std::ranges::copy(numbers, matrix.begin());
  Transform<double> inverse = adjugate(matrix);
  double determinant = 0;
  double magnitude = 0;
  for (std::size_t j = 0; j < 3; ++j) {
    determinant += matrix[j] * inverse[j * 3];
    magnitude += std::abs(matrix[j] * inverse[j * 3]);
  }
  if (std::abs(determinant) <= 1e-14 * magnitude) {
    fail<UsageError>(
        "the matrix flattens the image to a line or a point, so it has no inverse; "
        "check that no row is 0 or a multiple of another");
  }
  const double largest = std::ranges::max(inverse, {}, [](double v) { return std::abs(v); });
  const bool affine = inverse[6] == 0 && inverse[7] == 0;
  const double divisor = affine ? inverse[8] : std::exp2(std::logb(largest));
  for (double& number : inverse) number /= divisor;
  return inverse;
}

// Two floats whose sum is the number.
std::array<float, 2> head_and_tail(double number) {
  const auto head = static_cast<float>(std::clamp(number, -1e38, 1e38));
  return {head, static_cast<float>(std::fmod(number - head, 1e38))};
}

// Passed and not compiled in, so that one kernel serves every matrix and size.
Transform<Precise> passed(ir::Builder& builder, const Transform<double>& matrix) {
  int count = 0;
  const auto uniform = [&](float number) {
    return builder.uniform({.type = ir::Type::f32,
                            .component = count++,
                            .bits = std::bit_cast<std::uint32_t>(number)});
  };
  Transform<Precise> result;
  for (std::size_t i = 0; i < matrix.size(); ++i) {
    const auto [head, tail] = head_and_tail(matrix[i]);
    result[i] = {uniform(head), uniform(tail)};
  }
  return result;
}

Source precise_source(StageBuilder& stage, const Transform<Precise>& inverse, bool divides) {
  const auto row = [&](std::size_t first) {
    const Precise down = sum(product(inverse[first + 1], to_float(stage.y())), inverse[first + 2]);
    return sum(product(inverse[first], to_float(stage.x())), down);
  };
  const auto position = [&](std::size_t first) {
    Precise place = row(first);
    if (divides) place = ratio(place, row(6));
    return Position{place.head, place.tail};
  };
  return {position(0), position(3)};
}

// Whether plain floats place every pixel well enough for results within one level.
bool floats_suffice(const Picture& input, const Transform<double>& inverse, Size size,
                    std::string_view method) {
  if (input.layout.format.type != SampleType::u8 || has_straight_alpha(input)) return false;
  const auto largest = [&](std::size_t first) {
    return std::abs(inverse[first]) * size.width + std::abs(inverse[first + 1]) * size.height +
           std::abs(inverse[first + 2]);
  };
  return method == "bilinear" && largest(0) + largest(3) <= 20000;
}

Picture warp_by(graph::Graph& graph, std::string name, const Picture& input, Size size,
                const Transform<double>& inverse, std::string_view method,
                const Arguments& arguments) {
  StageBuilder stage(graph, std::move(name), size);
  const Transform<Precise> matrix = passed(stage, inverse);
  const bool affine = inverse[6] == 0 && inverse[7] == 0;
  const auto plain = [&](std::size_t first) {
    const Value down = fma(matrix[first + 1].head, to_float(stage.y()), matrix[first + 2].head);
    return Position{fma(matrix[first].head, to_float(stage.x()), down), std::nullopt};
  };
  const Source source = affine && floats_suffice(input, inverse, size, method)
                            ? Source{plain(0), plain(3)}
                            : precise_source(stage, matrix, !affine);
  return like(input, graph,
              stage.finish(interpolated(stage, input, source.x, source.y, method, arguments)));
}

// `inverse_for(operands)` gives the matrix at each call, on the host.
template <class Inverse>
Picture warp_at_call(graph::Graph& graph, std::string name, const Picture& input, Size size,
                     std::vector<graph::Number> operands, Inverse inverse_for, bool divides,
                     const Arguments& arguments) {
  const auto compute = [inverse_for](auto given, std::span<double> parts) {
    const Transform<double> inverse = inverse_for(given);
    for (std::size_t i = 0; i < inverse.size(); ++i) {
      std::ranges::copy(head_and_tail(inverse[i]), &parts[2 * i]);
    }
  };
  const std::vector<graph::Number> parts = graph.add_formula(std::move(operands), 18, compute);
  StageBuilder stage(graph, std::move(name), size);
  Transform<Precise> matrix;
  for (std::size_t i = 0; i < matrix.size(); ++i) {
    matrix[i] = {value_of(stage, parts[2 * i], ir::Type::f32),
                 value_of(stage, parts[2 * i + 1], ir::Type::f32)};
  }
  const auto [x, y] = precise_source(stage, matrix, divides);
  return like(input, graph,
              stage.finish(interpolated(stage, input, x, y, arguments.text("method"), arguments)));
}

template <int Rows>
Picture warp(const Context& context, const Picture& input, const Arguments& arguments) {
  Size size = size_of(input);
  if (arguments.has("width")) size.width = arguments.integer("width");
  if (arguments.has("height")) size.height = arguments.integer("height");
  const std::string& method = arguments.text("method");
  if (!arguments["matrix"].is_variable()) {
    return warp_by(context.graph, "warp", input, size, inverse_of(arguments.numbers("matrix")),
                   method, arguments);
  }
  std::vector<graph::Number> matrix(std::size_t{3} * Rows);
  for (int i = 0; i < 3 * Rows; ++i) matrix[i] = number_of(arguments["matrix"], i, 3 * Rows);
  return warp_at_call(context.graph, "warp", input, size, matrix, inverse_of, Rows == 3, arguments);
}

template <int Rows>
void check_matrix(const Literal& matrix) {
  const std::size_t columns = matrix.items.front().items.size();
  if (matrix.items.size() != Rows || columns != 3) {
    fail<UsageError>(
        "the matrix must have {} rows of 3 numbers, not {} of {}; warp_affine takes 2 "
        "rows, and warp_perspective 3",
        Rows, matrix.items.size(), columns);
  }
  inverse_of(numbers_in(matrix));
}

// Anticlockwise.
Picture quarter_turns(graph::Graph& graph, const Picture& input, int turns, Size size) {
  if (turns == 0) return input;
  StageBuilder stage(graph, "rotate", size);
  const bool sideways = turns != 2;
  Value x = sideways ? stage.y() : stage.x();
  Value y = sideways ? stage.x() : stage.y();
  if (turns == 2) x = stage.place(0, input.layout.width - 1) - x;
  if (turns == 1) x = stage.extent(0, input.layout.width) - 1 - x;
  if (turns != 1) y = stage.extent(1, input.layout.height) - 1 - y;
  return like(input, graph, stage.finish(stage.pixel(input.stage(), x, y, ir::Border::inside)));
}

// Exact at multiples of 90 degrees.
std::array<double, 2> cosine_and_sine(double degrees) {
  const double radians = std::fmod(degrees, 360) * std::numbers::pi / 180;
  if (std::fmod(degrees, 90) != 0) return {std::cos(radians), std::sin(radians)};
  return {std::round(std::cos(radians)), std::round(std::sin(radians))};
}

Size turned_size(Size from, double degrees) {
  const std::array turn = cosine_and_sine(degrees);
  const auto side = [&](int along, int across) {
    return static_cast<int>(
        std::ceil(std::abs(along * turn[0]) + std::abs(across * turn[1]) - 1e-6));
  };
  return {side(from.width, from.height), side(from.height, from.width)};
}

// From the result's pixels to the input's, with their centres together.
Transform<double> turning_back(Size from, Size to, double degrees) {
  const auto [cosine, sine] = cosine_and_sine(degrees);
  const double x = (to.width - 1) / 2.0;
  const double y = (to.height - 1) / 2.0;
  const double left = (from.width - 1) / 2.0 - (cosine * x - sine * y);
  const double top = (from.height - 1) / 2.0 - (sine * x + cosine * y);
  return {cosine, -sine, left, sine, cosine, top, 0, 0, 1};
}

void check_size_is_fixed(const Arguments& arguments) {
  if (!arguments["degrees"].is_variable() || !arguments.boolean("expand")) return;
  arguments.reject("degrees", "the result's size would follow this angle; add expand=false");
}

Picture rotate(const Context& context, const Picture& input, const Arguments& arguments) {
  const Size from = size_of(input);
  if (arguments["degrees"].is_variable()) {
    const auto inverse_for = [from](auto angle) { return turning_back(from, from, angle[0]); };
    return warp_at_call(context.graph, "rotate", input, from, {number_of(arguments["degrees"])},
                        inverse_for, false, arguments);
  }
  const double degrees = std::fmod(arguments.number("degrees"), 360);
  const bool square_on = std::fmod(degrees, 90) == 0;
  const Size whole = turned_size(from, degrees);
  const Size to = arguments.boolean("expand") ? whole : from;
  // A variable fill must stay in the chain, though nothing shows it.
  if (square_on && to == whole && !arguments["fill"].is_variable()) {
    check_channel_count(arguments, "fill", input.layout.format);
    const int turns = (static_cast<int>(degrees) / 90 + 4) % 4;
    const Picture turned = quarter_turns(context.graph, input, turns, to);
    return turns % 2 == 0 ? turned : with_axes_swapped(turned);
  }
  return warp_by(context.graph, "rotate", input, to, turning_back(from, to, degrees),
                 square_on ? "nearest" : arguments.text("method"), arguments);
}

Picture remap(const Context& context, const Picture& input, const Arguments& arguments) {
  if (input.unfinished) varying::refuse("remap");
  const Picture map = other_picture(context, arguments["map"]);
  if (map.layout.format.channel_count() != 2) {
    arguments.reject("map", fmt::format("the map is {}, but it needs two channels, x and y; save "
                                        "an array of height x width x 2 as .npy",
                                        describe(map.layout)));
  }
  StageBuilder stage(context.graph, "remap", size_of(map));
  const ir::Values place = stage.pixel(map.stage());
  const Position x{to_float(place[0]), std::nullopt};
  const Position y{to_float(place[1]), std::nullopt};
  return like(input, context.graph,
              stage.finish(interpolated(stage, input, x, y, arguments.text("method"), arguments)));
}

template <int Rows>
std::vector<Parameter> warp_parameters(std::string_view help) {
  return {{.name = "matrix",
           .kind = Kind::matrix,
           .help = help,
           .variable = true,
           .check = check_matrix<Rows>},
          result_width_parameter(),
          result_height_parameter(),
          interpolation_parameter(),
          fill_parameter()};
}

template <int Rows>
Picture warp_varying(const Context& context, const Picture& input, const Arguments& arguments) {
  if (input.unfinished) varying::refuse(Rows == 2 ? "warp_affine" : "warp_perspective");
  if (!arguments.has("width") || !arguments.has("height")) {
    arguments.reject("width", "its input has no one size, so give a width and a height");
  }
  return warp<Rows>(context, input, arguments);
}

}  // namespace

std::vector<Filter> warp_filters() {
  return {
      {.name = "rotate",
       .summary = "Turns the image anticlockwise about its centre.",
       .parameters =
           {{.name = "degrees",
             .help = "The angle; a negative one turns clockwise.",
             .variable = true},
            {.name = "expand",
             .kind = Kind::boolean,
             .help = "Whether the result is sized to hold the whole image, or keeps its size.",
             .fallback = "true"},
            interpolation_parameter(),
            fill_parameter()},
       .example = "rotate(90)",
       .apply = rotate,
       .check = check_size_is_fixed,
       .on_yuv = yuv::rotate,
       .mixes_fields = true},
      {.name = "warp_affine",
       .summary = "Moves each point (x, y) of the image to matrix * (x, y, 1).",
       .parameters = warp_parameters<2>("Two rows of three numbers."),
       .example = "warp_affine([[1, 0.2, 0], [0, 1, 10]])",
       .apply = warp<2>,
       .on_yuv = yuv::warp,
       .mixes_fields = true,
       .on_varying = warp_varying<2>},
      {.name = "warp_perspective",
       .summary =
           "Moves each point (x, y) to (u / w, v / w), where (u, v, w) is matrix * (x, y, 1).",
       .parameters = warp_parameters<3>("Three rows of three numbers."),
       .example = "warp_perspective([[1, 0, 0], [0, 1, 0], [0.001, 0, 1]])",
       .apply = warp<3>,
       .on_yuv = yuv::warp,
       .mixes_fields = true,
       .on_varying = warp_varying<3>},
      {.name = "remap",
       .summary = "Takes each pixel from the place in the image that a map gives for it.",
       .parameters = {{.name = "map",
                       .kind = Kind::image,
                       .help =
                           "An image of the result's size with two channels, x and y in pixels."},
                      interpolation_parameter(),
                      fill_parameter()},
       .example = "remap(\"lens.npy\")",
       .apply = remap,
       .on_yuv = yuv::warp,
       .mixes_fields = true,
       .on_varying = remap},
  };
}

}  // namespace gaso::filters
