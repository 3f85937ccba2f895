#include "support/devices.hpp"

#include "engine/build_graph.hpp"
#include "graph/evaluate.hpp"

namespace gaso::test {

Image interpret(const Pipeline& pipeline, const ConstView& input, Variables variables) {
  const DiskCache cache = DiskCache::from_environment();
  return graph::evaluate(engine::build_graph(pipeline, input.layout, cache), input, variables);
}

void OnEveryDevice::SetUp() {
  if (GetParam() != "interpreter") GTEST_SKIP() << "this build has no back end";
}

Image OnEveryDevice::run(const Pipeline& pipeline, const ConstView& input, Variables variables) {
  return interpret(pipeline, input, variables);
}

Image OnEveryDevice::run(std::string_view chain, const ConstView& input, Variables variables) {
  return run(Pipeline::parse(chain), input, variables);
}

}  // namespace gaso::test
