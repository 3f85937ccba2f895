// Filters that move pixels by chance. Their draws have the distributions of torchvision's.
#include "filters/random_geometry.hpp"

#include <algorithm>
#include <cmath>
#include <numbers>

#include "base/error.hpp"
#include "filters/fill.hpp"
#include "filters/interpolate.hpp"
#include "filters/pictures.hpp"

namespace gaso::filters {
namespace {

using graph::Number;
using graph::Picture;

// A width and a height whose area is a share of the image's, and whose ratio is even in its
// logarithm.
struct RandomShape {
  RandomShape(const Arguments& arguments, std::array<double, 2> usual_scale,
              std::array<double, 2> usual_ratio)
      : scale(range_of(arguments, "scale", usual_scale)),
        ratio(range_of(arguments, "ratio", usual_ratio)) {}

  // The first of ten tries that is within `most`.
  std::optional<Size> draw(Draws& draws, Size image, int least, Size most) const {
    for (int attempt = 0; attempt < 10; ++attempt) {
      const double area = 1.0 * image.width * image.height * draws.between(scale);
      const double shape = std::exp(draws.between(std::log(ratio[0]), std::log(ratio[1])));
      const double width = std::rint(std::sqrt(area * shape)),
                   height = std::rint(std::sqrt(area / shape));
      if (std::min(width, height) >= least && width <= most.width && height <= most.height)
        return Size{static_cast<int>(width), static_cast<int>(height)};
    }
    return {};
  }

