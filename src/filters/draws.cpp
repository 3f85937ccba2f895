#include "filters/draws.hpp"

#include <algorithm>

#include "base/error.hpp"
#include "base/hash.hpp"
#include "gaso/program.hpp"

namespace gaso::filters {
namespace {

using graph::Number;
using graph::Picture;

std::vector<Number> drawn_at(graph::Graph& graph, int place, const graph::Extent& size, int count,
                             const Sampler& sampler) {
  std::vector<Number> operands{size.width, size.height};
  for (int index = 0; index < 4; ++index)
    operands.push_back({0, std::string(Chance::variable), index, 4});
  return graph.add_formula(std::move(operands), count, [place, sampler](auto given, auto found) {
    Draws draws(given.subspan(2), place);
    sampler(draws, {static_cast<int>(given[0]), static_cast<int>(given[1])}, found);
  });
}

void check_range(const Literal& range) {
  if (range.items.size() == 2 && range.items[0].number <= range.items[1].number) return;
  fail<UsageError>("a range is two numbers, the smaller first, as in [0.5, 1]");
}

Picture maybe(const Context& context, const Picture& input, const Arguments& arguments) {
  const auto sampler = [p = arguments.number("p")](Draws& draws, Size, auto which) {
    which[0] = draws.happens(p);
  };
  const Number which = drawn(context, input, 1, sampler)[0];
  return chosen_among(context.graph, which, input,
                      {input, context.through(arguments["chain"], input)});
}

Picture one_of(const Context& context, const Picture& input, const Arguments& arguments) {
  const int others = static_cast<int>(arguments.others().size());
  const Number which = drawn(context, input, 1, [others](Draws& draws, Size, auto found) {
    found[0] = draws.whole(0, others);
  })[0];
  std::vector<Picture> options{context.through(arguments["chains"], input)};
  for (const Argument& other : arguments.others())
    options.push_back(context.through(other.value, input));
  return chosen_among(context.graph, which, input, std::move(options));
}

Picture unchanged(const Context& /*context*/, const Picture& input,
                  const Arguments& /*arguments*/) {
  return input;
}

}  // namespace

Draws::Draws(std::span<const double> chance, int place) {
  std::ranges::transform(chance, counter_.begin(),
                         [](double word) { return static_cast<std::int64_t>(word); });
  counter_[4] = place;
}

double Draws::between(double low, double high) {
  ++counter_.back();
  return low + (high - low) * (static_cast<double>(hash_of(counter_) >> 11) * 0x1p-53);
}

int Draws::whole(int low, int high) {
  return static_cast<int>(std::min<double>(std::floor(between(low, high + 1.0)), high));
}

std::vector<Number> drawn(const Context& context, const Picture& picture, int count,
                          const Sampler& sampler) {
  return drawn_at(context.graph, context.place, context.graph.extent_of(picture), count, sampler);
}

Literal as_argument(graph::Graph& graph, std::span<const Number> numbers, std::size_t first,
                    std::size_t count) {
  return {.kind = Literal::Kind::variable, .text = graph.define(numbers.subspan(first, count))};
}

std::string draw_uniform(graph::Graph& graph, const Literal& range, bool is_whole) {
  const auto sampler = [is_whole, low = range.items[0].number, high = range.items[1].number](
                           Draws& draws, Size, auto found) {
    found[0] = is_whole ? draws.whole(static_cast<int>(low), static_cast<int>(high))
                        : draws.between(low, high);
  };
  return graph.define(drawn_at(graph, graph.take_place(), {}, 1, sampler));
}

Picture chosen_among(graph::Graph& graph, const Number& which, const Picture& input,
                     std::vector<Picture> options) {
  const Layout& first = options.front().layout;
  for (const Picture& option : options) {
    if (option.layout.format == first.format && option.layout.frames == first.frames) continue;
    fail<UsageError>("some images would be {} and others {}; end each chain in the same format",
                     describe(first), describe(option.layout));
  }
  for (const Picture& option : options) graph.end_filter(option);
  const Picture choice = graph.add_choice(which, options);
  graph.join_trails(which, input, options, choice);
  return choice;
}

Parameter probability_parameter(std::string_view fallback) {
  return {.name = "p",
          .help = "The probability for each image.",
          .fallback = fallback,
          .low = 0,
          .high = 1};
}

Parameter range_parameter(std::string_view name, std::string_view help, std::string_view otherwise,
                          double least) {
  return {.name = name,
          .kind = Kind::numbers,
          .help = help,
          .otherwise = otherwise,
          .low = least,
          .check = check_range};
}

std::array<double, 2> range_of(const Arguments& arguments, std::string_view name,
                               std::array<double, 2> otherwise) {
  if (arguments.has(name)) std::ranges::copy(arguments.numbers(name), otherwise.begin());
  return otherwise;
}

std::vector<Filter> choice_filters() {
  return {
      {.name = "maybe",
       .summary = "Applies a chain to some images, and leaves the others as they are.",
       .parameters = {probability_parameter(""),
                      {.name = "chain", .kind = Kind::chain, .help = "What is done to those."}},
       .example = "maybe(0.3, gaussian(2) | invert)",
       .apply = maybe,
       .takes_yuv = true,
       .draws = true},
      {.name = "one_of",
       .summary = "Applies one of several chains to each image, all equally likely.",
       .parameters = {{.name = "chains",
                       .kind = Kind::chains,
                       .help = "The chains, between commas."}},
       .example = "one_of(gaussian(uniform(0.1, 2), radius=6), solarize(0.5), copy)",
       .apply = one_of,
       .takes_yuv = true,
       .draws = true},
      {.name = "copy",
       .summary = "Leaves the image as it is, which one_of may choose too.",
       .example = "copy",
       .apply = unchanged,
       .takes_yuv = true},
  };
}

}  // namespace gaso::filters
