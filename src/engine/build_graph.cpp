#include "engine/build_graph.hpp"

#include "base/limits.hpp"
#include "chain/call.hpp"
#include "filters/names.hpp"

namespace gaso::engine {

graph::Graph build_graph(const Pipeline& pipeline, const Layout& input, const DiskCache& cache,
                         const std::map<std::string, Layout>& further_inputs,
                         ShaderReports* reports, graph::Sizes sizes) {
  check_limit(Limit::filters, std::ssize(pipeline.calls().list), "a chain");
  graph::Graph graph(input, sizes);
  filters::Names names(graph, further_inputs);
  graph::Picture picture = graph.input();
  for (const chain::Call& call : pipeline.calls().list) {
    picture = chain::apply(call, graph, names, picture, cache);
    if (reports != nullptr) reports->settings.push_back(std::exchange(names.settings(), {}));
  }
  graph.set_output(std::move(picture));
  if (reports != nullptr) reports->passes = names.passes();
  return graph;
}

Layout result_of(const Pipeline& pipeline, const Layout& input,
                 const std::map<std::string, Layout>& further_inputs) {
  return build_graph(pipeline, input, DiskCache::from_environment(), further_inputs)
      .output()
      .layout;
}

}  // namespace gaso::engine
