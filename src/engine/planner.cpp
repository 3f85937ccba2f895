#include "engine/planner.hpp"

#include <algorithm>

#include "base/error.hpp"
#include "engine/backends.hpp"
#include "engine/build_graph.hpp"

namespace gaso::engine {
namespace {

constexpr Size typical_photograph{4000, 3000};
// A GPU's tiles must fit its shared memory, and those that do at this size do at smaller ones too.
constexpr Size large_photograph{8192, 6144};

bool resamples(const lower::Summary& summary) {
  return std::ranges::any_of(summary.accesses, [](const lower::Access& access) {
    return access.axes[0].coordinate.table != nullptr || access.axes[1].coordinate.table != nullptr;
  });
}

}  // namespace

Planner::Planner(Pipeline pipeline, CompileOptions options)
    : pipeline_(std::move(pipeline)), options_(std::move(options)) {}

graph::Graph Planner::graph_for(const Layout& layout, graph::Sizes sizes) const {
  return build_graph(pipeline_, layout, DiskCache::from_environment(), options_.inputs, nullptr,
                     sizes);
}

lower::Plan Planner::plan(const graph::Graph& graph, const lower::Target& target) {
  if (!graph.is_general()) return make_plan_for(graph, target, options_.fuse);
  return make_plan_for(graph, target, options_.fuse, std::bind_front(&Planner::schedule_for, this));
}

lower::Schedule Planner::schedule_for(const lower::Analysis& analysis,
                                      const lower::ScheduleOptions& options) {
  const std::string structure = lower::structure_of(analysis);
  const std::string key =
      fmt::format("{} {} {}", structure, static_cast<int>(analysis.target.kind), options.use_tiles);
  return schedules_.get(key, [&] {
    const Size size = analysis.target.tiles_must_fit ? large_photograph : typical_photograph;
    Layout typical = analysis.graph.input().layout;
    typical.width = size.width + typical.width % 2;
    typical.height = size.height + typical.height % 2;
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
