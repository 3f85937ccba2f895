#include "engine/program_cache.hpp"

#include <algorithm>
#include <bit>

#include "base/error.hpp"
#include "engine/backends.hpp"
#include "engine/program_state.hpp"

namespace gaso::engine {
namespace {

// In a shuffled data set, even the commonest size seldom comes this often in a row.
constexpr int calls_worth_specialising = 16;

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

graph::Graph ProgramCache::graph_for(const Layout& layout, const Variants::Values& values) const {
  return build_graph(pipeline_, layout, DiskCache::from_environment(), options_.compile.inputs,
                     nullptr, {.values = values});
}

Device ProgramCache::device_for(const Layout& layout, const Variants::Values& values) {
  if (options_.device) return *options_.device;
  const int magnitude = std::bit_width(packed_size(layout));
  return devices_.get({magnitude, layout.format}, [&] {
    return choose_device(graph_for(layout, values), options_.workload).device;
  });
}

Program ProgramCache::get(const Layout& layout) {
  if (!keeps_coming(layout) && !specialised_.has(layout) && layout.width != any_size)
    return general(layout);
  return specialised_.get(layout, [&] {
    const graph::Graph graph =
        graph_for(layout);  // A wrong chain is reported before a missing device.
    return compile(pipeline_, layout, graph, backend_for(device_for(layout)), options_.compile);
  });
}

Program ProgramCache::general(const Layout& layout, const Variants::Values& values) {
  try {
    const Device device = device_for(layout, values);
    const auto variants = variants_.get(device, [&] {
      return std::make_shared<Variants>(pipeline_, options_.compile, backend_for(device));
    });
    return program_of(variants->find(layout, values), variants, layout, values);
  } catch (const Error&) {
    if (values.empty())
      graph_for(layout);  // Where all sizes are known, an error can mark its place in the chain.
    throw;
  }
}

}  // namespace gaso::engine
