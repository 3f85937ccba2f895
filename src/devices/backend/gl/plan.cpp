#include "backend/gl/plan.hpp"

#include <algorithm>
#include <limits>

#include "ir/rewrite.hpp"
#include "lower/buffers.hpp"
#include "lower/inline_stages.hpp"
#include "lower/schedule.hpp"
#include "lower/task_kernels.hpp"

namespace gaso::gl {
namespace {

using graph::StageId;
using lower::Analysis;
using lower::Buffer;
using lower::Kernel;

// One sampler is left for tables.
constexpr int most_sources = most_samplers - 1;

// Four channels to a texel, wherever the layout is gaso's to choose.
Buffer buffer_of(const Analysis& analysis, StageId id) {
  Buffer buffer = analysis.buffers[id];
  if (buffer.home != Buffer::Home::temporary || analysis.graph[id].stored_as) return buffer;
  const int channels = static_cast<int>(buffer.places.size());
  for (int channel = 0; channel < channels; ++channel) {
    buffer.places[channel] = {channel / 4, channel % 4, std::min(channels, 4)};
  }
  return buffer;
}

Kernel make_kernel(const Analysis& analysis, const lower::PhaseSchedule& scheduled) {
  const std::vector<StageId> sources = lower::sources_of(analysis, scheduled);
  const graph::Stage& stage = analysis.graph[scheduled.stage];
  if (std::ssize(sources) > most_sources) {
    fail<UsageError>("{} reads {} images, and gl allows {}; use --device cpu or cuda", stage.name,
                     sources.size(), most_sources);
  }
  Kernel kernel{.block = stage.size, .grid = {1, 1}};
  const auto add_buffer = [&](StageId id) {
    const int planes = kernel.buffers.empty() ? 0 : kernel.plane_count();
    kernel.buffers.emplace_back(buffer_of(analysis, id)).first_plane = planes;
  };
  for (const StageId id : sources) add_buffer(id);
  add_buffer(scheduled.stage);
  lower::Phase phase{
      .buffer = static_cast<int>(sources.size()), .inlined = scheduled.inlined, .shape = {1, 1}};
  lower::inline_stages(analysis, scheduled.stage, kernel.buffers, phase);
  phase.group = {};
  phase.interior = {};
  phase.limits = {};
  ir::share_arguments(phase.pixel.code, kernel.uniforms, kernel.tables);
  ir::verify(phase.pixel.code);
  kernel.phases.push_back(std::move(phase));
  return kernel;
}

}  // namespace

// A shader computes one pixel, and has no tiles.
lower::Target target() {
  const auto stores = [](const Analysis&, const Buffer& result, Size, bool) {
    return 8.0 * result.places.size();
  };
  return {.kind = Device::Kind::gl,
          .most_sources = most_sources,
          .most_planes = std::numeric_limits<int>::max(),
          .has_interior = false,
          .runs_networks = false,
          // Drivers compile a shader of that length in about a second.
          .costs = {.byte = 2, .longest_pixel = 4000, .stores = stores}};
}

lower::Plan make_plan(const graph::Graph& graph, bool fuse) {
  if (const graph::Stage* stage = graph.external_stage()) {
    fail<UsageError>("the kernel '{}' is CUDA, which gl cannot run; use --device cuda",
                     stage->name);
  }
  const Analysis analysis(graph, target(), fuse);
  std::vector<Kernel> kernels;
  for (const lower::KernelSchedule& kernel :
       lower::choose_schedule(analysis, {.fuse_filters = fuse})) {
    const lower::PhaseSchedule& scheduled = kernel.phases.front();
    kernels.push_back(graph[scheduled.stage].task()
                          ? lower::task_kernels(analysis, scheduled.stage).front()
                          : make_kernel(analysis, scheduled));
  }
  lower::Plan plan = lower::plan_of(analysis, std::move(kernels));
  lower::place_temporaries(plan, 1, [&](StageId id) { return graph[id].stored_as.has_value(); });
  return plan;
}

std::int64_t TextureShape::bytes() const {
  return std::int64_t{size.width} * size.height * lower::bytes_of(storage) * components * planes;
}

TextureShape source_shape(const Buffer& buffer) {
  return {buffer.size, buffer.storage, buffer.places.front().step, buffer.plane_count()};
}

TextureShape target_shape(const Buffer& buffer, const Features& features) {
  TextureShape shape = source_shape(buffer);
  const bool is_one_word = shape.components == 1 && shape.storage == lower::Storage::bits32;
  if (shape.components == 3 || (features.computes && !is_one_word)) shape.components = 4;
  return shape;
}

TexturePlan::TexturePlan(const lower::Plan& plan, const Features& features) {
  constexpr std::size_t forever = std::numeric_limits<std::size_t>::max();
  std::map<StageId, std::size_t> last_use;
  for (std::size_t step = 0; step < plan.kernels.size(); ++step) {
    for (const Buffer& buffer : plan.kernels[step].buffers) last_use[buffer.stage] = step;
  }
  std::vector<std::size_t> taken_until;
  for (std::size_t step = 0; step < plan.kernels.size(); ++step) {
    const Kernel& kernel = plan.kernels[step];
    for (const Buffer& buffer : kernel.buffers) {
      if (kernel.task || index_of.contains(buffer.stage)) continue;
      const bool drawn = &buffer == &kernel.result();
      const TextureShape shape = drawn ? target_shape(buffer, features) : source_shape(buffer);
      std::size_t index = drawn ? 0 : shapes.size();
      while (index < shapes.size() && (taken_until[index] >= step || shapes[index] != shape)) {
        ++index;
      }
      if (index == shapes.size()) {
        shapes.push_back(shape);
        taken_until.emplace_back();
      }
      // What is uploaded may serve the next frame too.
      taken_until[index] = drawn ? last_use[buffer.stage] : forever;
      index_of[buffer.stage] = index;
    }
  }
}

std::int64_t TexturePlan::bytes() const {
  std::int64_t total = 0;
  for (const TextureShape& shape : shapes) total += shape.bytes();
  return total;
}

}  // namespace gaso::gl
