#include "filters/box.hpp"

#include "filters/blend.hpp"
#include "filters/pictures.hpp"
#include "filters/sliding.hpp"

namespace gaso::filters {

graph::Picture large_box(graph::Graph& graph, const graph::Picture& input, Size window,
                         ir::Border border, Rounding rounding) {
  using Keep = graph::WindowPart::Keep;
  const auto sums = [&](graph::StageBuilder& stage, graph::StageId terms) {
    if (terms != input.stage()) graph.set_window_part(terms, {Keep::inlined});
    const SlidingWindow sliding{"box", Reduction::sum, window, border};
    return stage.pixel(slide_rectangle(graph, terms, sliding, Keep::inlined));
  };
  const double area = static_cast<double>(window.width) * window.height;
  graph::Picture result = blend(graph, input,
                                {.name = "box",
                                 .passes = {{"box", size_of(input), sums}},
                                 .total = area,
                                 .divisor = area,
                                 .whole_magnitude = area,
                                 .rounding = rounding});
  graph.set_window_part(result.stage(), {Keep::image});
  return result;
}

}  // namespace gaso::filters
