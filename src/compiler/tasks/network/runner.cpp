#include "tasks/network/runner.hpp"

#include <algorithm>
#include <atomic>
#include <cstring>

#include "base/arithmetic.hpp"
#include "base/cores.hpp"
#include "base/limits.hpp"
#include "ir/interpreter.hpp"
#include "tasks/job.hpp"
#include "tasks/network/blocks.hpp"

namespace gaso::tasks {
namespace {

using network::Area;
using network::TensorId;

template <class Sample>
void read_source(const Sample* row, ir::Span columns, int y, int channels,
                 const HostTensor& tensor) {
  const auto [begin, end] = columns;
  for (int channel = 0; channel < channels; ++channel) {
    float* to = tensor.at(channel, begin, y);
    for (int x = begin; x < end; ++x) to[x - begin] = row[x * network::source_channels + channel];
  }
}

template <class Sample>
void write_plane(const HostTensor& tensor, ir::Span columns, int y, ir::Span channels,
                 Sample* row) {
  const int begin = columns.begin, end = columns.end;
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
              std::span<const HostTensor> tensors, const HostTensor& result, ir::Span columns,
              int y) {
  const auto [begin, end] = columns;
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

std::int64_t HostNetwork::usual_budget() {
  return std::clamp<std::int64_t>(limit_of(Limit::memory) / 2 / core_count(), 256 << 20, 1 << 30);
}

HostNetwork::HostNetwork(const std::shared_ptr<const network::Network>& network,
                         std::int64_t budget, Vectors vectors)
    : HostNetwork(network, plan_parts(*network, budget, core_count()), budget, vectors) {}

HostNetwork::HostNetwork(std::shared_ptr<const network::Network> network,
                         std::vector<NetworkPart> parts, std::int64_t budget, Vectors vectors)
    : network_(std::move(network)), parts_(std::move(parts)) {
  for (const NetworkPart& part : parts_) tensor_bytes_ = std::max(tensor_bytes_, part.tiling.bytes);
  for (const network::Step& step : network_->steps) {
    input_sizes_.push_back(input_size(*network_, step));
    std::optional<HostLayer>& layer = layers_.emplace_back();
    if (!std::holds_alternative<network::Layer>(step.work)) continue;
    room_bytes_ = std::max(room_bytes_, layer.emplace(*network_, step, vectors).room_bytes());
  }
  // Each worker has a room of its own, so where memory is short not every core can work.
  const std::int64_t for_rooms = std::min(budget, limit_of(Limit::memory) / 2) / 2;
  (parts_.size() > 1 ? teams_ : workers_) = static_cast<int>(std::clamp<std::int64_t>(
      for_rooms / std::max<std::int64_t>(room_bytes_, 1), 1, core_count()));
}

std::int64_t HostNetwork::table_bytes() const {
  return round_up(std::ssize(network_->tensors) * std::int64_t{sizeof(HostTensor)}, 64);
}

void HostNetwork::run_step(const network::Step& step, const Area& area,
                           std::span<const HostTensor> tensors, std::byte* rooms,
                           ForEach for_each) const {
  const int index = step.result - network_->source_count();
  if (const auto* move = std::get_if<network::Move>(&step.work)) {
    return for_each_row(area, for_each, [&](ir::Span columns, int y) {
      move_row(*move, (*network_)[step.result], input_sizes_[index], tensors, tensors[step.result],
               columns, y);
    });
  }
  const HostLayer& layer = *layers_[index];
  for_each_block(area, layer.block(), workers_, for_each, [&](const Area& block, int worker) {
    layer.compute(tensors, block, rooms + worker * room_bytes_);
  });
}

void HostNetwork::for_each_row(const Area& area, ForEach for_each,
                               const std::function<void(ir::Span columns, int y)>& compute) const {
  constexpr Size largest{20 * HostLayer::group_width, 16};
  for_each_block(area, largest, workers_, for_each, [&](const Area& block, int) {
    for (int y = block[1].begin; y < block[1].end; ++y) compute(block[0], y);
  });
}

void HostNetwork::run(std::span<const Plane> planes, int frame, std::byte* scratch,
                      ForEach for_each) const {
  if (parts_.size() == 1) return run_part(parts_[0], planes, frame, scratch, for_each);
  std::atomic<std::size_t> next = 0;
  const auto take_parts = [&](std::int64_t team) {
    for (std::size_t index = 0; (index = next++) < parts_.size();)
      run_part(parts_[index], planes, frame, scratch + team * team_bytes(), one_by_one);
  };
  for_each(teams_, std::cref(take_parts));
}

void HostNetwork::run_part(const NetworkPart& part, std::span<const Plane> planes, int frame,
                           std::byte* scratch, ForEach for_each) const {
  const network::Tiling& tiling = part.tiling;
  const network::Network& network = *network_;
  const std::span tensors(reinterpret_cast<HostTensor*>(scratch + tensor_bytes_),
                          network.tensors.size());
  const bool gives_halves = result_layout(network, 1).format.type == SampleType::f16;
  const auto write_result = [&](TensorId id, int first_plane, ir::Span columns, int y) {
    const network::Tensor& shape = network[id];
    for (int channel = 0; channel < shape.channels; channel += network::plane_channels) {
      const int row = (first_plane + channel / network::plane_channels) * shape.size.height + y;
      const ir::Span rest{channel, shape.channels};
      gives_halves
          ? write_plane(tensors[id], columns, y, rest, row_of<_Float16>(planes.back(), row, frame))
          : write_plane(tensors[id], columns, y, rest, row_of<float>(planes.back(), row, frame));
    }
  };
  for (int tile = 0; tile < tiling.count(); ++tile) {
    for (TensorId id = 0; id < std::ssize(tensors); ++id) {
      const Area area = tiling.area_of(tile, id);
      tensors[id] = {reinterpret_cast<float*>(scratch + tiling.offsets[id]),
                     plane_floats(tiling.largest[id]), area[0], tiling.largest[id].height};
      if (area[0].empty() || area[1].empty()) continue;
      if (id < network.source_count()) {
        for_each_row(area, for_each, [&](ir::Span columns, int y) {
          const int channels = network[id].channels;
          network[id].holds_halves
              ? read_source(row_of<Half>(planes[id], y, frame), columns, y, channels, tensors[id])
              : read_source(row_of<float>(planes[id], y, frame), columns, y, channels, tensors[id]);
        });
        continue;
      }
      run_step(network.step_of(id), area, tensors, scratch + tensor_bytes_ + table_bytes(),
               for_each);
      const auto result = std::ranges::find(network.results, id);
      if (result == network.results.end()) continue;
      const int plane = first_plane(network, result - network.results.begin());
      // Later steps may need more of a result than belongs to this part.
      Area own = area;
      for (int axis = 0; axis < 2; ++axis) {
        own[axis] = {std::max(area[axis].begin, part.results[axis].begin),
                     std::min(area[axis].end, part.results[axis].end)};
      }
      if (own[0].empty() || own[1].empty()) continue;
      for_each_row(own, for_each,
                   [&](ir::Span columns, int y) { write_result(id, plane, columns, y); });
    }
  }
}

}  // namespace gaso::tasks
