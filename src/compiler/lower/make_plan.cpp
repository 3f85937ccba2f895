// The steps from a graph to kernels, in order.
#include <fmt/ranges.h>

#include <algorithm>
#include <bit>
#include <set>

#include "base/error.hpp"
#include "base/lists.hpp"
#include "graph/external.hpp"
#include "graph/timeline.hpp"
#include "graph/variables.hpp"
#include "ir/rewrite.hpp"
#include "lower/binding.hpp"
#include "lower/buffers.hpp"
#include "lower/cpu/halo_copies.hpp"
#include "lower/cpu/loop_bounds.hpp"
#include "lower/cpu/strided_reads.hpp"
#include "lower/cpu/turns.hpp"
#include "lower/gpu/row_spacing.hpp"
#include "lower/gpu/widen.hpp"
#include "lower/inline_stages.hpp"
#include "lower/parts.hpp"
#include "lower/regions.hpp"
#include "lower/runaway.hpp"
#include "lower/schedule.hpp"
#include "lower/task_kernels.hpp"
#include "lower/window_schedule.hpp"

namespace gaso::lower {
namespace {

std::vector<Buffer> buffers_of(const Analysis& analysis, const KernelSchedule& schedule) {
  std::set<StageId> used;
  for (const PhaseSchedule& phase : schedule.phases) {
    used.insert(phase.stage);
    for (const StageId id : sources_of(analysis, phase)) used.insert(id);
  }
  std::vector<Buffer> buffers;
  int planes = 0;
  for (const StageId id : used) {
    Buffer& buffer = buffers.emplace_back(analysis.buffers[id]);
    buffer.first_plane = planes;
    planes += buffer.plane_count();
    if (id != schedule.phases.back().stage &&
        std::ranges::count(schedule.phases, id, &PhaseSchedule::stage) > 0) {
      buffer.home = Buffer::Home::tile;
    }
  }
  return buffers;
}

bool may_run_away(const Analysis& analysis, StageId id) {
  const ir::Function& body = *analysis.summaries[id].body;
  for (ir::Id node = 0; node < body.size(); ++node) {
    if (body[node].op == ir::Op::loop && is_open(body, node)) return true;
  }
  return false;
}

std::string open_ended_stages(const Analysis& analysis, const KernelSchedule& schedule) {
  std::set<std::string> names;
  for (const PhaseSchedule& phase : schedule.phases) {
    for (const StageId id : phase.stages()) {
      if (may_run_away(analysis, id)) names.insert(analysis.graph[id].name);
    }
  }
  return fmt::format("{}", fmt::join(names, " or "));
}

Kernel make_external_kernel(const Analysis& analysis, const KernelSchedule& schedule) {
  const graph::Stage& stage = analysis.graph[schedule.phases[0].stage];
  Kernel kernel{.buffers = buffers_of(analysis, schedule), .uniforms = stage.body.uniforms};
  kernel.phases.push_back({.buffer = 1, .shape = {1, 1}});
  kernel.block = stage.external()->block;
  kernel.threads = kernel.block.width * kernel.block.height;
  kernel.external = stage.external();
  fit_grid(kernel);
  return kernel;
}

Kernel make_kernel(const Analysis& analysis, const KernelSchedule& schedule) {
  if (analysis.graph[schedule.phases[0].stage].external())
    return make_external_kernel(analysis, schedule);
  Kernel kernel{.buffers = buffers_of(analysis, schedule),
                .block = schedule.block,
                .threads = schedule.threads,
                .is_shared_by_sizes = analysis.graph.is_pinned(),
                .open_ended = open_ended_stages(analysis, schedule)};
  for (const PhaseSchedule& scheduled : schedule.phases) {
    const auto buffer = std::ranges::find(kernel.buffers, scheduled.stage, &Buffer::stage);
    Phase phase{
        .buffer = static_cast<int>(buffer - kernel.buffers.begin()),
        .inlined = scheduled.inlined,
        .shape = scheduled.shape,
        .row_spacing = row_spacing_for(analysis, schedule),
        .slides = scheduled.slides,
        .channelwise = analysis.channelwise[scheduled.stage],
        .needs_whole_groups = turned_rows(analysis, scheduled.stage, scheduled.inlined).has_value(),
        .alignment = std::vector(kernel.plane_count(), 1)};
    inline_stages(analysis, scheduled.stage, kernel.buffers, phase);
    if (analysis.target.has_wide_accesses) widen(kernel.buffers, analysis.target, phase);
    for (Routine* routine : phase.routines()) {
      if (analysis.target.has_vector_lanes && routine != &phase.pixel) {
        tighten_loop_bounds(routine->code);
        fit_strided_reads(kernel.buffers, routine->code, phase);
      }
      if (!phase.slides) routine->branches = place_branches(routine->code);
      ir::share_arguments(routine->code, kernel.uniforms, kernel.tables);
      ir::verify(routine->code);
    }
    kernel.phases.push_back(std::move(phase));
  }
  if (analysis.target.has_vector_lanes) {
    if (kernel.phases.size() > 1) {
      avoid_narrow_last_block(kernel);
    } else {
      fit_block_to_gathers(kernel);
    }
    find_halo_copies(analysis, kernel);
  }
  fit_grid(kernel);
  find_regions({*analysis.dependences}, kernel);
  drop_large_halo_copies(kernel);
  place_tiles(kernel, analysis.target);
  return kernel;
}

bool has_numbers_that_vary(const Analysis& analysis, const Kernel& kernel) {
  const auto varies = [&](StageId id) {
    return analysis.graph[id].extent.varies() ||
           std::ranges::any_of(analysis.summaries[id].accesses, &Access::varies);
  };
  const auto phase_varies = [&](const Phase& phase) {
    return varies(kernel.buffers[phase.buffer].stage) || std::ranges::any_of(phase.inlined, varies);
  };
  return kernel.remake_task || std::ranges::any_of(kernel.phases, phase_varies) ||
         std::ranges::any_of(kernel.buffers,
                             [](const Buffer& buffer) { return buffer.extent.varies(); }) ||
         std::ranges::any_of(kernel.tables, [](const auto& table) { return table->slot >= 0; });
}

// Rounded up, so that batches of about one size share their code.
int distinct_frames(const Kernel& kernel, int frames, bool may_skip_some) {
  const bool are_alike = !may_skip_some && !kernel.varies &&
                         std::ranges::all_of(kernel.uniforms, &ir::Uniform::is_literal) &&
                         std::ranges::none_of(kernel.buffers, &Buffer::is_scattered);
  if (frames == 1 || are_alike) return 0;
  return static_cast<int>(std::bit_ceil(std::min(static_cast<unsigned>(frames), 1U << 16)));
}

// A schedule takes a table's entries to be evenly spaced, which they need not be. And a tile is
// addressed from its image's first row, in 32 bits.
bool tiles_fit_a_gpu(const Kernel& kernel) {
  const auto too_tall = [](const Buffer& buffer) {
    return buffer.home == Buffer::Home::tile && buffer.row_stride * buffer.size.height > 1 << 30;
  };
  return kernel.tile_bytes <= most_gpu_tile_bytes && std::ranges::none_of(kernel.buffers, too_tall);
}

}  // namespace

Plan plan_of(const Analysis& analysis, std::vector<Kernel> kernels) {
  const graph::Graph& graph = analysis.graph;
  Plan plan{.input = graph.input().layout,
            .output = graph.output().layout,
            .kernels = std::move(kernels),
            .signature = graph::signature_of(graph),
            .target = analysis.target,
            .dependences = analysis.dependences};
  for (StageId id = 0; id < graph.size(); ++id) {
    const auto* choice = graph[id].as<graph::Stage::Choice>();
    if (choice == nullptr || !analysis.live[id]) continue;
    plan.choices.push_back({id, choice->which});
    for (const StageId option : choice->options)
      plan.choices.back().options.push_back(analysis.buffers[option]);
  }
  for (Kernel& kernel : plan.kernels) {
    kernel.varies = has_numbers_that_vary(analysis, kernel);
    kernel.distinct_frames = distinct_frames(kernel, plan.input.frames, !plan.choices.empty());
    kernel.argument_bytes = analysis.target.argument_bytes;
    for (const auto& table : kernel.tables) {
      if (table->slot >= 0) find_or_add(plan.table_slots, table->slot);
    }
  }
  return plan;
}

Plan make_plan(const Analysis& analysis, const Schedule& schedule) {
  std::vector<Kernel> kernels;
  for (const KernelSchedule& scheduled : schedule) {
    if (const StageId id = scheduled.phases[0].stage; analysis.graph[id].task()) {
      std::ranges::move(task_kernels(analysis, id), std::back_inserter(kernels));
    } else {
      kernels.push_back(make_kernel(analysis, scheduled));
    }
  }
  Plan plan = plan_of(analysis, std::move(kernels));
  place_temporaries(plan, graph::has_history(plan.signature) ? 1 : plan.output.frames,
                    [](StageId) { return true; });
  std::vector<Part> parts(plan.kernels.size());
  plan.crops_temporaries = plan.choices.empty() && find_parts(plan, Binding(plan), {}, parts);
  return plan;
}

Plan make_plan(const graph::Graph& graph, const Target& target, bool fuse) {
  return make_plan(graph, target, fuse, choose_schedule);
}

Plan make_plan(const graph::Graph& graph, const Target& target, bool fuse,
               const Scheduler& choose) {
  if (const graph::Stage* stage = graph.external_stage(); stage != nullptr && !target.runs_cuda) {
    fail<UsageError>("the kernel '{}' runs only on a GPU; use --device cuda", stage->name);
  }
  const Analysis analysis(graph, target, fuse);
  const auto planned = [&](bool use_tiles) {
    const ScheduleOptions options{.fuse_filters = fuse, .use_tiles = use_tiles};
    return make_plan(analysis, with_windows(analysis, choose(analysis, options), options));
  };
  Plan plan = planned(true);
  if (!target.tiles_must_fit || std::ranges::all_of(plan.kernels, tiles_fit_a_gpu)) return plan;
  return planned(false);
}

}  // namespace gaso::lower
