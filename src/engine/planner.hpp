#pragma once

#include "base/recent.hpp"
#include "gaso/pipeline.hpp"
#include "lower/schedule.hpp"

namespace gaso::engine {

// Plans one pipeline for any layouts, on any number of threads.
//
// What suits a resize depends on its ratio, so general graphs are all scheduled as one
// photograph would be. Their code is then the same whichever picture comes first, and a later
// process finds it in the disk cache.
class Planner {
 public:
  Planner(Pipeline pipeline, CompileOptions options);

  graph::Graph graph_for(const Layout& layout, graph::Sizes sizes) const;
  lower::Plan plan(const graph::Graph& graph, const lower::Target& target);

 private:
  lower::Schedule schedule_for(const lower::Analysis& analysis,
                               const lower::ScheduleOptions& options);

  const Pipeline pipeline_;
  const CompileOptions options_;
  Recent<std::string, lower::Schedule> schedules_{64};
};

}  // namespace gaso::engine
