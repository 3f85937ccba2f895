#include "engine/program_cache.hpp"

#include <algorithm>

#include "engine/backends.hpp"
#include "engine/program_state.hpp"

namespace gaso::engine {
namespace {

// In a shuffled data set, even the commonest size seldom comes this often in a row.
constexpr int calls_worth_specialising = 16;

}  // namespace

ProgramCache::ProgramCache(Pipeline pipeline, Options options)
    : planner_(std::move(pipeline), options.compile), options_(std::move(options)) {}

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

Program ProgramCache::compile(const Layout& layout, graph::Sizes sizes) {
  // A wrong chain is reported before a missing device.
  const graph::Graph graph = planner_.graph_for(layout, sizes);
  const Device device =
      options_.device ? *options_.device : choose_device(graph, options_.workload).device;
  const auto [backend, target] = compilers_.get(device, [&] {
    const std::shared_ptr<const lower::Backend> made = backend_for(device);
    return Compiler{made, made->target()};
  });
  return engine::compile(planner_.plan(graph, target), backend, DiskCache::from_environment());
}

}  // namespace gaso::engine
