#pragma once

#include <list>
#include <mutex>

#include "base/recent.hpp"
#include "engine/build_graph.hpp"
#include "lower/backend.hpp"
#include "lower/schedule.hpp"

namespace gaso::engine {

// A plan on its device.
struct Compiled {
  Compiled(lower::Plan made, const lower::Backend& backend, const DiskCache& cache);

  lower::Plan plan;
  std::map<const Image*, Image> constants;  // The plan's constant images, on the device.
  std::unique_ptr<lower::Executable> executable;
};

// The general plans of one pipeline on one device, for any number of threads.
//
// One plan usually serves every size. A call that fails one of its guards, as a new size does if a
// shader has been given the old one, gets a plan with that call as its example.
class Variants {
 public:
  using Values = std::map<std::string, std::vector<double>>;

  // `masks` is as in graph::Example.
  Variants(const Pipeline& pipeline, CompileOptions options,
           std::shared_ptr<const lower::Backend> backend, std::optional<Format> masks = {});

  const std::shared_ptr<const lower::Backend>& backend() const { return backend_; }
  // One whose guards the call passes. Without `values`, those on `$name`s are left for the call.
  std::shared_ptr<const Compiled> find(const Layout& input, const Values& values = {});
  // The first one for a layout of `any_size`, from its graph.
  std::shared_ptr<const Compiled> for_lists(const graph::Graph& graph);

  graph::Graph graph_for(const Layout& input, const graph::Example& example) const;
  // What suits a resize depends on its ratio, so all are scheduled as one photograph would be.
  // Their code is then the same whichever picture comes first, and a later process finds it in the
  // disk cache.
  lower::Plan plan(const graph::Graph& graph);

 private:
  std::shared_ptr<const Compiled> known(const Layout& input, const Values& values);
  lower::Schedule schedule_for(const lower::Analysis& analysis,
                               const lower::ScheduleOptions& options);

  const Pipeline pipeline_;
  const CompileOptions options_;
  const std::shared_ptr<const lower::Backend> backend_;
  const lower::Target target_;
  const std::optional<Format> masks_;
  Recent<std::string, lower::Schedule> schedules_{64};
  std::mutex mutex_;
  std::list<std::shared_ptr<const Compiled>> newest_first_;
};

// They refer to the values.
std::vector<Variable> variables_of(const Variants::Values& values);

}  // namespace gaso::engine
