// Filters that choose among neighbours by their order.
#include <algorithm>
#include <bit>

#include "base/arithmetic.hpp"
#include "filters/bisection.hpp"
#include "filters/pictures.hpp"
#include "filters/registry.hpp"
#include "filters/window.hpp"
#include "filters/yuv/routes.hpp"

namespace gaso::filters {
namespace {

using graph::Picture;
using ir::Value;
using ir::Values;

// The code of a selection network grows faster than the window's area.
constexpr int largest_network = 9;

// Batcher's merge exchange. Comparisons whose results go unused are dropped with the dead code.
void sort_by_network(Values& values) {
  const std::size_t count = values.size();
  const std::size_t top = std::bit_ceil(count) / 2;
  for (std::size_t bit = top; bit > 0; bit /= 2) {
    const auto exchange = [&](std::size_t distance, std::size_t side) {
      for (std::size_t i = 0; i + distance < count; ++i) {
        if ((i & bit) != side) continue;
        const Value lower = min(values[i], values[i + distance]);
        values[i + distance] = max(values[i + distance], values[i]);
        values[i] = lower;
      }
    };
    exchange(bit, 0);
    for (std::size_t span = top; span > bit; span /= 2) exchange(span - bit, bit);
  }
}

// Batcher's odd-even merge, for any two lengths.
Values merged(const Values& a, const Values& b) {
  if (a.empty() || b.empty()) return a.empty() ? b : a;
  if (a.size() == 1 && b.size() == 1) return {min(a[0], b[0]), max(a[0], b[0])};
  const auto every_other = [](const Values& values, std::size_t first) {
    Values some;
    for (std::size_t i = first; i < values.size(); i += 2) some.push_back(values[i]);
    return some;
  };
  const Values even = merged(every_other(a, 0), every_other(b, 0));
  const Values odd = merged(every_other(a, 1), every_other(b, 1));
  Values all{even[0]};
  for (std::size_t i = 0; all.size() < a.size() + b.size(); ++i) {
    if (i < odd.size() && i + 1 < even.size()) {
      all.insert(all.end(), {min(odd[i], even[i + 1]), max(odd[i], even[i + 1])});
    } else {
      all.push_back(i < odd.size() ? odd[i] : even[i + 1]);
    }
  }
  return all;
}

// Each row is sorted.
Values merged(std::span<const Values> rows) {
  if (rows.size() == 1) return rows[0];
  const std::size_t half = std::bit_ceil(rows.size()) / 2;
  return merged(merged(rows.first(half)), merged(rows.subspan(half)));
}

// The medians of the `count` windows that lie one below another on `rows`. `shared` has what is
// left of the rows that all of them cover, and the medians would have the rank `rank` there if no
// more came. Of the rest, each half merges in what its own windows share.
void add_medians(std::span<const Values> rows, int count, Values shared, int rank,
                 Values& medians) {
  const int size = static_cast<int>(rows[0].size());
  const int lowest = std::max(0, rank - (count - 1) * size);
  shared.resize(std::min<std::size_t>(shared.size(), rank + 1));
  shared.erase(shared.begin(), shared.begin() + lowest);
  if (count == 1) return medians.push_back(shared[0]);
  const int half = count / 2;
  const std::span upper = rows.first(size + half - 1);
  const std::span lower = rows.subspan(half);
  add_medians(upper, half, merged(shared, merged(upper.subspan(half - 1, half))), rank - lowest,
              medians);
  add_medians(lower, half, merged(shared, merged(lower.subspan(size - half, half))), rank - lowest,
              medians);
}

// The middle one of the greatest low, the middle middle and the least high.
Value median_of_nine(std::span<const Values> rows) {
  Values middles{rows[0][1], rows[1][1], rows[2][1]};
  sort_by_network(middles);
  Values three{max(max(rows[0][0], rows[1][0]), rows[2][0]), middles[1],
               min(min(rows[0][2], rows[1][2]), rows[2][2])};
  sort_by_network(three);
  return three[1];
}

// Channel `rank * channels + c` of the result is that rank among the neighbours in channel c.
graph::StageId sort_across(graph::Graph& graph, graph::StageId from, int size, ir::Border border) {
  const int channels = static_cast<int>(graph[from].channels.size());
  graph::StageBuilder stage(graph, "median.across", graph[from].extent);
  Values results(static_cast<std::size_t>(size) * channels);
  const int radius = size / 2;
  for (int c = 0; c < channels; ++c) {
    Values row;
    for (int k = -radius; k <= radius; ++k) {
      row.push_back(stage.load(from, c, stage.x() + k, stage.y(), border));
    }
    sort_by_network(row);
    for (int rank = 0; rank < size; ++rank) results[rank * channels + c] = row[rank];
  }
  return stage.finish(results);
}

// For each of the `rows_at_once` pixels from row `rows_at_once * y` down, their channels.
graph::StageId medians_down(graph::Graph& graph, graph::StageId sorted, int size, int rows_at_once,
                            ir::Border border) {
  const graph::Extent whole = graph[sorted].extent;
  const auto cells = [rows_at_once](int height) { return ceil_div(height, rows_at_once); };
  const int channels = static_cast<int>(graph[sorted].channels.size()) / size;
  graph::StageBuilder stage(
      graph, "median.down",
      {whole.width, rows_at_once == 1 ? whole.height : graph.derive(cells, whole.height)});
  const int radius = size / 2;
  Values results(static_cast<std::size_t>(rows_at_once) * channels);
  for (int c = 0; c < channels; ++c) {
    std::vector<Values> rows(size + rows_at_once - 1);
    for (int row = 0; row < std::ssize(rows); ++row) {
      const Value y = stage.y() * rows_at_once + (row - radius);
      for (int rank = 0; rank < size; ++rank)
        rows[row].push_back(stage.load(sorted, rank * channels + c, stage.x(), y, border));
    }
    Values medians;
    if (size == 3) {
      medians = {median_of_nine(rows)};
    } else {
      const Values shared =
          merged(std::span(rows).subspan(rows_at_once - 1, size - rows_at_once + 1));
      add_medians(rows, rows_at_once, shared, size * size / 2, medians);
    }
    for (int row = 0; row < rows_at_once; ++row) results[row * channels + c] = medians[row];
  }
  return stage.finish(results);
}

Picture median_by_network(graph::Graph& graph, const Picture& input, int size, ir::Border border) {
  const int rows_at_once = size == 3 ? 1 : 4;
  const graph::StageId cells = medians_down(graph, sort_across(graph, input.stage(), size, border),
                                            size, rows_at_once, border);
  if (rows_at_once == 1) return {input.layout, {cells}};
  graph::StageBuilder stage(graph, "median", graph.extent_of(input));
  return {input.layout,
          {stage.finish(pixel_in_cell(stage, cells, {1, rows_at_once},
                                      input.layout.format.channel_count()))}};
}

Picture median_by_histograms(graph::Graph& graph, const Picture& input, int size,
                             ir::Border border) {
  const graph::Extent whole = graph.extent_of(input);
  Picture padded =
      like(input, graph, with_halo(graph, input.stage(), size / 2, border, std::identity{}));
  padded.layout.format.packing = Packing::interleaved;
  return {input.layout, graph.add_task("median", tasks::Median{size}, {padded}, whole).stages};
}

Picture median(const Context& context, const Picture& input, const Arguments& arguments) {
  const int size = arguments.integer("size");
  if (size == 1) return input;
  const ir::Border border = border_of(arguments);
  if (size <= largest_network) return median_by_network(context.graph, input, size, border);
  if (input.layout.format.type == SampleType::u8 && size <= tasks::Median::largest_size)
    return median_by_histograms(context.graph, input, size, border);
  return {input.layout, {median_by_bisection(context.graph, input, size, border)}};
}

}  // namespace

std::vector<Filter> rank_filters() {
  return {
      {.name = "median",
       .summary = "Takes the median of a square around each pixel, channel by channel.",
       .parameters = {{.name = "size",
                       .kind = Kind::integer,
                       .help = "The square's width, which is odd.",
                       .low = 1,
                       .high = largest_size,
                       .check = check_odd},
                      border_parameter()},
       .example = "median(3)",
       .apply = median,
       .on_yuv = yuv::rank},
  };
}

}  // namespace gaso::filters
