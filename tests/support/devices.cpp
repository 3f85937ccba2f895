#include "support/devices.hpp"

#include <algorithm>
#include <cstdlib>

#include "engine/build_graph.hpp"
#include "engine/devices.hpp"
#include "graph/evaluate.hpp"
#include "graph/variables.hpp"

namespace gaso::test {

Image interpret(const Pipeline& pipeline, const ConstView& input, Variables variables) {
  const DiskCache cache = DiskCache::from_environment();
  graph::Graph graph = engine::build_graph(pipeline, input.layout, cache);
  const graph::Signature signature = graph::signature_of(graph);
  graph::CallNumbers numbers(signature);
  numbers.read(variables, input.layout.frames);
  if (!numbers.compute(0, graph[0].size))
    graph = engine::build_graph(pipeline, input.layout, cache, {}, nullptr,
                                {.values = numbers.values_of(0)});
  return graph::evaluate(graph, input, variables);
}

std::vector<std::string> devices_to_test(std::vector<std::string> names) {
  if (std::getenv("GASO_TEST_GL") != nullptr && std::ranges::count(names, "cpu") > 0 &&
      std::ranges::count(names, "gl") == 0) {
    names.emplace_back("gl");
  }
  return names;
}

void OnEveryDevice::SetUp() {
  if (GetParam() == "interpreter") return;
  if (const std::string problem = engine::problem_with(device()); !problem.empty())
    GTEST_SKIP() << problem;
}

Image OnEveryDevice::run(const Pipeline& pipeline, const ConstView& input, Variables variables) {
  if (GetParam() == "interpreter") return interpret(pipeline, input, variables);
  return pipeline.compile(input.layout, device())(input, variables);
}

Image OnEveryDevice::run(std::string_view chain, const ConstView& input, Variables variables) {
  return run(Pipeline::parse(chain), input, variables);
}

}  // namespace gaso::test
