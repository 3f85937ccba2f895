// Filters that choose among neighbours by their order.
#include <algorithm>
#include <bit>

#include "filters/bisection.hpp"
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

// As above, but the ends are found directly, which is shorter where only they are used.
Values ranked(const Values& values) {
  Values sorted = values;
  sort_by_network(sorted);
  sorted.front() = sorted.back() = values.front();
  for (const Value value : values) {
    sorted.front() = min(sorted.front(), value);
    sorted.back() = max(sorted.back(), value);
  }
  return sorted;
}

// `columns[j][i]` is the sample of rank j in row i. With its columns sorted too, the square is
// ordered both ways, and only a band along one diagonal can hold the median.
Value median_of(const std::vector<Values>& columns) {
  const int size = static_cast<int>(columns.size());
  const int half = (size * size + 1) / 2;
  Values band;
  for (int j = 0; j < size; ++j) {
    const Values column = ranked(columns[j]);
    for (int i = 0; i < size; ++i) {
      if ((i + 1) * (j + 1) <= half && (size - i) * (size - j) <= half) band.push_back(column[i]);
    }
  }
  sort_by_network(band);
  return band[band.size() / 2];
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

Picture median(const Context& context, const Picture& input, const Arguments& arguments) {
  const int size = arguments.integer("size");
  if (size == 1) return input;
  const ir::Border border = border_of(arguments);
  if (size > largest_network) {
    return {input.layout, {median_by_bisection(context.graph, input, size, border)}};
  }
  const graph::StageId rows = sort_across(context.graph, input.stage(), size, border);

  graph::StageBuilder stage(context.graph, "median.down", context.graph[rows].extent);
  const int channels = input.layout.format.channel_count();
  const int radius = size / 2;
  Values pixel;
  for (int c = 0; c < channels; ++c) {
    std::vector<Values> columns(size);
    for (int rank = 0; rank < size; ++rank) {
      for (int k = -radius; k <= radius; ++k) {
        columns[rank].push_back(
            stage.load(rows, rank * channels + c, stage.x(), stage.y() + k, border));
      }
    }
    pixel.push_back(median_of(columns));
  }
  return {input.layout, {stage.finish(pixel)}};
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
