#include "engine/build_graph.hpp"

#include "chain/call.hpp"

namespace gaso::engine {

graph::Graph build_graph(const Pipeline& pipeline, const Layout& input, const DiskCache& cache) {
  graph::Graph graph(input);
  graph::Picture picture = graph.input();
  for (const chain::Call& call : pipeline.calls().list) {
    picture = chain::apply(call, graph, picture, cache);
  }
  graph.set_output(std::move(picture));
  return graph;
}

}  // namespace gaso::engine
