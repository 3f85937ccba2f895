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

namespace {

Value is_within(Value x, Value y, Value width, Value height) {
  const Value across = x.builder->apply(ir::Op::less_unsigned, x, width);
  return across & x.builder->apply(ir::Op::less_unsigned, y, height);
}

}  // namespace

Value is_inside(ir::Builder& builder, Size size, Value x, Value y) {
  const Value width = builder.extent(0, size.width);
  return is_within(x, y, width, builder.extent(1, size.height));
}

Values pixel_or(graph::StageBuilder& stage, const Picture& from, Value x, Value y,
                const Values& fill) {
  const bool zero = std::ranges::all_of(fill, [](Value v) { return v.constant() == 0.0; });
  Values pixel = stage.pixel(from.stage(), x, y, zero ? ir::Border::zero : ir::Border::clamp);
  const Value width = stage.extent_of(from.stage(), 0);
  const Value inside = is_within(x, y, width, stage.extent_of(from.stage(), 1));
  for (std::size_t c = 0; c < pixel.size(); ++c) {
    if (fill[c].type() == ir::Type::f32) pixel[c] = to_float(pixel[c]);
    if (!zero) pixel[c] = select(inside, pixel[c], fill[c]);
  }
  return pixel;
}

Picture padded(graph::Graph& graph, const Picture& input, int left, int top, Size size,
               const Arguments& arguments) {
  graph::StageBuilder stage(graph, "pad", size);
  const Value x = stage.x() - stage.place(0, left);
  const Value y = stage.y() - stage.place(1, top);
  const Values pixel =
      arguments.has("border")
          ? stage.pixel(input.stage(), x, y, border_of(arguments))
          : pixel_or(stage, input, x, y, fill_samples(stage, arguments, input.layout.format));
  return video::with_rows_moved(like(input, graph, stage.finish(pixel)), top);
}

}  // namespace gaso::filters
