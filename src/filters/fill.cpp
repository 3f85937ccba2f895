#include "filters/fill.hpp"

#include <algorithm>
#include <cmath>

#include "filters/numbers.hpp"
#include "filters/pictures.hpp"
#include "filters/video/fields.hpp"
#include "filters/window.hpp"

namespace gaso::filters {

using graph::Picture;
using ir::Value;
using ir::Values;

Parameter fill_parameter() {
  return {.name = "fill",
          .kind = Kind::numbers,
          .help = "The level beyond the image: one for all channels, or one for each.",
          .fallback = "0",
          .variable = true};
}

Parameter border_or_fill(bool has_zero) {
  Parameter border = border_parameter();
  border.fallback = "";
  border.otherwise = "the fill";
  if (!has_zero) std::erase(border.choices, "zero");
  return border;
}

void check_fill_or_border(const Arguments& arguments) {
  if (!arguments.has("border") || arguments["fill"].place.empty()) return;
  arguments.reject("border", "a border takes the place of the fill; give only one of them");
}

Values fill_reals(ir::Builder& builder, const Arguments& arguments, const Format& format) {
  check_channel_count(arguments, "fill", format);
  const int count = format.channel_count();
  Values pixel;
  for (int c = 0; c < count; ++c) {
    const Value level = number_value(builder, arguments["fill"], c, count);
    pixel.push_back(is_float(format.type) ? level : clamp(level, 0, 1) * full_scale(format.type));
  }
  return pixel;
}

Values fill_samples(ir::Builder& builder, const Arguments& arguments, const Format& format) {
  const Literal& fill = arguments["fill"];
  Values pixel = fill_reals(builder, arguments, format);
  for (int c = 0; c < std::ssize(pixel); ++c) {
    if (fill.is_variable() || is_float(format.type)) {
      pixel[c] = nearest_sample(pixel[c], format.type);
    } else {
      const double sample = std::clamp(for_channel(fill, c), 0.0, 1.0) * full_scale(format.type);
      pixel[c] = builder.constant(ir::Type::i32, std::floor(sample + 0.5));
    }
  }
  return pixel;
}

std::optional<ir::Border> border_for_masks(const Arguments& arguments) {
  if (!arguments.has("border") || border_of(arguments) == ir::Border::zero) return {};
  return border_of(arguments);
}

Value is_inside(graph::StageBuilder& stage, const Picture& picture, Value x, Value y) {
  const Value across = stage.apply(ir::Op::less_unsigned, x, stage.extent_of(picture.stage(), 0));
  return across & stage.apply(ir::Op::less_unsigned, y, stage.extent_of(picture.stage(), 1));
}

Values pixel_or(graph::StageBuilder& stage, const Picture& from, Value x, Value y,
                const Values& fill) {
  const bool zero = std::ranges::all_of(fill, [](Value v) { return v.constant() == 0.0; });
  Values pixel = stage.pixel(from.stage(), x, y, zero ? ir::Border::zero : ir::Border::clamp);
  const Value inside = is_inside(stage, from, x, y);
  for (std::size_t c = 0; c < pixel.size(); ++c) {
    if (fill[c].type() == ir::Type::f32) pixel[c] = to_float(pixel[c]);
    if (!zero) pixel[c] = select(inside, pixel[c], fill[c]);
  }
  return pixel;
}

Values under_layer(graph::StageBuilder& stage, graph::StageId below, graph::StageId layer, Value x,
                   Value y, const std::function<Values(const Values&)>& blend) {
  graph::Graph& graph = stage.graph();
  const Value width = stage.extent_of(layer, 0);
  const Value inside = stage.apply(ir::Op::less_unsigned, x, width) &
                       stage.apply(ir::Op::less_unsigned, y, stage.extent_of(layer, 1));
  // A border would put all the columns beside the layer in the margin, which is slow. With a limit
  // of its own there is none, but the layer is then read a sample at a time.
  const auto is_wide = [](int own, int whole) { return own >= whole - whole / 8; };
  const bool has_border =
      graph.decide(is_wide, graph[layer].extent.width, graph[below].extent.width) != 0;
  const Value row = clamp(y, 0, stage.extent_of(layer, 1) - 1);
  Values pixel =
      blend(has_border ? stage.pixel(layer, x, y, ir::Border::clamp)
                       : stage.pixel(layer, clamp(x, 0, width - 1), row, ir::Border::inside));
  const Values bare = stage.pixel(below);
  for (std::size_t c = 0; c < pixel.size(); ++c)
    pixel[c] = select_seldom(inside, pixel[c], bare[c]);
  return pixel;
}

Picture padded(graph::Graph& graph, const Picture& input, const graph::Number& left,
               const graph::Number& top, const graph::Extent& size, const Arguments& arguments) {
  graph::StageBuilder stage(graph, "pad", size);
  const Value x = stage.x() - stage.place(0, left);
  const Value y = stage.y() - stage.place(1, top);
  const Values pixel =
      arguments.has("border")
          ? stage.pixel(input.stage(), x, y, border_of(arguments))
          : pixel_or(stage, input, x, y, fill_samples(stage, arguments, input.layout.format));
  const graph::StageId made = stage.finish(pixel);
  graph.record_move(input.stage(), made,
                    {{left, top}, [](auto at) { return graph::shifted_by(-at[0], -at[1]); }},
                    border_for_masks(arguments));
  return video::with_rows_moved(graph, like(input, graph, made), top);
}

}  // namespace gaso::filters
