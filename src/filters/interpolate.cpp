#include "filters/interpolate.hpp"

#include <algorithm>

#include "filters/fill.hpp"
#include "filters/numbers.hpp"
#include "filters/pictures.hpp"
#include "filters/window.hpp"

namespace gaso::filters {
namespace {

using graph::Picture;
using graph::StageBuilder;
using ir::Value;
using ir::Values;

// From this far outside, no tap reaches the image, whatever a tail adds.
constexpr int outer_margin = 4;

constexpr int steps = position_steps;
constexpr int farthest = (1 << 30) / steps;  // Of positions that an i32 counts in steps.
// The total of a cubic's whole weights.
constexpr int cubic_total = 1 << 11;

// The pixel at or before a position, and how far past it the position lies.
struct Cell {
  Value index;
  Value fraction;
};

Cell cell_of(const Position& position, Value extent, bool repeats) {
  const Value head = repeats ? clamp(position.head, -max_extent, 2.0 * max_extent)
                             : clamp(position.head, -outer_margin, to_float(extent + outer_margin));
  const Value whole = floor(head);
  if (!position.tail) return {to_int(whole), head - whole};
  const Value fraction = (head - whole) + clamp(*position.tail, -1, 1);
  const Value carry = floor(fraction);
  return {to_int(whole + carry), fraction - carry};
}

Cell cell_of_steps(Value count) {
  const Value whole = count.builder->make({.op = ir::Op::to_int,
                                           .immediate = ir::in_range,
                                           .args = {floor(count).id, ir::none, ir::none}});
  return {floor_div(whole, steps), floor_mod(whole, steps)};
}

// With its fraction in `steps` of a pixel.
Cell whole_cell_of(const Position& position, Value extent, bool repeats, bool is_small) {
  if (position.counts_steps) return cell_of_steps(position.head);
  // Anything too far for this, or not a number, gives an index that is far outside too.
  if (is_small) return cell_of_steps(clamp(fma(position.head, steps, 0.5), -0x1p30, 0x1p30));
  const Cell cell = cell_of(position, extent, repeats);
  return {cell.index, to_int(fma(clamp(cell.fraction, 0, 1), steps, 0.5))};
}

// True halves go up, though the arithmetic may have left them just short.
Value nearest_index(const Cell& cell) {
  return cell.index + to_int(cell.fraction >= 0.5 - 0x1p-20);
}

Values linear_weights(Value t) { return {(t.type() == ir::Type::i32 ? steps : 1) - t, t}; }

// Keys' cubic with a = -0.5.
Values cubic_weights(Value t) {
  if (t.type() == ir::Type::i32) {
    Values weights = cubic_weights(clamp(to_float(t) * (1.0 / steps), 0, 1));
    for (Value& weight : weights)
      weight = to_int(fma(weight, cubic_total, cubic_total + 0.5)) - cubic_total;
    weights[1] = cubic_total - weights[0] - weights[2] - weights[3];
    return weights;
  }
  const Value s = 1 - t;
  const Value outer = t * s * -0.5;
  const auto inner = [](Value distance, Value rest) {
    return fma(fma(distance, -1.5, 1), distance, 1) * rest;
  };
  return {outer * s, inner(t, s), inner(s, t), outer * t};
}

// The taps start `(weights - 1) / 2` pixels before the cell.
Values along(const Cell& cell, const Values& weights, const std::function<Values(Value)>& read) {
  const int count = static_cast<int>(weights.size());
  const int before = (count - 1) / 2;
  return sum_of_taps(*cell.index.builder, count, [&](Value k) {
    const Value weight = weights[static_cast<std::size_t>(*k.constant())];
    return Tap{read(cell.index + (k - before)), [weight](ir::Type) { return weight; }};
  });
}

// A window that does not touch the image is moved well into it, where it is quick to read.
// Returns whether it did touch it.
Value move_inside(Value& index, Value extent, int taps) {
  constexpr int well_inside = 6;
  const int after = taps / 2;
  const Value touches =
      index.builder->apply(ir::Op::less_unsigned, index + after, extent + (taps - 1));
  index = select_near_window(touches, index, index.builder->integer(well_inside));
  return touches;
}

// The whole weight of the taps that lie beyond the image.
Value weight_outside(const Cell& cell, const Values& weights, Value extent) {
  Value sum = cell.index.builder->integer(0);
  for (int tap = -(static_cast<int>(weights.size()) - 1) / 2; const Value weight : weights)
    sum = sum +
          select(sum.builder->apply(ir::Op::less_unsigned, cell.index + tap++, extent), 0, weight);
  return sum;
}

// In the units of the whole weights' products.
Value fill_share(Value fill, Value across, Value down, int total) {
  constexpr int unit = 256;  // So that the product fits an i32.
  const Value outside = (across + down) * total - across * down;
  return to_int(to_float(outside) * (fill * (1.0 / unit))) * unit;
}

Value byte_from(Value sum, int taps) {
  if (taps == 2) {
    constexpr int bits = 24;
    static_assert(steps * steps == 1 << bits);
    ir::Builder& builder = *sum.builder;
    return builder.apply(ir::Op::shift_right_unsigned, sum + (1 << (bits - 1)),
                         builder.integer(bits));
  }
  constexpr int total = cubic_total * cubic_total;
  constexpr int half = total / 2;
  return clamp(floor_div(sum + half, total), 0, 255);
}

}  // namespace

Parameter interpolation_parameter() {
  return {.name = "method",
          .kind = Kind::choice,
          .help = "How samples are interpolated.",
          .fallback = "bilinear",
          .choices = {"nearest", "bilinear", "bicubic"}};
}

Values interpolated(StageBuilder& stage, const Picture& input, const Position& x, const Position& y,
                    std::string_view method, const Arguments& arguments) {
  const Format& format = input.layout.format;
  const std::optional<ir::Border> border = border_for_masks(arguments);
  const int taps = method == "nearest" ? 1 : method == "bilinear" ? 2 : 4;
  const bool in_bytes = taps > 1 && format.type == SampleType::u8 && !has_straight_alpha(input);
  const graph::Extent size = stage.graph().extent_of(input);
  const auto fits_steps = [](int width, int height) {
    return std::max(width, height) < farthest - outer_margin;
  };
  const bool is_small = in_bytes && !x.tail && !x.counts_steps && !border &&
                        stage.graph().decide(fits_steps, size.width, size.height) != 0;
  Value touches = stage.boolean(true);
  const auto cell_along = [&](int axis, const Position& position) {
    const Value extent = stage.extent_of(input.stage(), axis);
    Cell cell = in_bytes ? whole_cell_of(position, extent, border.has_value(), is_small)
                         : cell_of(position, extent, border.has_value());
    if (taps == 1) cell.index = nearest_index(cell);
    if (!border) touches = touches & move_inside(cell.index, extent, taps);
    return cell;
  };
  const Cell column = cell_along(0, x);
  const Cell row = cell_along(1, y);
  const Values fill = fill_reals(stage, arguments, format);
  const auto or_fill = [&](Values pixel) {
    const Values beyond = fill_samples(stage, arguments, format);
    for (std::size_t c = 0; c < pixel.size(); ++c)
      pixel[c] = select_near_window(touches, pixel[c], beyond[c]);
    return pixel;
  };
  if (taps == 1) {
    return or_fill(
        stage.pixel(input.stage(), column.index, row.index, border.value_or(ir::Border::clamp)));
  }
  const auto pixel_at = [&](Value i, Value j) {
    if (!border && !in_bytes) return pixel_or(stage, input, i, j, fill);
    Values pixel = stage.pixel(input.stage(), i, j, border.value_or(ir::Border::zero));
    if (!in_bytes) std::ranges::transform(pixel, pixel.begin(), ir::to_float);
    return pixel;
  };
  const int channels = format.channel_count();
  const int weighted = has_straight_alpha(input) ? channels - 1 : 0;
  const auto weights_at = taps == 2 ? linear_weights : cubic_weights;
  Values sums = along(row, weights_at(row.fraction), [&](Value j) {
    return along(column, weights_at(column.fraction), [&](Value i) {
      Values terms = pixel_at(i, j);
      for (int c = 0; c < weighted; ++c) terms.push_back(terms[c] * terms[channels - 1]);
      return terms;
    });
  });
  const Value alpha = sums[channels - 1];
  for (int c = 0; c < weighted; ++c) {
    sums[c] = select(equal(alpha, 0), sums[c], sums[channels + c] / alpha);
  }
  sums.resize(channels);
  for (int c = 0; in_bytes && !border && c < channels; ++c) {
    const auto outside = [&](int axis, const Cell& cell) {
      return weight_outside(cell, weights_at(cell.fraction), stage.extent_of(input.stage(), axis));
    };
    const Value across = outside(0, column);
    sums[c] =
        sums[c] + fill_share(fill[c], across, outside(1, row), taps == 2 ? steps : cubic_total);
  }
  for (Value& sample : sums)
    sample = in_bytes ? byte_from(sample, taps) : nearest_sample(sample, format.type);
  return or_fill(sums);
}

}  // namespace gaso::filters
