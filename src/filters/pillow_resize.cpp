#include "filters/pillow_resize.hpp"

#include "filters/pictures.hpp"

namespace gaso::filters {
namespace {

using ir::Value;
using ir::Values;

constexpr int pillow_bits = 22;

Values premultiplied(Values pixel) {
  for (std::size_t c = 0; c + 1 < pixel.size(); ++c) {
    const Value product = pixel[c] * pixel.back() + 128;
    pixel[c] = ((product >> 8) + product) >> 8;
  }
  return pixel;
}

Values unpremultiplied(Values pixel) {
  const Value alpha = pixel.back();
  for (std::size_t c = 0; c + 1 < pixel.size(); ++c) {
    const Value quotient = alpha.builder->apply(ir::Op::div_signed, pixel[c] * 255, alpha);
    pixel[c] = select(equal(alpha, 0), pixel[c], clamp(quotient, 0, 255));
  }
  return pixel;
}

// Each pass rounds to bytes.
graph::StageId pillow_pass(graph::Graph& graph, graph::StageId from, int axis,
                           const Stretch& stretch) {
  graph::Extent size = graph[from].extent;
  size[axis] = stretch.to;
  const SumPass pass = resampling_pass(graph, axis == 0 ? "resize.across" : "resize.down", axis,
                                       size, stretch, Samples::finite);
  const auto bytes = [&](graph::StageBuilder& stage, const auto& sums) {
    Values pixel = sums(stage, from);
    for (Value& sum : pixel) sum = clamp((sum + (1 << (pillow_bits - 1))) >> pillow_bits, 0, 255);
    return pixel;
  };
  graph::StageBuilder stage(graph, pass.name, size);
  const graph::StageId made = stage.finish(bytes(stage, pass.sums));
  if (pass.gpu_sums) {
    graph::StageBuilder other(graph, pass.name, size);
    other.finish_for_gpu(made, bytes(other, pass.gpu_sums), pass.gpu_reads_samples);
  }
  return made;
}

}  // namespace

graph::Picture resized_as_pillow(graph::Graph& graph, const graph::Picture& input,
                                 const std::array<Stretch, 2>& axes, bool is_before_13) {
  const bool weighs = has_straight_alpha(input);
  const graph::StageId terms =
      weighs ? map_pixels(graph, "resize.terms", input.stage(), premultiplied) : input.stage();
  const auto in_order = [&](int first) {
    graph::StageId stage = terms;
    for (const int axis : {first, 1 - first}) {
      if (axes[axis].from != axes[axis].to) stage = pillow_pass(graph, stage, axis, axes[axis]);
    }
    return like(input, graph, weighs ? map_pixels(graph, "resize", stage, unpremultiplied) : stage);
  };
  const auto goes_down_first = [is_before_13](double width, double height, double new_width,
                                              double new_height) {
    return new_height < height &&
           (is_before_13 ? height > 100 * width : height - new_height > 2 * (width - new_width));
  };
  const graph::Number first =
      graph.derive(goes_down_first, axes[0].from, axes[1].from, axes[0].to, axes[1].to);
  // A list has images of both kinds, and an image by itself is better off with a plan of its own.
  if (first.is_constant() || is_before_13 || input.layout.frames == 1)
    return in_order(graph.fix(first));
  return graph.add_choice(first, std::array{in_order(0), in_order(1)});
}

}  // namespace gaso::filters
