#include "backend/gl/plan.hpp"

#include <algorithm>
#include <limits>

#include "base/arithmetic.hpp"
#include "ir/rewrite.hpp"
#include "lower/inline_stages.hpp"
#include "lower/task_kernels.hpp"
#include "lower/whole_rows.hpp"

namespace gaso::gl {
namespace {

using graph::StageId;
using lower::Analysis;
using lower::Buffer;
using lower::Kernel;

// One sampler is left for tables.
constexpr int most_sources = most_samplers - 1;

struct Use {
  double pixels = 0;  // How many a pass reads, repeats included.
  double copies = 0;  // How many places in its code read them.
};

struct Draw {
  StageId result = 0;
  std::vector<StageId> inlined;
  std::map<StageId, Use> sources;
  double code = 0;
};

double area_of(const graph::Stage& stage) { return 1.0 * stage.size.width * stage.size.height; }

void compute_in(Draw& pass, const lower::Summary& summary, Use use) {
  pass.code += use.copies * summary.code;
  for (const lower::Access& access : summary.accesses) {
    Use& source = pass.sources[access.stage];
    source.pixels += use.pixels * access.points;
    source.copies += use.copies * access.points_in_code;
  }
}

bool pays_to_inline(const Analysis& analysis, StageId id, const std::vector<Draw*>& readers) {
  // In operations: writing a sample to a texture, and a shader that drivers compile in about a
  // second.
  constexpr double trip = 32, most_code = 4000;
  const lower::Summary& summary = analysis.summaries[id];
  const graph::Stage& stage = analysis.graph[id];
  double pixels = 0;
  double copies = 0;
  for (const Draw* reader : readers) {
    const Use use = reader->sources.at(id);
    if (std::ssize(reader->sources) - 1 + std::ssize(summary.accesses) > most_sources ||
        reader->code + use.copies * summary.code > most_code) {
      return false;
    }
    pixels += use.pixels;
    copies += use.copies;
  }
  const double repeats = pixels / area_of(stage) - 1;
  const auto reads_several = [](const lower::Access& access) { return access.points > 1; };
  // Copies of a stencil would multiply its code, and leave a reduction few pixels to share it.
  if (std::ranges::any_of(summary.accesses, reads_several)) return copies == 1 && repeats <= 0;
  return repeats * summary.work <= trip * std::ssize(stage.channels);
}

// In running order.
std::vector<Draw> choose_passes(const Analysis& analysis, bool fuse) {
  constexpr double most_varying_code = 50000;
  std::vector<Draw> passes;
  for (StageId id = analysis.graph.size() - 1; id >= 0; --id) {
    if (!analysis.live[id] || !analysis.is_computed(id)) continue;
    const graph::Stage& stage = analysis.graph[id];
    std::vector<Draw*> readers;
    for (Draw& pass : passes) {
      if (pass.sources.contains(id)) readers.push_back(&pass);
    }
    const bool may_inline = analysis.can_fuse(id) && (fuse || !stage.ends_filter);
    if (!stage.varying_size && !(may_inline && pays_to_inline(analysis, id, readers))) {
      compute_in(passes.emplace_back(Draw{id}), analysis.summaries[id], {area_of(stage), 1});
      continue;
    }
    for (Draw* reader : readers) {
      reader->inlined.push_back(id);
      compute_in(*reader, analysis.summaries[id], reader->sources.extract(id).mapped());
      if (reader->code > most_varying_code) lower::reject_long_varying_work(analysis);
    }
  }
  std::ranges::reverse(passes);
  return passes;
}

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

Kernel make_kernel(const Analysis& analysis, const Draw& pass) {
  const graph::Stage& stage = analysis.graph[pass.result];
  if (std::ssize(pass.sources) > most_sources) {
    fail<UsageError>("{} reads {} images, and gl allows {}; use --device cpu or cuda", stage.name,
                     pass.sources.size(), most_sources);
  }
  Kernel kernel{.block = stage.size, .grid = {1, 1}};
  const auto add_buffer = [&](StageId id) {
    const int planes = kernel.buffers.empty() ? 0 : kernel.plane_count();
    kernel.buffers.emplace_back(buffer_of(analysis, id)).first_plane = planes;
  };
  for (const auto& [id, use] : pass.sources) add_buffer(id);
  add_buffer(pass.result);
  lower::Phase phase{
      .buffer = static_cast<int>(pass.sources.size()), .inlined = pass.inlined, .shape = {1, 1}};
  lower::inline_stages(analysis, pass.result, kernel.buffers, phase);
  phase.group = {};
  phase.interior = {};
  ir::share_arguments(phase.pixel.code, kernel.uniforms, kernel.tables);
  ir::verify(phase.pixel.code);
  kernel.phases.push_back(std::move(phase));
  // The frames of a batch are drawn one by one, so each can have its own numbers.
  kernel.distinct_frames = analysis.graph.input().layout.frames;
  return kernel;
}

void place_temporaries_of_tasks(const graph::Graph& graph, lower::Plan& plan) {
  std::map<StageId, std::int64_t> offsets;
  for (Kernel& kernel : plan.kernels) {
    for (Buffer& buffer : kernel.buffers) {
      if (buffer.home != Buffer::Home::temporary || !graph[buffer.stage].stored_as) continue;
      buffer.row_stride = round_up(buffer.size.width, 128) * std::int64_t{buffer.pixel_bytes()};
      buffer.plane_stride = buffer.row_stride * buffer.size.height;
      const auto [offset, is_new] = offsets.try_emplace(buffer.stage, plan.temporary_bytes);
      buffer.offset = offset->second;
      if (is_new) plan.temporary_bytes += buffer.plane_stride * buffer.plane_count();
    }
  }
}

}  // namespace

lower::Plan make_plan(const graph::Graph& graph, bool fuse) {
  if (const graph::Stage* stage = graph.external_stage()) {
    fail<UsageError>("the kernel '{}' is CUDA, which gl cannot run; use --device cuda",
                     stage->name);
  }
  const Analysis analysis(graph, {.kind = Device::Kind::gl});
  lower::Plan plan{.input = graph.input().layout,
                   .output = graph.output().layout,
                   .signature = graph::signature_of(graph)};
  if (graph.varies(graph.input())) plan.input.width = plan.input.height = any_size;
  for (const Draw& pass : choose_passes(analysis, fuse)) {
    plan.kernels.push_back(graph[pass.result].task
                               ? lower::task_kernels(analysis, pass.result).front()
                               : make_kernel(analysis, pass));
  }
  place_temporaries_of_tasks(graph, plan);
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
