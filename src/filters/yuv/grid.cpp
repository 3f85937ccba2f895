#include "filters/yuv/grid.hpp"

#include <array>
#include <functional>

#include "base/arithmetic.hpp"

namespace gaso::filters::yuv {
namespace {

using graph::StageBuilder;
using ir::Border;
using ir::Value;
using ir::Values;

// Reads sample `(scale * p + offset) / divisor` for position p.
struct Tap {
  int offset = 0;
  int weight = 1;
};

struct Taps {
  int scale = 1;
  int divisor = 1;
  std::vector<Tap> taps{{}};

  int gain() const {
    int total = 0;
    for (const Tap& tap : taps) total += tap.weight;
    return total;
  }
};

Taps taps_between(Spacing from, Spacing to, Chroma method) {
  const int halves = to.origin - from.origin;
  const int whole = gaso::floor_div(halves, 2);
  const bool between = halves % 2 != 0;
  Taps line{.scale = to.step > from.step ? 2 : 1, .divisor = from.step > to.step ? 2 : 1};
  if (method == Chroma::nearest) return line;
  if (from.step > to.step) {
    // Linear interpolation is a blur of the doubled samples, so its weights do not alternate.
    line.taps = between ? std::vector<Tap>{{whole, 1}, {whole + 2, 1}, {whole + 1, 2}}
                        : std::vector<Tap>{{whole, 1}, {whole + 1, 1}};
  } else if (from.step < to.step) {
    line.taps = between ? std::vector<Tap>{{whole, 1}, {whole + 1, 1}}
                        : std::vector<Tap>{{whole - 1, 1}, {whole + 1, 1}, {whole, 2}};
  } else {
    const int parts = 2 * from.step;
    const int first = gaso::floor_div(halves, parts);
    const int past = halves - first * parts;
    line.taps = past == 0 ? std::vector<Tap>{{first, 1}}
                          : std::vector<Tap>{{first, parts - past}, {first + 1, past}};
  }
  return line;
}

Values summed(const Taps& line, Value position, const std::function<Values(Value, Border)>& read) {
  Values sums;
  for (const Tap& tap : line.taps) {
    const Value index = floor_div(position * line.scale + tap.offset, line.divisor);
    const Values pixel = read(index, tap.offset == 0 ? Border::inside : Border::clamp);
    for (std::size_t c = 0; c < pixel.size(); ++c) {
      const Value term = pixel[c] * tap.weight;
      if (sums.size() == c) {
        sums.push_back(term);
      } else {
        sums[c] = sums[c] + term;
      }
    }
  }
  return sums;
}

// Each of `rows` rows on `to`, from the two nearest rows of its own field, times `gain`.
graph::StageId within_fields(graph::Graph& graph, graph::StageId source, int rows, Spacing from,
                             Spacing to, Chroma method, int gain) {
  const Size size = graph[source].size;
  StageBuilder stage(graph, "chroma.down", {size.width, rows});
  const Value field = stage.y() & 1;
  const auto row = [&](Value index) {
    const Value last = floor_div(stage.extent(1, size.height) - 1 - field, 2);
    return stage.pixel(source, stage.x(), max(min(index, last), 0) * 2 + field, Border::clamp);
  };
  if (method == Chroma::nearest) {
    return stage.finish(row(floor_div(floor_div(stage.y(), 2) * to.step, from.step)));
  }
  // In halves of a pixel from the field's first row, of which `gain` lie between two of its rows.
  const Value place =
      stage.y() * (2 * to.step) + (to.origin - from.origin) - field * (2 * from.step);
  const Value past = floor_mod(place, gain);
  Values sums = row(floor_div(place, gain));
  const Values next = row(floor_div(place, gain) + 1);
  for (std::size_t c = 0; c < sums.size(); ++c) {
    if (sums[c].type() == ir::Type::f32) {
      sums[c] = fma(next[c], to_float(past), sums[c] * to_float(gain - past));
    } else {
      sums[c] = min(next[c] * past + sums[c] * (gain - past), sums[c].bounds().high * gain);
    }
  }
  return stage.finish(sums);
}

}  // namespace

Grid chroma_grid(const Layout& layout) {
  // In the order of Siting.
  constexpr std::array<std::array<int, 2>, 6> origins{
      {{0, 1}, {1, 1}, {0, 0}, {1, 0}, {0, 2}, {1, 2}}};
  const auto [left, top] = origins.at(static_cast<std::size_t>(layout.tags.siting));
  Grid grid;
  if (layout.format.channels >= Channels::yuv422) grid.across = {2, left};
  if (layout.format.channels == Channels::yuv420)
    grid.down = {2, top, layout.tags.field_order != FieldOrder::progressive};
  return grid;
}

Grid centred(Grid grid) {
  for (Spacing* axis : {&grid.across, &grid.down}) axis->origin = axis->step - 1;
  return grid;
}

Sums resampled(graph::Graph& graph, StageBuilder& stage, int rows, graph::StageId source,
               const Grid& from, const Grid& to, Chroma method) {
  const Taps across = taps_between(from.across, to.across, method);
  const Taps down = taps_between(from.down, to.down, method);
  Value y = stage.y();
  int gain = down.gain();
  if ((from.down.fields || to.down.fields) && from.down != to.down) {
    gain = method == Chroma::nearest ? 1 : 4 * from.down.step;
    source = within_fields(graph, source, rows, from.down, to.down, method, gain);
  } else if (down.taps.size() > 1 || down.taps[0].offset != 0) {
    StageBuilder columns(graph, "chroma.down", {graph[source].size.width, rows});
    source = columns.finish(summed(down, columns.y(), [&](Value row, Border border) {
      return columns.pixel(source, columns.x(), row, border);
    }));
  } else {
    y = floor_div(y * down.scale, down.divisor);
  }
  const auto read = [&](Value x, Border border) { return stage.pixel(source, x, y, border); };
  return {summed(across, stage.x(), read), across.gain() * gain};
}

graph::StageId regridded(graph::Graph& graph, graph::StageId source, const Grid& from,
                         const Grid& to, Size size, Chroma method) {
  if (from == to && graph[source].size == size) return source;
  StageBuilder stage(graph, "chroma", size);
  Sums sums = resampled(graph, stage, size.height, source, from, to, method);
  const int half = sums.gain / 2;
  for (Value& sum : sums.values) {
    sum = sum.type() == ir::Type::f32 ? sum * (1.0 / sums.gain) : floor_div(sum + half, sums.gain);
  }
  return stage.finish(sums.values);
}

}  // namespace gaso::filters::yuv
