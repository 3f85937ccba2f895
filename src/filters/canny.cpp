// Canny's edges, with OpenCV's rules for ties and for colour.
#include "filters/numbers.hpp"
#include "filters/pictures.hpp"
#include "filters/registry.hpp"
#include "filters/yuv/routes.hpp"
#include "tasks/task.hpp"

namespace gaso::filters {
namespace {

using graph::Picture;
using graph::StageBuilder;
using graph::StageId;
using ir::Border;
using ir::Value;
using ir::Values;

// Which way a gradient points, or its opposite.
enum Direction : std::uint8_t { horizontal, vertical, falling, rising };

struct Gradient {
  Value dx;
  Value dy;
  Value magnitude;
};

Gradient gradient_of(StageBuilder& stage, StageId from, int channel) {
  const auto at = [&](int right, int below) {
    const Value x = stage.x() + right;
    return stage.load(from, channel, x, stage.y() + below, Border::clamp);
  };
  // Each of these is shared with the pixels above and below.
  Values steps;
  Values sums;
  for (const int row : {-1, 0, 1}) {
    const Value left = at(-1, row);
    const Value middle = at(0, row);
    const Value right = at(1, row);
    steps.push_back(right - left);
    sums.push_back(left + right + middle * 2);
  }
  const Value outer = steps[0] + steps[2];
  const Value dx = outer + steps[1] * 2;
  const Value dy = sums[2] - sums[0];
  const Value size_across = abs(dx);
  return {dx, dy, size_across + abs(dy)};
}

Value direction_of(const Gradient& gradient) {
  constexpr double tangent = 13573.0 / 32768;  // Of 22.5 degrees. That of 67.5 is 2 more.
  const Value run = abs(gradient.dx);
  const Value rise = abs(gradient.dy);
  const Value limit = to_float(run) * tangent;
  const Value leftwards = gradient.dx < 0;
  const Value differ = leftwards ^ (gradient.dy < 0);
  const Value diagonal = select(differ, run.builder->integer(rising), falling);
  const Value steep = select(to_float(rise - run * 2) > limit, vertical, diagonal);
  return select(to_float(rise) < limit, horizontal, steep);
}

// The magnitude and direction in the channel where the first is greatest. Integers share a value.
StageId steepest(graph::Graph& graph, const Picture& input) {
  StageBuilder stage(graph, "canny.gradient", graph.extent_of(input));
  const int channels = input.layout.format.channel_count() - (has_straight_alpha(input) ? 1 : 0);
  Gradient best = gradient_of(stage, input.stage(), 0);
  for (int c = 1; c < channels; ++c) {
    const Gradient next = gradient_of(stage, input.stage(), c);
    const Value wins = next.magnitude > best.magnitude;
    best = {select(wins, next.dx, best.dx), select(wins, next.dy, best.dy),
            select(wins, next.magnitude, best.magnitude)};
  }
  const Value direction = direction_of(best);
  if (best.magnitude.type() == ir::Type::f32)
    return stage.finish(Values{best.magnitude, direction});
  return stage.finish(Values{best.magnitude * 4 + direction});
}

// A level on the scale of the magnitudes.
Value limit_of(StageBuilder& stage, const Literal& level, SampleType type) {
  if (is_float(type)) return number_value(stage, level);
  // A level such as 0.2 is a whole magnitude, whichever way its decimals were rounded.
  const double top = full_scale(type);
  if (!level.is_variable()) return stage.integer(static_cast<int>(level.number * top + 1e-6));
  return to_int(clamp(number_value(stage, level), 0, 8) * (top * (1 + 0x1p-22)));
}

// One value for each direction.
Value by_direction(Value direction, const std::function<Value(int right, int below)>& along) {
  Value value = along(-1, 1);
  value = select(equal(direction, falling), along(1, 1), value);
  value = select(equal(direction, vertical), along(0, 1), value);
  return select(equal(direction, horizontal), along(1, 0), value);
}

// Marks the pixels that are above a limit and stand out from their neighbours along the gradient.
// Of two equals side by side or one above the other, the first is kept.
StageId ridges(graph::Graph& graph, StageId gradients, const Arguments& arguments,
               SampleType type) {
  StageBuilder stage(graph, "canny.ridges", graph[gradients].extent);
  const auto at = [&](int right, int below) {
    const Value x = stage.x() + right;
    return stage.load(gradients, 0, x, stage.y() + below, Border::zero);
  };
  const Value last = stage.pixel(gradients, stage.x(), stage.y(), Border::zero).back();
  const Value first = limit_of(stage, arguments["low"], type);
  const Value second = limit_of(stage, arguments["high"], type);
  const Value low = min(first, second);
  const Value high = max(first, second);
  Value stands_out;
  Value is_strong;
  if (is_float(type)) {
    const Value own = at(0, 0);
    const Value before =
        by_direction(last, [&](int right, int below) { return at(-right, -below); });
    const Value after = by_direction(last, at);
    const Value keeps_tie = (equal(last, horizontal) | equal(last, vertical)) & equal(own, after);
    stands_out = ((own > after) | keeps_tie) & (own > before) & (own > low);
    is_strong = own > high;
  } else {
    // Four times a magnitude is above a neighbour's value just if it is above its magnitude.
    const Value own = last & ~3;
    const Value rival = by_direction(last & 3, [&](int right, int below) {
      return max(at(-right, -below), at(right, below) - (right == 0 || below == 0 ? 4 : 0));
    });
    stands_out = own > max(rival, low * 4);
    is_strong = own > high * 4;
  }
  const Value mark =
      select(is_strong, stage.integer(tasks::Hysteresis::seed), tasks::Hysteresis::candidate);
  return stage.finish(Values{select(stands_out, mark, 0)});
}

Picture canny(const Context& context, const Picture& input, const Arguments& arguments) {
  graph::Graph& graph = context.graph;
  const SampleType type = input.layout.format.type;
  Layout layout = input.layout;
  layout.format = {Channels::gray, SampleType::u8};
  const Picture marks{layout, {ridges(graph, steepest(graph, input), arguments, type)}};
  const StageId edges = graph.add_task("canny.hysteresis", tasks::Hysteresis{}, {marks}).stage();

  const bool has_alpha = has_straight_alpha(input);
  layout.format = {has_alpha ? Channels::graya : Channels::gray, type, input.layout.format.packing};
  if (type == SampleType::u8 && !has_alpha) return {layout, {edges}};
  StageBuilder stage(graph, "canny", graph.extent_of(input));
  const Value bit = stage.pixel(edges)[0] & 1;
  Values pixel{is_float(type) ? to_float(bit) : bit * full_scale(type)};
  if (has_alpha) pixel.push_back(stage.pixel(input.stage()).back());
  return {layout, {stage.finish(pixel)}};
}

void check_order(const Arguments& arguments) {
  if (arguments["low"].is_variable() || arguments["high"].is_variable()) return;
  if (arguments.number("low") > arguments.number("high")) {
    arguments.reject("high", "high must be at least as large as low");
  }
}

Parameter limit(std::string_view name, std::string_view help) {
  return {.name = name, .help = help, .low = 0, .high = 8, .variable = true};
}

}  // namespace

std::vector<Filter> canny_filters() {
  return {
      {.name = "canny",
       .summary = "Gives a gray picture that is 1 on thin edges and 0 elsewhere.",
       .parameters = {limit("low", "An edge goes on while the gradient is above this."),
                      limit("high", "An edge is kept if its gradient is above this somewhere.")},
       .example = "canny(0.2, 0.6)",
       .apply = canny,
       .check = check_order,
       .on_yuv = yuv::on_luma},
  };
}

}  // namespace gaso::filters