  std::array<double, 2> scale;
  std::array<double, 2> ratio;
};

void place_anywhere(Draws& draws, Size image, Size part, std::span<double> rectangle) {
  std::ranges::copy(
      std::array{draws.whole(0, std::max(image.width - part.width, 0)),
                 draws.whole(0, std::max(image.height - part.height, 0)), part.width, part.height},
      rectangle.begin());
}

std::vector<Argument> as_rectangle(graph::Graph& graph, std::span<const Number> numbers) {
  std::vector<Argument> arguments;
  for (const char* name : {"x", "y", "width", "height"})
    arguments.push_back({name, as_argument(graph, numbers, arguments.size())});
  return arguments;
}

Picture random_resized_crop(const Context& context, const Picture& input,
                            const Arguments& arguments) {
  const auto sampler = [shape = RandomShape(arguments, {0.08, 1}, {0.75, 4.0 / 3})](
                           Draws& draws, Size image, auto rectangle) {
    if (const auto part = shape.draw(draws, image, 1, image))
      return place_anywhere(draws, image, *part, rectangle);
    // The largest centred one of an allowed shape.
    const double width =
        std::clamp(std::rint(image.height * shape.ratio[1]), 1.0, 1.0 * image.width);
    const double height =
        std::clamp(std::rint(image.width / shape.ratio[0]), 1.0, 1.0 * image.height);
    std::ranges::copy(std::array{std::floor((image.width - width) / 2),
                                 std::floor((image.height - height) / 2), width, height},
                      rectangle.begin());
  };
  const Picture part =
      apply("crop", context, input, as_rectangle(context.graph, drawn(context, input, 4, sampler)));
  std::vector<Argument> passed;
  for (const char* name : {"width", "height", "method", "like"})
    passed.push_back({name, arguments[name]});
  return apply("resize", context, part, passed);
}

Picture random_crop(const Context& context, const Picture& input, const Arguments& arguments) {
  graph::Graph& graph = context.graph;
  const Size size{arguments.integer("width"), arguments.integer("height")};
  const int padding = arguments.integer("padding");
  const bool grows = arguments.boolean("pad_if_needed");
  Picture whole = input;
  if (padding > 0 || grows) {
    const graph::Extent from = graph.extent_of(input);
    const auto margin = [&](const Number& length, int wanted) {
      return graph.derive(
          [=](int given) {
            return padding + (grows ? std::max(wanted - given - 2 * padding, 0) : 0);
          },
          length);
    };
    const auto widened = [](int length, int more) { return length + 2 * more; };
    const Number left = margin(from.width, size.width), top = margin(from.height, size.height);
    whole =
        padded(graph, input, left, top,
               {graph.derive(widened, from.width, left), graph.derive(widened, from.height, top)},
               arguments);
  }
  const auto sampler = [size](Draws& draws, Size image, auto rectangle) {
    if (image.width < size.width || image.height < size.height) {
      fail<UsageError>(
          "{}x{} does not fit in an image of {}x{}; resize it first, or add pad_if_needed=true",
          size.width, size.height, image.width, image.height);
    }
    place_anywhere(draws, image, size, rectangle);
  };
  std::vector<Argument> rectangle = as_rectangle(graph, drawn(context, whole, 4, sampler));
  rectangle[2].value = arguments["width"];
  rectangle[3].value = arguments["height"];
  return apply("crop", context, whole, rectangle);
}

Picture random_flip(const Context& context, const Picture& input, const Arguments& arguments) {
  const auto sampler = [p = arguments.number("p")](Draws& draws, Size, auto when) {
    when[0] = draws.happens(p);
  };
  return apply("flip", context, input,
               {{"axis", arguments["axis"]},
                {"when", as_argument(context.graph, drawn(context, input, 1, sampler), 0)}});
}

// One number stands for as much on either side of 0.
std::vector<double> angles_of(const Arguments& arguments, std::string_view name) {
  std::vector<double> angles = arguments.numbers(name);
  if (angles.size() == 1) angles.insert(angles.begin(), -angles[0]);
  angles.resize(4);
  return angles;
}

Picture random_affine(const Context& context, const Picture& input, const Arguments& arguments) {
  const auto sampler =
      [turn = angles_of(arguments, "degrees"), shear = angles_of(arguments, "shear"),
       shift = range_of(arguments, "translate", {}),
       scale = range_of(arguments, "scale", {1, 1})](Draws& draws, Size size, auto matrix) {
        const auto moved = [&](double most) { return std::rint(draws.between(-most, most)); };
        Affine{draws.between(turn[0], turn[1]),
               {moved(shift[0] * size.width), moved(shift[1] * size.height)},
               draws.between(scale),
               {draws.between(shear[0], shear[1]), draws.between(shear[2], shear[3])}}
            .write(size, matrix);
      };
  return warped(context, input, arguments, drawn(context, input, 6, sampler));
}

// From the unit square to four corners, clockwise from the top left.
graph::Homography onto_corners(const std::array<double, 4>& x, const std::array<double, 4>& y) {
  const double sum_x = x[0] - x[1] + x[2] - x[3], sum_y = y[0] - y[1] + y[2] - y[3];
  const double area = (x[1] - x[2]) * (y[3] - y[2]) - (x[3] - x[2]) * (y[1] - y[2]);
  const double g = (sum_x * (y[3] - y[2]) - (x[3] - x[2]) * sum_y) / area;
  const double h = ((x[1] - x[2]) * sum_y - sum_x * (y[1] - y[2])) / area;
  return {x[1] - x[0] + g * x[1],
          x[3] - x[0] + h * x[3],
          x[0],
          y[1] - y[0] + g * y[1],
          y[3] - y[0] + h * y[3],
          y[0],
          g,
          h,
          1};
}

Picture random_perspective(const Context& context, const Picture& input,
                           const Arguments& arguments) {
  const auto sampler = [p = arguments.number("p"), distortion = arguments.number("distortion")](
                           Draws& draws, Size size, auto found) {
    const auto inwards = [&](int length, bool from_the_end) {
      const int half = length / 2;
      const int steps = draws.whole(0, static_cast<int>(distortion * half));
      return from_the_end ? length - 1.0 - steps : 1.0 * steps;
    };
    const auto [width, height] = size;
    const graph::Homography onto = onto_corners(
        {inwards(width, false), inwards(width, true), inwards(width, true), inwards(width, false)},
        {inwards(height, false), inwards(height, false), inwards(height, true),
         inwards(height, true)});
    // torchvision counts from the corner of the first pixel.
    const graph::Homography into{1 / (width - 1.0),
                                 0,
                                 0.5 / (width - 1),
                                 0,
                                 1 / (height - 1.0),
                                 0.5 / (height - 1),
                                 0,
                                 0,
                                 1};
    const graph::Homography matrix =
        graph::product(graph::shifted_by(-0.5, -0.5), graph::product(onto, into));
    const graph::Homography inverse = graph::adjugate(matrix);
    // In a tiny image, three corners may fall on a line.
    const bool is_flat =
        !std::isnormal(static_cast<float>(matrix[0] * inverse[0] + matrix[1] * inverse[3] +
                                          matrix[2] * inverse[6] + 1) -
                       1);
    std::ranges::copy(is_flat ? graph::shifted_by(0, 0) : matrix, found.begin());
    found[9] = draws.happens(p);
  };
  const std::vector<Number> numbers = drawn(context, input, 10, sampler);
  return chosen_among(context.graph, numbers[9], input,
                      {input, warped(context, input, arguments, std::span(numbers).first(9))});
}

Picture random_erase(const Context& context, const Picture& input, const Arguments& arguments) {
  RandomShape shape(arguments, {0.02, 0.33}, {0.3, 3.3});
  shape.ratio = {1 / shape.ratio[1],
                 1 / shape.ratio[0]};  // Here torchvision's is the height over the width.
  const auto sampler = [shape, p = arguments.number("p")](Draws& draws, Size image,
                                                          auto rectangle) {
    const auto part = draws.happens(p)
                          ? shape.draw(draws, image, 0, {image.width - 1, image.height - 1})
                          : std::nullopt;
    place_anywhere(draws, image, part.value_or(Size{0, 0}), rectangle);
  };
  std::vector<Argument> rectangle = as_rectangle(context.graph, drawn(context, input, 4, sampler));
  rectangle.push_back({"fill", arguments["fill"]});
  return apply("erase", context, input, rectangle);
}

template <std::size_t Most>
void check_angles(const Literal& angles) {
  const std::vector<double> given = numbers_in(angles);
  const bool are_ranges = given.size() % 2 == 0 && given.size() <= Most && given[0] <= given[1] &&
                          given[given.size() - 2] <= given.back();
  if (given.size() == 1 ? given[0] >= 0 : are_ranges) return;
  fail<UsageError>("give the largest angle, or a range such as [-10, 30]{}",
                   Most == 4 ? ", or one such for each axis" : "");
}

void check_shares(const Literal& shares) {
  if (shares.items.size() != 2)
    fail<UsageError>("give a share of the width and one of the height, as in [0.1, 0.1]");
}

}  // namespace

void Affine::write(std::array<double, 2> centre, std::span<double> matrix) const {
  constexpr double radian = std::numbers::pi / 180;
  const double turn = degrees * radian, slant = std::tan(shear[0] * radian),
               down = shear[1] * radian;
  const std::array first{std::cos(turn - down) / std::cos(down),
                         std::sin(turn - down) / std::cos(down)};
  const std::array second{-first[0] * slant - std::sin(turn), -first[1] * slant + std::cos(turn)};
  for (std::size_t row = 0; row < 2; ++row) {
    const double a = scale * first[row], b = scale * second[row];
    std::ranges::copy(std::array{a, b, centre[row] + shift[row] - a * centre[0] - b * centre[1]},
                      &matrix[3 * row]);
  }
}

std::vector<Parameter> with_warp_parameters(std::vector<Parameter> own, std::string_view method) {
  own.insert(own.end(), {interpolation_parameter(), fill_parameter(), border_or_fill(false)});
  own[own.size() - 3].fallback = method;
  return own;
}

Picture warped(const Context& context, const Picture& input, const Arguments& arguments,
               std::span<const Number> matrix) {
  const char* beyond = arguments.has("border") ? "border" : "fill";
  return apply(matrix.size() == 6 ? "warp_affine" : "warp_perspective", context, input,
               {{"matrix", as_argument(context.graph, matrix, 0, matrix.size())},
                {"method", arguments["method"]},
                {beyond, arguments[beyond]}});
}

std::vector<Filter> random_geometry_filters() {
  const Parameter width = pixels("width", 1, "The result's width.");
  const Parameter height = pixels("height", 1, "The result's height.");
  Parameter padding = pixels("padding", 0, "What is first added on each side.");
  padding.fallback = "0";
  return {
      {.name = "random_resized_crop",
       .summary = "Resizes a random rectangle of the image.",
       .parameters = {width,
                      height,
                      range_parameter("scale", "Its share of the image's area.", "[0.08, 1]", 0),
                      range_parameter("ratio", "Its width over its height.", "[0.75, 1.333]", 1e-6),
                      {.name = "method",
                       .kind = Kind::choice,
                       .help = "How samples are interpolated.",
                       .fallback = "bilinear",
                       .choices = {"nearest", "bilinear", "bicubic", "lanczos", "area"}},
                      like_parameter("As for resize.")},
       .example = "random_resized_crop(224, 224, scale=[0.2, 1])",
       .apply = random_resized_crop,
       .draws = true,
       .moves_pixels = true},
      {.name = "random_crop",
       .summary = "Keeps a rectangle at a random place.",
       .parameters = {width,
                      height,
                      padding,
                      {.name = "pad_if_needed",
                       .kind = Kind::boolean,
                       .help = "Whether an image that is too small is padded.",
                       .fallback = "false"},
                      fill_parameter(),
                      border_or_fill(true)},
       .example = "random_crop(32, 32, padding=4, pad_if_needed=true)",
       .apply = random_crop,
       .check = check_fill_or_border,
       .draws = true,
       .moves_pixels = true},
      {.name = "random_flip",
       .summary = "Mirrors some images.",
       .parameters = {probability_parameter("0.5"),
                      {.name = "axis",
                       .kind = Kind::choice,
                       .help = "As for flip.",
                       .fallback = "x",
                       .choices = {"x", "y", "both"}}},
       .example = "random_flip",
       .apply = random_flip,
       .takes_yuv = true,
       .draws = true,
       .moves_pixels = true},
      {.name = "random_affine",
       .summary = "Turns, moves, scales and shears the image about its centre, by random amounts.",
       .parameters = with_warp_parameters(
           {{.name = "degrees",
             .kind = Kind::numbers,
             .help = "The largest turn, or a range of clockwise ones.",
             .check = check_angles<2>},
            {.name = "translate",
             .kind = Kind::numbers,
             .help = "The largest moves, as shares of the width and the height.",
             .otherwise = "none",
             .low = 0,
             .high = 1,
             .check = check_shares},
            range_parameter("scale", "A range of factors.", "none", 1e-3),
            {.name = "shear",
             .kind = Kind::numbers,
             .help = "The largest shear across in degrees, or a range, or one across and one down.",
             .fallback = "0",
             .low = -89,
             .high = 89,
             .check = check_angles<4>}},
           "nearest"),
       .example = "random_affine(15, translate=[0.1, 0.1], scale=[0.9, 1.1])",
       .apply = random_affine,
       .check = check_fill_or_border,
       .takes_yuv = true,
       .draws = true,
       .moves_pixels = true},
      {.name = "random_perspective",
       .summary = "Moves the corners of some images inwards, by random amounts.",
       .parameters = with_warp_parameters({{.name = "distortion",
                                            .help = "The largest move, as a share of half a side.",
                                            .fallback = "0.5",
                                            .low = 0,
                                            .high = 1},
                                           probability_parameter("0.5")},
                                          "bilinear"),
       .example = "random_perspective(0.3)",
       .apply = random_perspective,
       .check = check_fill_or_border,
       .takes_yuv = true,
       .draws = true},
      {.name = "random_erase",
       .summary = "Fills a random rectangle of some images.",
       .parameters = {probability_parameter("0.5"),
                      range_parameter("scale", "Its share of the image's area.", "[0.02, 0.33]", 0),
                      range_parameter("ratio", "Its height over its width.", "[0.3, 3.3]", 1e-6),
                      fill_parameter()},
       .example = "random_erase(0.25)",
       .apply = random_erase,
       .draws = true},
  };
}

}  // namespace gaso::filters
