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

// True halves go up, though the arithmetic may have left them just short.
Value nearest_index(const Cell& cell) {
  return cell.index + to_int(cell.fraction >= 0.5 - 0x1p-20);
}

Values linear_weights(Value t) { return {1 - t, t}; }

// Keys' cubic with a = -0.5.
Values cubic_weights(Value t) {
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
  const Cell column = cell_of(x, stage.extent_of(input.stage(), 0), border.has_value());
  const Cell row = cell_of(y, stage.extent_of(input.stage(), 1), border.has_value());
  const auto pixel_at = [&](Value i, Value j, const Values& fill) {
    if (!border) return pixel_or(stage, input, i, j, fill);
    Values pixel = stage.pixel(input.stage(), i, j, *border);
    if (fill[0].type() == ir::Type::f32) std::ranges::transform(pixel, pixel.begin(), ir::to_float);
    return pixel;
  };
  if (method == "nearest") {
    const Value nearest_x = nearest_index(column);
    const Value nearest_y = nearest_index(row);
    return pixel_at(nearest_x, nearest_y, fill_samples(stage, arguments, format));
  }

  const Values fill = fill_reals(stage, arguments, format);
  const int channels = format.channel_count();
  const int weighted = has_straight_alpha(input) ? channels - 1 : 0;
  const auto weights_at = method == "bilinear" ? linear_weights : cubic_weights;
  Values sums = along(row, weights_at(row.fraction), [&](Value j) {
    return along(column, weights_at(column.fraction), [&](Value i) {
      Values terms = pixel_at(i, j, fill);
      for (int c = 0; c < weighted; ++c) terms.push_back(terms[c] * terms[channels - 1]);
      return terms;
    });
  });
  const Value alpha = sums[channels - 1];
  for (int c = 0; c < weighted; ++c) {
    sums[c] = select(equal(alpha, 0), sums[c], sums[channels + c] / alpha);
  }
  sums.resize(channels);
  for (Value& sample : sums) sample = nearest_sample(sample, format.type);
  return sums;
}

}  // namespace gaso::filters
