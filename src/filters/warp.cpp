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
#include "filters/masks.hpp"
#include "filters/names.hpp"
#include "filters/numbers.hpp"
#include "filters/pictures.hpp"
#include "filters/precise.hpp"
#include "filters/registry.hpp"
#include "filters/user_result.hpp"
#include "filters/yuv/geometry.hpp"
#include "ir/math.hpp"

namespace gaso::filters {
namespace {

using graph::Extent;
using graph::Mixing;
using graph::Number;
using graph::Picture;
using graph::StageBuilder;
using graph::WayBack;
using ir::Value;

// Three rows of three, which act on (x, y, 1).
template <class Entry>
using Transform = std::array<Entry, 9>;

constexpr double least_plain_divisor = 0x1p-20;

struct Source {
  Position x;
  Position y;
};

// Of two rows or three. An affine result ends in 0, 0, 1; any other has its largest number near 1.
Transform<double> inverse_of(std::span<const double> numbers) {
  Transform<double> matrix{0, 0, 0, 0, 0, 0, 0, 0, 1};
  std::ranges::copy(numbers, matrix.begin());
  Transform<double> inverse = graph::adjugate(matrix);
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

Source precise_source(StageBuilder& stage, const Transform<Precise>& inverse, Mixing mixing) {
  const auto row = [&](std::size_t first) {
    const Precise down = sum(product(inverse[first + 1], to_float(stage.y())), inverse[first + 2]);
    return sum(product(inverse[first], to_float(stage.x())), down);
  };
  const auto alone = [&](std::size_t axis) {
    const Value at = to_float(axis == 0 ? stage.x() : stage.y());
    return sum(product(inverse[4 * axis], at), inverse[3 * axis + 2]);
  };
  const auto position = [&](std::size_t first) {
    Precise place = mixing == Mixing::none ? alone(first / 3) : row(first);
    if (mixing == Mixing::perspective) place = ratio(place, row(6));
    return Position{place.head, place.tail};
  };
  return {position(0), position(3)};
}

// The same map, to places that round down to the nearest step; see Position::counts_steps. Its
// divisor is positive.
Transform<double> in_steps(Transform<double> matrix) {
  for (const double sign = std::copysign(1, matrix[8]); double& number : matrix) number *= sign;
  for (std::size_t i = 0; i < 6; ++i)
    matrix[i] = matrix[i] * position_steps + matrix[6 + i % 3] / 2;
  return matrix;
}

Source plain_source(StageBuilder& stage, const Transform<Precise>& inverse, Mixing mixing) {
  const auto row = [&](std::size_t first) {
    const Value down = fma(inverse[first + 1].head, to_float(stage.y()), inverse[first + 2].head);
    return fma(inverse[first].head, to_float(stage.x()), down);
  };
  Value scale = stage.real(1);
  if (mixing == Mixing::perspective) {
    scale = stage.make({.op = ir::Op::div,
                        .type = ir::Type::f32,
                        .immediate = ir::in_range,
                        .args = {scale.id, row(6).id, ir::none}});
  }
  return {{row(0) * scale, std::nullopt, true}, {row(3) * scale, std::nullopt, true}};
}

// Whether plain floats place every pixel well enough for results within one level.
bool floats_suffice(graph::Graph& graph, const Picture& input, WayBack way, const Extent& size,
                    std::string_view method) {
  if (input.layout.format.type != SampleType::u8 || has_straight_alpha(input) ||
      method == "nearest" || std::ranges::any_of(way.operands, [](const Number& number) {
        return !number.variable.empty();
      })) {
    return false;
  }
  way.operands.insert(way.operands.begin(), {size.width, size.height});
  // A cubic is steeper than a line, and so shows an error of place more.
  const double limit = method == "bilinear" ? 20000 : 13000;
  const auto compute = [limit, matrix_for = way.matrix_for](auto given, auto found) {
    const Transform<double> matrix = matrix_for(given.subspan(2));
    const auto term = [&](std::size_t i) { return matrix[i] * (i % 3 == 2 ? 1 : given[i % 3]); };
    double largest = 0;
    for (std::size_t i = 0; i < 6; ++i) largest += std::abs(term(i));
    const double sign = std::copysign(1, matrix[8]);
    const double least_divisor =
        sign * matrix[8] + std::min(sign * term(6), 0.0) + std::min(sign * term(7), 0.0);
    const double slant = std::abs(term(6)) + std::abs(term(7));
    if (slant > 0) largest *= 1 + (slant + std::abs(matrix[8])) / least_divisor;
    found[0] = least_divisor > least_plain_divisor && largest <= limit * least_divisor;
  };
  return graph.fix(graph.add_derived(way.operands, 1, compute)[0]) != 0;
}

Picture warp_by(graph::Graph& graph, std::string name, const Picture& input, const Extent& size,
                const WayBack& way, std::string_view method, const Arguments& arguments) {
  const bool is_plain = floats_suffice(graph, input, way, size, method);
  const auto compute = [is_plain, matrix_for = way.matrix_for](auto given,
                                                               std::span<double> parts) {
    const Transform<double> matrix = matrix_for(given);
    for (std::size_t i = 0; const double number : is_plain ? in_steps(matrix) : matrix) {
      std::ranges::copy(head_and_tail(number), &parts[2 * i++]);
    }
  };
  const std::vector<Number> parts = graph.add_formula(way.operands, 18, compute);
  StageBuilder stage(graph, std::move(name), size);
  // Passed and not compiled in, so that one kernel serves every matrix and size.
  const auto passed = [&](int index) {
    return stage.argument(ir::Type::f32, parts[index], {}, index);
  };
  Transform<Precise> matrix;
  for (int i = 0; i < 9; ++i) matrix[i] = {passed(2 * i), passed(2 * i + 1)};
  const Source source = is_plain ? plain_source(stage, matrix, way.mixing)
                                 : precise_source(stage, matrix, way.mixing);
  const graph::StageId made =
      stage.finish(interpolated(stage, input, source.x, source.y, method, arguments));
  graph.record_move(input.stage(), made, way, border_for_masks(arguments));
  return like(input, graph, made);
}

template <int Rows>
Picture warp(const Context& context, const Picture& input, const Arguments& arguments) {
  Extent size = context.graph.extent_of(input);
  if (arguments.has("width")) size.width = number_of(arguments["width"]);
  if (arguments.has("height")) size.height = number_of(arguments["height"]);
  WayBack way{.matrix_for = inverse_of, .mixing = Mixing::affine};
  for (int i = 0; i < 3 * Rows; ++i)
    way.operands.push_back(number_of(arguments["matrix"], i, 3 * Rows));
  if (Rows == 3 && (way.operands[6] != Number{} || way.operands[7] != Number{}))
    way.mixing = Mixing::perspective;
  return warp_by(context.graph, "warp", input, size, way, arguments.text("method"), arguments);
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
Picture quarter_turns(graph::Graph& graph, const Picture& input, int turns) {
  if (turns == 0) return input;
  const bool sideways = turns != 2;
  const Extent from = graph.extent_of(input);
  StageBuilder stage(graph, "rotate", sideways ? Extent{from.height, from.width} : from);
  Value x = sideways ? stage.y() : stage.x();
  Value y = sideways ? stage.x() : stage.y();
  if (turns == 2) x = stage.place(0, longer(graph, from.width, -1)) - x;
  if (turns == 1) x = stage.extent_of(input.stage(), 0) - 1 - x;
  if (turns != 1) y = stage.extent_of(input.stage(), 1) - 1 - y;
  const Picture turned =
      like(input, graph, stage.finish(stage.pixel(input.stage(), x, y, ir::Border::inside)));
  return sideways ? with_axes_swapped(turned) : turned;
}

// Exact at multiples of 90 degrees.
std::array<double, 2> cosine_and_sine(double degrees) {
  const double radians = std::fmod(degrees, 360) * std::numbers::pi / 180;
  if (std::fmod(degrees, 90) != 0) return {std::cos(radians), std::sin(radians)};
  return {std::round(std::cos(radians)), std::round(std::sin(radians))};
}

Extent turned_size(graph::Graph& graph, const Extent& from, double degrees) {
  const auto side = [turn = cosine_and_sine(degrees)](double along, double across) {
    return std::ceil(std::abs(along * turn[0]) + std::abs(across * turn[1]) - 1e-6);
  };
  return {graph.derive(side, from.width, from.height), graph.derive(side, from.height, from.width)};
}

// Of the input's size, the result's, and the degrees. Their centres lie together.
Transform<double> turning_back(std::span<const double> numbers) {
  const auto [cosine, sine] = cosine_and_sine(numbers[4]);
  const double x = (numbers[2] - 1) / 2;
  const double y = (numbers[3] - 1) / 2;
  const double left = (numbers[0] - 1) / 2 - (cosine * x - sine * y);
  const double top = (numbers[1] - 1) / 2 - (sine * x + cosine * y);
  return {cosine, -sine, left, sine, cosine, top, 0, 0, 1};
}

void check_size_is_fixed(const Arguments& arguments) {
  check_fill_or_border(arguments);
  if (!arguments["degrees"].is_variable() || !arguments.boolean("expand")) return;
  arguments.reject("degrees", "the result's size would follow this angle; add expand=false");
}

Picture rotate(const Context& context, const Picture& input, const Arguments& arguments) {
  graph::Graph& graph = context.graph;
  const Extent from = graph.extent_of(input);
  const Number degrees = number_of(arguments["degrees"]);
  const bool expands = arguments.boolean("expand");
  const bool square_on = degrees.is_constant() && std::fmod(degrees.value, 90) == 0;
  const int turns = (static_cast<int>(std::fmod(degrees.value, 360)) / 90 + 4) % 4;
  // A variable fill must stay in the chain, though nothing shows it.
  if (square_on && !arguments["fill"].is_variable() &&
      (expands || turns % 2 == 0 || graph.decide(std::equal_to{}, from.width, from.height) != 0)) {
    check_channel_count(arguments, "fill", input.layout.format);
    const Picture turned = quarter_turns(graph, input, turns);
    const Extent to = graph.extent_of(turned);
    if (turns != 0)
      graph.record_move(
          input.stage(), turned.stage(),
          {{from.width, from.height, to.width, to.height, degrees}, turning_back, Mixing::affine});
    return turned;
  }
  const Extent to = expands ? turned_size(graph, from, degrees.value) : from;
  return warp_by(
      graph, "rotate", input, to,
      {{from.width, from.height, to.width, to.height, degrees}, turning_back, Mixing::affine},
      square_on ? "nearest" : arguments.text("method"), arguments);
}

Picture remap(const Context& context, const Picture& input, const Arguments& arguments) {
  const Picture map = other_picture(context, arguments["map"]);
  if (map.layout.format.channel_count() != 2) {
    arguments.reject("map", fmt::format("the map is {}, but it needs two channels, x and y; save "
                                        "an array of height x width x 2 as .npy",
                                        describe(map.layout)));
  }
  StageBuilder stage(context.graph, "remap", context.graph.extent_of(map));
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
          fill_parameter(),
          border_or_fill(false)};
}

}  // namespace

Picture moved_mask(graph::Graph& graph, Picture mask, const graph::Trail& trail) {
  if (!trail.is_known || !trail.lost_at.empty()) {
    fail<UsageError>("masks, boxes and keypoints cannot follow {}",
                     trail.is_known ? trail.lost_at : "another image");
  }
  const Filter& filter = find_filter("rotate");
  for (const graph::Move& move : trail.moves) {
    std::vector<Argument> beyond{
        {"degrees", {}},
        {"fill", {.kind = Literal::Kind::variable, .text = std::string(mask_fill_variable)}}};
    if (move.border)
      beyond.push_back(
          {"border", {.kind = Literal::Kind::word, .text = std::string(name_of(*move.border))}});
    const auto matrix_for = [](auto entries) {
      Transform<double> matrix{};
      std::ranges::copy(entries, matrix.begin());
      return matrix;
    };
    mask = warp_by(graph, "mask", mask, move.size, {move.way_back, matrix_for, move.mixing},
                   "nearest", Arguments(filter, beyond));
    graph.end_filter(mask);
  }
  graph.moves = trail.moves;
  return mask;
}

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
            fill_parameter(),
            border_or_fill(false)},
       .example = "rotate(90)",
       .apply = rotate,
       .check = check_size_is_fixed,
       .on_yuv = yuv::rotate,
       .mixes_fields = true,
       .moves_pixels = true},
      {.name = "warp_affine",
       .summary = "Moves each point (x, y) of the image to matrix * (x, y, 1).",
       .parameters = warp_parameters<2>("Two rows of three numbers."),
       .example = "warp_affine([[1, 0.2, 0], [0, 1, 10]])",
       .apply = warp<2>,
       .check = check_fill_or_border,
       .on_yuv = yuv::warp,
       .mixes_fields = true,
       .moves_pixels = true},
      {.name = "warp_perspective",
       .summary =
           "Moves each point (x, y) to (u / w, v / w), where (u, v, w) is matrix * (x, y, 1).",
       .parameters = warp_parameters<3>("Three rows of three numbers."),
       .example = "warp_perspective([[1, 0, 0], [0, 1, 0], [0.001, 0, 1]])",
       .apply = warp<3>,
       .check = check_fill_or_border,
       .on_yuv = yuv::warp,
       .mixes_fields = true,
       .moves_pixels = true},
      {.name = "remap",
       .summary = "Takes each pixel from the place in the image that a map gives for it.",
       .parameters = {{.name = "map",
                       .kind = Kind::image,
                       .help =
                           "An image of the result's size with two channels, x and y in pixels."},
                      interpolation_parameter(),
                      fill_parameter(),
                      border_or_fill(false)},
       .example = "remap(\"lens.npy\")",
       .apply = remap,
       .check = check_fill_or_border,
       .on_yuv = yuv::warp,
       .mixes_fields = true,
       .moves_pixels = true}};
}

}  // namespace gaso::filters
