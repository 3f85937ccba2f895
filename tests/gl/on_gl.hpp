#pragma once

#include "backend/gl/backend.hpp"
#include "backend/gl/plan.hpp"
#include "backend/gl/probe.hpp"
#include "engine/build_graph.hpp"
#include "engine/devices.hpp"
#include "engine/program_state.hpp"
#include "graph/evaluate.hpp"
#include "support/files.hpp"
#include "support/images.hpp"

namespace gaso::test {

// Whether integers differ by at most 1, and floats by 2^-16 of the sample or of full scale.
inline testing::AssertionResult within_a_level(const ConstView& actual, const ConstView& expected) {
  if (!same_shape(actual.layout, expected.layout)) return identical(actual, expected);
  const std::vector<double> found = samples_of(actual);
  const std::vector<double> wanted = samples_of(expected);
  const bool is_real = is_float(expected.layout.format.type);
  for (std::size_t index = 0; index < found.size(); ++index) {
    const double allowed = is_real ? 0x1p-16 * std::max(1.0, std::abs(wanted[index])) : 1;
    if (!(std::abs(found[index] - wanted[index]) <= allowed)) return identical(actual, expected);
  }
  return testing::AssertionSuccess();
}

class OnGl : public testing::Test {
 protected:
  void SetUp() override {
    if (const std::string problem = engine::problem_with(Device::gl()); !problem.empty()) {
      GTEST_SKIP() << problem;
    }
    features = gl::features_of_driver();
  }

  graph::Graph graph_of(const std::string& chain, const Layout& layout) const {
    return engine::build_graph(Pipeline::parse(chain, folder.path()), layout,
                               DiskCache::from_environment());
  }

  Program compile(const graph::Graph& graph, bool fuse = true) const {
    return engine::compile(gl::make_plan(graph, fuse), gl::make_backend(features), {});
  }

  void expect_agreement(const std::string& chain, const Layout& layout, bool fuse = true) const {
    const graph::Graph graph = graph_of(chain, layout);
    const Image input = noise_image(layout, 3);
    const Chance chance(chain.size());
    EXPECT_TRUE(within_a_level(compile(graph, fuse)(input, {chance}),
                               graph::evaluate(graph, input, {chance})))
        << chain << " on " << describe(layout);
  }

  gl::Features features;  // A test may take some away.
  TemporaryFolder folder;
};

}  // namespace gaso::test
