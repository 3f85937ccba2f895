#include "tasks/network/runner.hpp"

#include <algorithm>
#include <atomic>
#include <cstring>

#include "base/arithmetic.hpp"
#include "base/cores.hpp"
#include "base/limits.hpp"
#include "ir/interpreter.hpp"
#include "network/winograd.hpp"
#include "tasks/job.hpp"

namespace gaso::tasks {
namespace {

using network::Area;
using network::TensorId;

// An odd number of cache lines, so that the same pixel of all channels is spread over the cache.
std::int64_t plane_floats(Size size) {
  return (ceil_div(std::int64_t{size.width} * size.height, 16) | 1) * 16;
}

// Workers wait for each other after every step of a strip, so each should have a good share of it.
int strips_for(const network::Network& network) {
  constexpr std::int64_t pixels_for_a_core = 16 << 10;
  constexpr int fewest_rows = 16;
  std::int64_t count = INT32_MAX;
  for (const network::Step& step : network.steps) {
    const auto [width, height] = network[step.result].size;
    count =
        std::min<std::int64_t>({count, height / fewest_rows,
                                std::int64_t{width} * height / (pixels_for_a_core * core_count())});
  }
  return std::max(static_cast<int>(count), 1);
}

// Strips stay in the cache, and spare the first call from touching much new memory. But all their
// tensors are held at once, and a wrapping border keeps every row.
network::Tiling tiles_or_strips(const network::Network& network, std::int64_t budget) {
  network::Tiling tiles = plan_tiles(network, host_tensor_bytes(network), budget);
  network::Tiling strips = plan_strips(network, host_tensor_bytes(network), strips_for(network));
  return std::move(strips.bytes < tiles.bytes ? strips : tiles);
}

template <class Body>
void for_each_row(const Area& area, ForEach for_each, const Body& body) {
  constexpr int band = 4;
  const auto run_band = [&](std::int64_t index) {
    const int top = area[1].begin + static_cast<int>(index) * band;
    for (int y = top; y < std::min(top + band, area[1].end); ++y) body(y);
  };
  for_each(ceil_div(area[1].size(), band), std::cref(run_band));
}

template <class Sample>
void read_source(const Sample* row, int y, int channels, const HostTensor& tensor) {
  const auto [begin, end] = tensor.columns;
  for (int channel = 0; channel < channels; ++channel) {
    float* to = tensor.at(channel, begin, y);
    for (int x = begin; x < end; ++x) to[x - begin] = row[x * network::source_channels + channel];
  }
}

template <class Sample>
void write_plane(const HostTensor& tensor, int y, ir::Span channels, Sample* row) {
  const auto [begin, end] = tensor.columns;
  std::array<const float*, network::plane_channels> from{};
  for (int i = 0; i < network::plane_channels; ++i)
    from[i] = tensor.at(std::min(channels.begin + i, channels.end - 1), begin, y);
  with_vectors(widest_vectors(), [&]<class Kind>(Kind) {
    constexpr int piece = 64;
    std::array<float, piece * network::plane_channels> pixels{};
    for (int left = 0; left < end - begin; left += piece) {
      const int count = std::min(piece, end - begin - left);
      for (int x = 0; x < count; ++x) {
        for (int i = 0; i < network::plane_channels; ++i)
          pixels[x * network::plane_channels + i] = from[i][left + x];
      }
      Sample* const to = row + std::int64_t{begin + left} * network::plane_channels;
      if constexpr (std::is_same_v<Sample, float>) {
        std::copy_n(pixels.begin(), count * network::plane_channels, to);
      } else {
        std::array<_Float16, pixels.size()> halves;
        for (std::size_t i = 0; i < pixels.size(); i += Kind::lanes)
          Kind::to_halves(&pixels[i], &halves[i]);
        std::copy_n(halves.begin(), count * network::plane_channels, to);
      }
    }
  });
}

void move_row(const network::Move& move, const network::Tensor& shape, Size input,
              std::span<const HostTensor> tensors, const HostTensor& result, int y) {
  const auto [begin, end] = result.columns;
  const auto [across, down] = move.period;
  for (int first = begin; first < std::min(begin + across, end); ++first) {
    const std::int64_t phase = y % down * across + first % across;
    for (int channel = 0; channel < shape.channels; ++channel) {
      const network::Move::Pick& pick = move.picks[phase * shape.channels + channel];
      const HostTensor& source = tensors[pick.tensor];
      const int row =
          ir::apply_border(move.border, y / down * move.stride[1] + pick.offset[1], input.height);
      const int left = source.columns.begin;
      const float* from = row < 0 ? nullptr : source.at(pick.channel, left, row);
      float* to = result.at(channel, begin, y);
      int place = first / across * move.stride[0] + pick.offset[0];
      for (int x = first; x < end; x += across, place += move.stride[0]) {
        const bool is_inside = place >= 0 && place < input.width;
        const int column = is_inside ? place : ir::apply_border(move.border, place, input.width);
        to[x - begin] = row < 0 || column < 0 ? move.fill : from[column - left];
      }
    }
  }
}

}  // namespace

network::BytesOf host_tensor_bytes(const network::Network& network) {
  return [&network](TensorId id, Size size) {
    return std::int64_t{sizeof(float)} * network[id].channels * plane_floats(size);
  };
}

std::int64_t HostNetwork::usual_budget() {
  return std::clamp<std::int64_t>(limit_of(Limit::memory) / 2 / core_count(), 256 << 20, 1 << 30);
}

HostNetwork::HostNetwork(const std::shared_ptr<const network::Network>& network,
                         std::int64_t budget, Vectors vectors)
    : HostNetwork(network, tiles_or_strips(*network, budget), budget, vectors) {}

HostNetwork::HostNetwork(std::shared_ptr<const network::Network> network, network::Tiling tiling,
                         std::int64_t budget, Vectors vectors)
    : network_(std::move(network)), tiling_(std::move(tiling)) {
  for (const network::Step& step : network_->steps) {
    input_sizes_.push_back(input_size(*network_, step));
    std::optional<HostLayer>& layer = layers_.emplace_back();
    if (!std::holds_alternative<network::Layer>(step.work)) continue;
    room_bytes_ = std::max(room_bytes_, layer.emplace(*network_, step, vectors).room_bytes());
  }
  // Each worker has a room of its own, so where memory is short not every core can work.
  const std::int64_t for_rooms = std::min(budget, limit_of(Limit::memory) / 2) / 2;
  workers_ =
      std::clamp<std::int64_t>(for_rooms / std::max<std::int64_t>(room_bytes_, 1), 1, core_count());
}

std::int64_t HostNetwork::table_bytes() const {
  return round_up(std::ssize(network_->tensors) * std::int64_t{sizeof(HostTensor)}, 64);
}

void HostNetwork::run_step(const network::Step& step, const Area& area,
                           std::span<const HostTensor> tensors, std::byte* rooms,
                           ForEach for_each) const {
  const int index = step.result - network_->source_count();
  if (const auto* move = std::get_if<network::Move>(&step.work)) {
    return for_each_row(area, for_each, [&](int y) {
      move_row(*move, (*network_)[step.result], input_sizes_[index], tensors, tensors[step.result],
               y);
    });
  }
  const HostLayer& layer = *layers_[index];
  Size block = layer.block();
  const int across = ceil_div(area[0].size(), block.width);
  block.width =
      std::min(block.width, round_up(ceil_div(area[0].size(), across), RowFormula::piece));
  const int top = round_down(area[1].begin, network::most_band_rows);  // No block cuts a band.
  const auto count_blocks = [&] {
    return std::int64_t{across} * ceil_div(area[1].end - top, block.height);
  };
  while (block.height > network::most_band_rows && count_blocks() < 12 * workers_)
    block.height /= 2;
  const std::int64_t blocks = count_blocks();
  const auto compute = [&](std::int64_t at, std::int64_t worker) {
    const int x = area[0].begin + static_cast<int>(at % across) * block.width;
    const int y = top + static_cast<int>(at / across) * block.height;
    layer.compute(tensors,
                  {{{x, std::min(x + block.width, area[0].end)},
                    {std::max(y, area[1].begin), std::min(y + block.height, area[1].end)}}},
                  rooms + worker * room_bytes_);
  };
  // A worker starts with the same band in every layer, which is in its cache, and then helps
  // others.
  std::array<std::atomic<std::int64_t>, 64> taken{};
  const std::int64_t bands = std::min(workers_, std::ssize(taken));
  const auto work = [&](std::int64_t worker) {
    for (std::int64_t turn = 0; turn < bands; ++turn) {
      const std::int64_t band = (worker + turn) % bands;
      for (std::int64_t at = 0;
           (at = blocks * band / bands + taken[band]++) < blocks * (band + 1) / bands;)
        compute(at, worker);
    }
  };
  for_each(std::min(workers_, blocks), std::cref(work));
}

void HostNetwork::run(std::span<const Plane> planes, int frame, std::byte* scratch,
                      ForEach for_each) const {
  const network::Network& network = *network_;
  const std::span tensors(reinterpret_cast<HostTensor*>(scratch + tiling_.bytes),
                          network.tensors.size());
  const bool gives_halves = result_layout(network, 1).format.type == SampleType::f16;
  const auto write_result = [&](TensorId id, int first_plane, int y) {
    const network::Tensor& shape = network[id];
    for (int channel = 0; channel < shape.channels; channel += network::plane_channels) {
      const int row = (first_plane + channel / network::plane_channels) * shape.size.height + y;
      const ir::Span rest{channel, shape.channels};
      gives_halves ? write_plane(tensors[id], y, rest, row_of<_Float16>(planes.back(), row, frame))
                   : write_plane(tensors[id], y, rest, row_of<float>(planes.back(), row, frame));
    }
  };
  for (int tile = 0; tile < tiling_.count(); ++tile) {
    for (TensorId id = 0; id < std::ssize(tensors); ++id) {
      const Area area = tiling_.area_of(tile, id);
      tensors[id] = {reinterpret_cast<float*>(scratch + tiling_.offsets[id]),
                     plane_floats(tiling_.largest[id]), area[0], tiling_.largest[id].height};
      if (area[0].empty() || area[1].empty()) continue;
      if (id < network.source_count()) {
        for_each_row(area, for_each, [&](int y) {
          const int channels = network[id].channels;
          network[id].holds_halves
              ? read_source(row_of<Half>(planes[id], y, frame), y, channels, tensors[id])
              : read_source(row_of<float>(planes[id], y, frame), y, channels, tensors[id]);
        });
        continue;
      }
      run_step(network.step_of(id), area, tensors, scratch + tiling_.bytes + table_bytes(),
               for_each);
      const auto result = std::ranges::find(network.results, id);
      if (result == network.results.end()) continue;
      const int plane = first_plane(network, result - network.results.begin());
      for_each_row(area, for_each, [&](int y) { write_result(id, plane, y); });
    }
  }
}

}  // namespace gaso::tasks
