#include "tasks/network/parts.hpp"

#include <algorithm>

#include "base/arithmetic.hpp"
#include "base/limits.hpp"
#include "tasks/network/layer.hpp"

namespace gaso::tasks {
namespace {

using network::Area;

network::BytesOf tensor_bytes(const network::Network& network) {
  return [&network](network::TensorId id, Size size) {
    return std::int64_t{sizeof(float)} * network[id].channels * plane_floats(size);
  };
}

// A strip should stay in the cache, and yet give each worker a good share of every step.
int strips_for(const network::Network& network, const Area& results, int workers) {
  constexpr double pixels_for_a_worker = 16 << 10;
  constexpr double fewest_rows = 16;
  const Size whole = network[network.results[0]].size;
  double count = results[1].size();
  for (const network::Step& step : network.steps) {
    const Size size = network[step.result].size;
    const double width = 1.0 * size.width * results[0].size() / whole.width;
    const double height = 1.0 * size.height * results[1].size() / whole.height;
    count = std::min({count, height / fewest_rows, width * height / pixels_for_a_worker / workers});
  }
  return std::max(static_cast<int>(count), 1);
}

std::vector<Area> grid_of(Size size, int across, int down) {
  const auto span = [](std::int64_t length, int index, int count) {
    return ir::Span{static_cast<int>(length * index / count),
                    static_cast<int>(length * (index + 1) / count)};
  };
  std::vector<Area> areas;
  for (int y = 0; y < down; ++y) {
    for (int x = 0; x < across; ++x)
      areas.push_back({span(size.width, x, across), span(size.height, y, down)});
  }
  return areas;
}

// In products, if the areas are computed apart.
double work_for(const network::Network& network, std::span<const Area> areas) {
  // What a row costs to start, and its last vectors waste.
  constexpr int columns_for_a_row = HostLayer::group_width / 2;
  double work = 0;
  for (const Area& area : areas) {
    const std::vector<ir::Span> columns = spans_for(network, 0, area[0]);
    const std::vector<ir::Span> rows = spans_for(network, 1, area[1]);
    for (const network::Step& step : network.steps) {
      const double pixels =
          1.0 * (columns[step.result].size() + columns_for_a_row) * rows[step.result].size();
      work += pixels * network[step.result].channels + pixels * weight_count(step);
    }
  }
  return work;
}

// As a share of the work. Wide layers do so much with each sample that sharing costs them little.
double tolerable_overlap(const network::Network& network) {
  constexpr double products_for_a_shared_sample = 12;
  double products = 1;
  double samples = 0;
  for (const network::Step& step : network.steps) {
    products += weight_count(step);
    samples += network[step.result].channels;
  }
  return std::min(0.1, products_for_a_shared_sample * samples / products);
}

// The cheapest grid of so many areas, unless it takes over `most_work` times the work of the whole.
std::vector<Area> cheap_grid(const network::Network& network, int count, double most_work) {
  const Size size = network[network.results[0]].size;
  double least = most_work * work_for(network, grid_of(size, 1, 1));
  std::vector<Area> best;
  for (int across = 1; across <= std::min(count, size.width); ++across) {
    if (count % across != 0 || count / across > size.height) continue;
    std::vector<Area> grid = grid_of(size, across, count / across);
    if (const double work = work_for(network, grid); work < least) {
      least = work;
      best = std::move(grid);
    }
  }
  return best;
}

}  // namespace

std::int64_t plane_floats(Size size) {
  return (ceil_div(std::int64_t{size.width} * size.height, 16) | 1) * 16;
}

NetworkPart part_in_strips(const network::Network& network, const Area& results, int strips) {
  return {results, plan_strips(network, tensor_bytes(network), results, strips)};
}

std::vector<NetworkPart> plan_parts(const network::Network& network, std::int64_t budget,
                                    int workers) {
  const double overlap = tolerable_overlap(network);
  // With more parts than workers, one that is held up matters less.
  std::vector<Area> areas;
  if (workers > 1) areas = cheap_grid(network, 3 * workers, 1 + overlap / 3);
  if (workers > 1 && areas.empty()) areas = cheap_grid(network, workers, 1 + overlap);
  std::vector<NetworkPart> parts;
  parts.reserve(areas.size());
  for (const Area& area : areas)
    parts.push_back(part_in_strips(network, area, strips_for(network, area, 1)));
  const auto fits = [&](const NetworkPart& part) {
    return part.tiling.bytes <= std::min(budget, limit_of(Limit::memory) / 2) / workers;
  };
  if (!parts.empty() && std::ranges::all_of(parts, fits)) return parts;

  // Strips hold all their tensors at once, and a border that wraps keeps every row.
  const Area whole = grid_of(network[network.results[0]].size, 1, 1)[0];
  NetworkPart strips = part_in_strips(network, whole, strips_for(network, whole, workers));
  NetworkPart tiles{whole, plan_tiles(network, tensor_bytes(network), budget)};
  return {std::move(strips.tiling.bytes < tiles.tiling.bytes ? strips : tiles)};
}

}  // namespace gaso::tasks
