#include "graph/evaluate.hpp"
#include "graph/levels.hpp"
#include "support/images.hpp"

namespace gaso::graph {
namespace {

using test::fails_with;
using test::layout_of;
using testing::ElementsAre;

Graph one_stage(const Layout& input, SampleType type,
                const std::function<ir::Value(ir::Value)>& function) {
  Graph graph(input);
  Picture output = graph.input();
  output.layout.format.type = type;
  output.stages = {map_pixels(graph, "test", output.stage(), [&](const ir::Values& pixel) {
    return ir::Values{function(pixel[0])};
  })};
  graph.set_output(output);
  return graph;
}

TEST(Quantize, RoundsHalvesUpAndSaturates) {
  const Image input =
      test::image_of(layout_of(8, 1, "gray32f"), {0.5, 1.5, 2.49, -3, 254.5, 300, INFINITY, NAN});
  const Graph graph = one_stage(input.layout(), SampleType::u8,
                                [](ir::Value v) { return quantize(v, SampleType::u8); });
  EXPECT_THAT(test::samples_of(evaluate(graph, input)), ElementsAre(1, 2, 2, 0, 255, 255, 255, 0));
}

TEST(Levels, EverySampleSurvivesTheRoundTrip) {
  for (const char* format : {"gray8", "gray16"}) {
    const SampleType type = Format::parse(format).type;
    Image input(layout_of(full_scale(type) + 1, 1, format));
    for (int x = 0; x <= full_scale(type); ++x) write_sample(input, x, 0, 0, 0, x);
    const Graph graph = one_stage(input.layout(), type,
                                  [&](ir::Value v) { return from_level(to_level(v, type), type); });
    EXPECT_TRUE(test::identical(evaluate(graph, input), input));
  }
}

TEST(Graph, RefusesAResultThatItsFormatCannotHold) {
  EXPECT_THAT(
      [] {
        one_stage(layout_of(2, 2, "gray8"), SampleType::u8, [](ir::Value v) { return v + 1; });
      },
      fails_with<InternalError>("does not hold 2x2 gray8"));
  const Image input = noise_image(layout_of(8, 8, "gray32f"));
  const Graph unrounded = one_stage(input.layout(), SampleType::f16, [](ir::Value v) { return v; });
  EXPECT_THAT([&] { evaluate(unrounded, input); },
              fails_with<InternalError>("cannot hold its value"));
}

TEST(Variables, MustMatchTheGraph) {
  const Image input = test::image_of(layout_of(1, 1, "gray32f"), {3});
  const Graph graph = one_stage(input.layout(), SampleType::f32, [](ir::Value v) {
    return v * to_float(v.builder->uniform({.variable = "gain"}));
  });
  const std::vector<double> two{1, 2};
  EXPECT_THAT(test::samples_of(evaluate(graph, input, {{"gain", 2}})), ElementsAre(6));
  EXPECT_THAT([&] { evaluate(graph, input); }, fails_with<UsageError>("$gain has no value"));
  EXPECT_THAT([&] { evaluate(graph, input, {{"gian", 2}}); },
              fails_with<UsageError>("does not use $gian; it uses $gain"));
  EXPECT_THAT([&] { evaluate(graph, input, {{"gain", 2.5}}); },
              fails_with<UsageError>("whole number"));
  EXPECT_THAT([&] { evaluate(graph, input, {{"gain", two}}); },
              fails_with<UsageError>("needs 1 number, but has 2"));
  EXPECT_THAT(([&] { evaluate(graph, input, {{"gain", 1}, {"gain", 2}}); }),
              fails_with<UsageError>("more than one value"));
}

TEST(Variables, MustFitInAFloat) {
  const Image input = test::image_of(layout_of(1, 1, "gray32f"), {3});
  const Graph graph = one_stage(input.layout(), SampleType::f32, [](ir::Value v) {
    return v * v.builder->uniform({.type = ir::Type::f32, .variable = "gain"});
  });
  EXPECT_THAT([&] { evaluate(graph, input, {{"gain", 1e60}}); },
              fails_with<UsageError>("32-bit float can hold"));
}

}  // namespace
}  // namespace gaso::graph
