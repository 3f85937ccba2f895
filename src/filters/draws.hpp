// Random numbers for filters. The host draws them at each call, so every device gets the same.
#pragma once

#include "filters/registry.hpp"

namespace gaso::filters {

// The draws of one filter for one image. Each is a hash of the seed, the epoch, the image's index,
// the filter's place and its own number.
class Draws {
 public:
  Draws(std::span<const double> chance, int place);

  double between(double low, double high);
  double between(const std::array<double, 2>& ends) { return between(ends[0], ends[1]); }
  // Both ends are included.
  int whole(int low, int high);
  bool happens(double probability) { return between(0, 1) < probability; }

 private:
  std::array<std::uint64_t, 6> counter_{};
};

// `count` numbers, from the draws and the size of `picture`.
using Sampler = std::function<void(Draws& draws, Size size, std::span<double> results)>;
std::vector<graph::Number> drawn(const Context& context, const graph::Picture& picture, int count,
                                 const Sampler& sampler);

// Some of those, as an argument for another filter.
Literal as_argument(graph::Graph& graph, std::span<const graph::Number> numbers, std::size_t first,
                    std::size_t count = 1);
// Draws for `uniform(a, b)`, and returns the variable that then stands for it.
std::string draw_uniform(graph::Graph& graph, const Literal& range, bool is_whole);

// Each frame takes the option that `which` counts to. Throws unless they have one format.
graph::Picture chosen_among(graph::Graph& graph, const graph::Number& which,
                            const graph::Picture& input, std::vector<graph::Picture> options);

Parameter probability_parameter(std::string_view fallback);
// Two numbers, the smaller first.
Parameter range_parameter(std::string_view name, std::string_view help, std::string_view otherwise,
                          double least);
std::array<double, 2> range_of(const Arguments& arguments, std::string_view name,
                               std::array<double, 2> otherwise);

inline Literal word(std::string_view text) {
  return {.kind = Literal::Kind::word, .text = std::string(text)};
}

}  // namespace gaso::filters
