#include "engine/program_cache.hpp"

#include <algorithm>

#include "base/error.hpp"
#include "engine/backends.hpp"
#include "engine/build_graph.hpp"
#include "engine/program_state.hpp"

namespace gaso::engine {
namespace {

// In a shuffled data set, even the commonest size seldom comes this often in a row.
constexpr int calls_worth_specialising = 16;
constexpr Size typical_photograph{4000, 3000};

bool resamples(const lower::Summary& summary) {
  return std::ranges::any_of(summary.accesses, [](const lower::Access& access) {
    return access.axes[0].coordinate.table != nullptr || access.axes[1].coordinate.table != nullptr;
  });
}

}  // namespace

ProgramCache::ProgramCache(Pipeline pipeline, Options options)
    : pipeline_(std::move(pipeline)), options_(std::move(options)) {}

bool ProgramCache::keeps_coming(const Layout& layout) {
  if (!options_.specialises) return false;
  const std::scoped_lock lock(mutex_);
  if (!latest_) calls_in_a_row_ = calls_worth_specialising;
  if (std::exchange(latest_, layout).value_or(layout) != layout) calls_in_a_row_ = 0;
  calls_in_a_row_ = std::min(calls_in_a_row_ + 1, calls_worth_specialising);
  return calls_in_a_row_ == calls_worth_specialising;
}

ProgramCache::Found ProgramCache::get(const Layout& layout) {
  if (keeps_coming(layout) || specialised_.has(layout) || layout.width == any_size) {
    return {specialised_.get(layout, [&] { return compile(layout, graph::Sizes::specialised); })};
  }
  return {general_.get(layout, [&] { return compile(layout, graph::Sizes::general); }), true};
}

graph::Graph ProgramCache::graph_for(const Layout& layout, graph::Sizes sizes) const {
  return build_graph(pipeline_, layout, DiskCache::from_environment(), options_.compile.inputs,
                     nullptr, sizes);
}

Program ProgramCache::compile(const Layout& layout, graph::Sizes sizes) {
  // A wrong chain is reported before a missing device.
  const graph::Graph graph = graph_for(layout, sizes);
  const Device device =
      options_.device ? *options_.device : choose_device(graph, options_.workload).device;
  const auto [backend, target] = compilers_.get(device, [&] {
    const std::shared_ptr<const lower::Backend> made = backend_for(device);
    return Compiler{made, made->target()};
  });
  const auto choose = [&](const lower::Analysis& analysis, const lower::ScheduleOptions& options) {
    return graph.is_general() ? schedule_for(analysis, options)
                              : lower::choose_schedule(analysis, options);
  };
  return engine::compile(make_plan_for(graph, target, options_.compile.fuse, choose), backend,
                         DiskCache::from_environment());
}

// What suits a resize depends on its ratio. Chosen for one typical size, the schedule and so the
// code are the same whichever picture comes first, and a later process finds them in the disk
// cache.
lower::Schedule ProgramCache::schedule_for(const lower::Analysis& analysis,
                                           const lower::ScheduleOptions& options) {
  const std::string structure = lower::structure_of(analysis);
  const std::string key =
      fmt::format("{} {} {}", structure, analysis.target.is_gpu(), options.use_tiles);
  return schedules_.get(key, [&] {
    Layout typical = analysis.graph.input().layout;
    typical.width = typical_photograph.width + typical.width % 2;
    typical.height = typical_photograph.height + typical.height % 2;
    if (std::ranges::any_of(analysis.summaries, resamples)) {
      try {
        const graph::Graph graph = graph_for(typical, graph::Sizes::general);
        const lower::Analysis other(graph, analysis.target);
        if (lower::structure_of(other) == structure) return lower::choose_schedule(other, options);
      } catch (const Error&) {  // NOLINT(bugprone-empty-catch): the chain may not take that size.
      }
    }
    return lower::choose_schedule(analysis, options);
  });
}

}  // namespace gaso::engine
