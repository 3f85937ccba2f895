#include "network/tiles.hpp"

#include <algorithm>
#include <map>
#include <ranges>

#include "base/arithmetic.hpp"
#include "base/limits.hpp"
#include "network/winograd.hpp"

namespace gaso::network {
namespace {

// What is needed of each tensor. `to_make` says what a step makes, when that much is needed of it.
std::vector<Span> spans_by_rule(const Network& network, int axis, Span of_results,
                                const std::function<Span(TensorId, Span)>& to_make) {
  std::vector<Span> needed(network.tensors.size());
  for (const TensorId id : network.results) needed[id] = of_results;
  for (const Step& step : std::views::reverse(network.steps)) {
    const Span made = to_make(step.result, needed[step.result]);
    if (made.empty()) continue;
    const Span read = span_read(network, step, axis, made);
    if (const auto* layer = std::get_if<Layer>(&step.work)) {
      for (const TensorId id : layer->activation.operands) widen_to(needed[id], made);
      for (const Input& input : layer->inputs) {
        for (const TensorId id : input.feature.operands) widen_to(needed[id], read);
      }
    } else {
      for (const TensorId id : operands_of(step)) widen_to(needed[id], read);
    }
  }
  return needed;
}

// A tensor takes the first gap that is free from its step to its last reader.
void place_tensors(const Network& network, const BytesOf& bytes_of, Tiling& tiling) {
  std::vector<TensorId> last_reader(network.tensors.size());
  for (const Step& step : network.steps) {
    for (const TensorId id : operands_of(step)) last_reader[id] = step.result;
  }
  struct Room {
    std::int64_t end = 0;
    TensorId until = 0;
  };
  std::map<std::int64_t, Room> taken;
  for (TensorId id = 0; id < std::ssize(network.tensors); ++id) {
    std::erase_if(taken, [&](const auto& room) { return room.second.until < id; });
    const std::int64_t bytes = round_up(bytes_of(id, tiling.largest[id]), 256);
    std::int64_t offset = 0;
    for (const auto& [begin, room] : taken) {
      if (offset + bytes > begin) offset = room.end;
    }
    if (bytes > 0) taken[offset] = {offset + bytes, last_reader[id]};
    tiling.offsets.push_back(offset);
    tiling.bytes = std::max(tiling.bytes, offset + bytes);
  }
}

Tiling cut_up(const Network& network, std::array<int, 2> counts, const BytesOf& bytes_of) {
  Tiling tiling{.largest = std::vector<Size>(network.tensors.size(), {0, 0})};
  for (int axis = 0; axis < 2; ++axis) {
    const std::int64_t length = network[network.results[0]].size[axis];
    const auto edge = [&](int cut) { return static_cast<int>(length * cut / counts[axis]); };
    for (int cut = 0; cut < counts[axis]; ++cut) {
      tiling.cuts[axis].push_back(spans_for(network, axis, {edge(cut), edge(cut + 1)}));
      for (std::size_t id = 0; const Span span : tiling.cuts[axis].back()) {
        int& side = tiling.largest[id++][axis];
        side = std::max(side, span.size());
      }
    }
  }
  place_tensors(network, bytes_of, tiling);
  return tiling;
}

}  // namespace

std::vector<Span> spans_for(const Network& network, int axis, Span of_results) {
  return spans_by_rule(network, axis, of_results, [](TensorId, Span needed) { return needed; });
}

Span span_read(const Network& network, const Step& step, int axis, Span made) {
  const int length = input_size(network, step)[axis];
  if (const auto* layer = std::get_if<Layer>(&step.work)) {
    if (layer->inputs.empty()) return made;
    if (axis == 1) made = rows_involved(band_rows_of(network, step), made);
    const auto [first, last] = reach_of(*layer, axis);
    const std::int64_t stride = layer->stride[axis];
    return after_border(ir::Reach{made.begin * stride + first, (made.end - 1) * stride + last},
                        layer->border, length);
  }
  const auto& move = std::get<Move>(step.work);
  const auto [low, high] = std::ranges::minmax(
      move.picks | std::views::transform([&](const Move::Pick& one) { return one.offset[axis]; }));
  const int from = made.begin / move.period[axis] * move.stride[axis];
  const int to = (made.end - 1) / move.period[axis] * move.stride[axis];
  return after_border(ir::Reach{std::min(from, to) + low, std::max(from, to) + high}, move.border,
                      length);
}

Tiling plan_tiles(const Network& network, const BytesOf& bytes_of, std::int64_t budget) {
  budget = std::min(budget, limit_of(Limit::memory) / 2);
  const Size size = network[network.results[0]].size;
  std::array counts{1, 1};
  Tiling tiling = cut_up(network, counts, bytes_of);
  while (tiling.bytes > budget) {
    // Rows are read in long runs, so tiles stay twice as wide as they are high.
    const int axis = size.width / counts[0] > 2 * (size.height / counts[1]) ? 0 : 1;
    counts[axis] += ceil_div(counts[axis], 2);
    if (counts[axis] > size[axis]) break;
    Tiling smaller = cut_up(network, counts, bytes_of);
    if (smaller.bytes > tiling.bytes - tiling.bytes / 8) break;
    tiling = std::move(smaller);
  }
  return tiling;
}

Tiling plan_strips(const Network& network, const BytesOf& bytes_of, const Area& results,
                   int count) {
  const std::vector<Span> all = spans_for(network, 1, results[1]);
  Tiling tiling{.cuts = {{{spans_for(network, 0, results[0])}, {}}}};
  std::vector<Span> made;
  made.reserve(all.size());
  for (const Span rows : all) made.push_back({rows.begin, rows.begin});
  std::vector<std::vector<Span>> needs;
  const auto edge = [&](std::int64_t cut) {
    return results[1].begin + static_cast<int>(results[1].size() * cut / count);
  };
  for (int strip = 0; strip < count; ++strip) {
    // No strip cuts a band.
    const auto go_on = [&](TensorId id, Span needed) {
      const int end =
          needed.empty() ? 0 : std::min(round_up(needed.end, most_band_rows), all[id].end);
      return made[id] = {made[id].end, std::max(made[id].end, end)};
    };
    needs.push_back(spans_by_rule(network, 1, {edge(strip), edge(strip + 1)}, go_on));
    for (TensorId id = 0; id < network.source_count(); ++id) go_on(id, needs.back()[id]);
    tiling.cuts[1].push_back(made);
  }
  for (TensorId id = 0; id < std::ssize(all); ++id) {
    Size& held = tiling.largest.emplace_back(Size{tiling.cuts[0][0][id].size(), 0});
    for (int strip = count - 1, oldest = all[id].end; strip >= 0; --strip) {
      const Span rows = tiling.cuts[1][strip][id];
      if (!needs[strip][id].empty()) oldest = std::min(oldest, needs[strip][id].begin);
      held.height = std::max(held.height, rows.end - std::min(oldest, rows.begin));
    }
    tiling.offsets.push_back(tiling.bytes);
    tiling.bytes += round_up(bytes_of(id, held), 256);
  }
  return tiling;
}

int first_plane(const Network& network, std::size_t index) {
  int planes = 0;
  for (const TensorId id : std::span(network.results).first(index))
    planes += ceil_div(network[id].channels, plane_channels);
  return planes;
}

Layout result_layout(const Network& network, int frames) {
  const Size size = network[network.results[0]].size;
  const bool holds_halves =
      std::ranges::all_of(network.results, [&](TensorId id) { return network[id].holds_halves; });
  const std::int64_t height =
      std::int64_t{size.height} * first_plane(network, network.results.size());
  // One that is too high is refused as any other image is.
  return {size.width,
          static_cast<int>(std::min<std::int64_t>(height, max_extent + 1)),
          {Channels::rgba, holds_halves ? SampleType::f16 : SampleType::f32},
          frames};
}

}  // namespace gaso::network
