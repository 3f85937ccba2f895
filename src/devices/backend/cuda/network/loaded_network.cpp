#include "backend/cuda/network/loaded_network.hpp"

#include <algorithm>
#include <limits>
#include <map>

#include "base/arithmetic.hpp"
#include "base/error.hpp"
#include "gaso/cuda/copy.hpp"

namespace gaso::gpu {
namespace {

std::int64_t row_bytes(const TensorFormats& formats, network::TensorId id, int width) {
  return round_up(std::int64_t{width} * formats.pixel_bytes(id), 32);
}

}  // namespace

network::Tiling plan_tiles(const TensorFormats& formats, std::int64_t budget) {
  const auto bytes_of = [&](network::TensorId id, Size size) {
    return formats.is_kept(id) ? row_bytes(formats, id, size.width) * size.height : 0;
  };
  network::Tiling tiling = plan_tiles(formats.network(), bytes_of, budget);
  for (network::TensorId id = 0; const Size size : tiling.largest) {
    if (row_bytes(formats, id++, size.width) > std::numeric_limits<std::int32_t>::max())
      fail("the picture is too wide for this network on a GPU; use --device cpu");
  }
  return tiling;
}

LoadedNetwork::LoadedNetwork(const cuda::Context& context, const network::Network& network,
                             TensorCores cores, std::int64_t budget)
    : context_(context), formats_(network, cores), tiling_(plan_tiles(formats_, budget)) {
  std::vector<std::uint32_t> data;
  for (const network::Step& step : network.steps) {
    LoadedStep& loaded = steps_.emplace_back(
        LoadedStep{step_kernel(formats_, step), data.size(), operands_of(step)});
    std::ranges::copy(std::exchange(loaded.shape.data, {}), std::back_inserter(data));
  }
  cuda::copy(data, data_.emplace(context, data.size()), context);
  for (int tile = 0; tile < tiling_.count(); ++tile) {
    for (const network::Step& step : network.steps) {
      const network::Area area = tiling_.area_of(tile, step.result);
      reads_.push_back(
          {span_read(network, step, 0, area[0]), span_read(network, step, 1, area[1])});
    }
  }
}

std::vector<std::function<void()>> LoadedNetwork::loading_jobs(const Load& load) {
  std::map<std::string_view, std::vector<LoadedStep*>> by_source;
  for (LoadedStep& step : steps_) by_source[step.shape.source].push_back(&step);
  std::vector<std::function<void()>> jobs;
  jobs.reserve(by_source.size());
  for (const auto& entry : by_source) {
    jobs.emplace_back([this, load, alike = entry.second] {
      const StepKernel& shape = alike.front()->shape;
      const cuda::Kernel kernel = load(shape);
      const int slots = kernel.occupancy(shape.threads, shape.shared_bytes).blocks *
                        context_.properties().multiprocessors;
      for (LoadedStep* step : alike) {
        step->kernel = kernel;
        step->slots = slots;
      }
    });
  }
  return jobs;
}

std::size_t LoadedNetwork::blocks_for(const LoadedStep& loaded, const network::Area& area) const {
  const StepKernel& shape = loaded.shape;
  const std::size_t blocks =
      std::size_t{1} * ceil_div(area[0].size(), shape.block.width) *
      ceil_div(area[1].end - round_down(area[1].begin, shape.row_multiple), shape.block.height);
  if (shape.cores == TensorCores::none) return blocks;
  return std::min<std::size_t>(blocks, std::max(1, loaded.slots / shape.slices));
}

void LoadedNetwork::launch(std::span<const lower::Plane> planes, int frame, std::byte* scratch,
                           const cuda::StreamRef& stream) const {
  const network::Network& network = formats_.network();
  const lower::Plane& result = planes.back();
  auto read = reads_.begin();
  for (int tile = 0; tile < tiling_.count(); ++tile) {
    const auto view_of = [&](network::TensorId id) -> StepArguments::View {
      if (id < network.source_count()) return {planes[id].row(0, frame), planes[id].row_stride};
      if (!formats_.is_kept(id)) return {};
      const auto [columns, rows] = tiling_.area_of(tile, id);
      const std::int64_t stride = row_bytes(formats_, id, columns.size());
      const std::int64_t before =
          rows.begin * stride + std::int64_t{columns.begin} * formats_.pixel_bytes(id);
      return {scratch + (tiling_.offsets[id] - before), stride};
    };
    for (network::TensorId id = network.source_count(); const LoadedStep& loaded : steps_) {
      StepArguments arguments{.data = data_->data() + loaded.first_word,
                              .own = view_of(id),
                              .plane_stride = result.row_stride * network[id].size.height,
                              .area = tiling_.area_of(tile, id),
                              .input_size = network[loaded.operands[0]].size,
                              .read = *read++};
      if (const auto place = std::ranges::find(network.results, id++);
          place != network.results.end()) {
        const int plane = first_plane(network, place - network.results.begin());
        arguments.result = {result.row(0, frame) + plane * arguments.plane_stride,
                            result.row_stride};
      }
      std::ranges::transform(loaded.operands, arguments.operands.begin(), view_of);
      const std::size_t bytes =
          offsetof(StepArguments, operands) + loaded.operands.size() * sizeof(StepArguments::View);
      const StepKernel& shape = loaded.shape;
      loaded.kernel->launch_packed(
          {{blocks_for(loaded, arguments.area), static_cast<std::size_t>(shape.slices)},
           {static_cast<std::size_t>(shape.threads)},
           static_cast<std::size_t>(shape.shared_bytes)},
          stream, std::as_bytes(std::span(&arguments, 1)).first(bytes));
    }
  }
}

}  // namespace gaso::gpu
