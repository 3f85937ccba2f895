// Named results, further inputs and further outputs.
#include <fmt/format.h>

#include "engine/build_graph.hpp"
#include "engine/devices.hpp"
#include "gaso/io.hpp"
#include "support/devices.hpp"
#include "support/files.hpp"
#include "support/images.hpp"

namespace gaso::test {
namespace {

using Graphs = OnEveryDevice;
GASO_ON_EVERY_BACK_END(Graphs);

Image call(std::string_view chain, Device device, const ConstView& input, Variables variables = {},
           const CompileOptions& options = {}) {
  return Pipeline::parse(chain).compile(input.layout, device, options)(input, variables);
}

Image interpreted(std::string_view chain, const ConstView& input, Variables variables = {}) {
  return interpret(Pipeline::parse(chain), input, variables);
}

TEST_P(Graphs, AKeptResultIsAsGoodAsItsFile) {
  const TemporaryFolder folder;
  const Image input = noise_image(layout_of(70, 33, "rgb8"));
  save(interpreted("gaussian(1)", input), folder / "soft.npy");
  for (const char* last : {"blend({}, 0.3, screen)", "overlay({}, 5, -3)",
                           "expr('c - texture(soft, uv.yx)', soft={})"}) {
    const auto chain = [&](const std::string& other) {
      return "median(3) | " + fmt::format(fmt::runtime(last), other);
    };
    const Image expected = interpreted(chain("'" + (folder / "soft.npy").string() + "'"), input);
    const std::string graph = "keep(a) | gaussian(1) | keep(b) | use(a) | " + chain("b");
    EXPECT_TRUE(identical(call(graph, device(), input), expected)) << last;
    EXPECT_TRUE(identical(call(graph, device(), input, {}, {.fuse = false}), expected)) << last;
  }
}

TEST_P(Graphs, FurtherInputsHaveOneFrameOrOneForEach) {
  const Image input = image_of(layout_of(2, 1, "gray8", 2), {10, 20, 30, 40});
  const Image one = image_of(layout_of(2, 1, "gray8"), {1, 2});
  const Image each = image_of(layout_of(2, 1, "gray16", 2), {257, 514, 771, 1028});
  const Image sum =
      call("blend($a, 1, add) | blend($b, 1, add)", device(), input, {{"b", each}, {"a", one}},
           {.inputs = {{"a", one.layout()}, {"b", each.layout()}}});
  EXPECT_THAT(samples_of(sum), testing::ElementsAre(12, 24, 34, 46));
  const Image repeated =
      call("use($a)", device(), input, {{"a", one}}, {.inputs = {{"a", one.layout()}}});
  EXPECT_THAT(samples_of(repeated), testing::ElementsAre(1, 2, 1, 2));
}

TEST_P(Graphs, FurtherOutputsHoldWhatTheChainHadThere) {
  const Image input = noise_image(layout_of(67, 21, "rgb8", 2));
  const Program program =
      Pipeline::parse(
          "output($same) | box(3) | output($soft) | keep(s) | planar | output($planes) "
          "| use(s) | resize(20, 9) | output($small)")
          .compile(input.layout(), device());
  std::map<std::string, Image> images;
  std::vector<Variable> variables;
  for (const auto& [name, layout] : program.further_outputs()) {
    variables.emplace_back(name, images[name] = Image(layout));
  }
  const Image small = interpreted("box(3) | resize(20, 9)", input);
  EXPECT_TRUE(identical(program(input, variables), small));
  EXPECT_TRUE(identical(images["small"], small));
  EXPECT_TRUE(identical(images["same"], input));
  EXPECT_TRUE(identical(images["soft"], interpreted("box(3)", input)));
  EXPECT_TRUE(identical(images["planes"], interpreted("box(3) | planar", input)));
}

TEST_P(Graphs, RefuseImagesThatDoNotFit) {
  const Layout layout = layout_of(8, 8, "gray8");
  Runner runner = Pipeline::parse("blend($in) | output($out) | invert")
                      .compile(layout, device(), {.inputs = {{"in", layout}}})
                      .runner();
  Image input = allocate(layout, device());
  Image output = allocate(layout, device());
  Image further = allocate(layout, device());
  Image wide = allocate(layout_of(9, 8, "gray8"), device());
  const auto refuses = [&](Variables variables, const std::string& message) {
    EXPECT_THAT([&] { runner.run(input, output, variables); }, fails_with<UsageError>(message));
  };
  refuses({{"out", further}}, "$in has no image");
  refuses({{"in", 1}, {"out", further}}, "$in has no image");
  refuses({{"in", input}}, "$out has no image");
  refuses({{"in", wide}, {"out", further}}, "$in is 9x8 gray8");
  refuses({{"in", input}, {"out", wide}}, "$out is 9x8 gray8");
  refuses({{"in", input}, {"out", std::as_const(further)}}, "const");
  refuses({{"in", further}, {"out", further}}, "$out overlaps the image that is read");
  refuses({{"in", input}, {"out", output}}, "$out overlaps the output");
  refuses({{"in", input}, {"out", further}, {"x", 1}}, "does not use $x; it uses $in, $out");
}

TEST(GraphText, RoundTripsAndJoins) {
  const std::string text = "keep(a) | blend($b) | output($c) | use(a) | expr(\"c\", d=a)";
  EXPECT_EQ(Pipeline::parse(text).text(), text);
  const Image input = image_of(layout_of(1, 1, "gray8"), {10});
  // A name is that of the latest keep, so a piece means the same wherever it is joined.
  const Pipeline twice = Pipeline::parse("keep(a) | blend(a, 1, add)");
  EXPECT_THAT(samples_of(interpret(twice | twice, input)), testing::ElementsAre(40));
}

TEST(GraphText, MistakesAreMarked) {
  const Layout layout = layout_of(8, 8, "rgb8");
  const auto refuses = [&](const char* chain, const std::string& message,
                           const std::map<std::string, Layout>& inputs = {}) {
    EXPECT_THAT([&] { engine::build_graph(Pipeline::parse(chain), layout, {}, inputs); },
                fails_with<UsageError>(message));
  };
  refuses("keep(soft) | blend(sofd)",
          "did you mean 'soft'?\n  keep(soft) | blend(sofd)\n"
          "                     ^~~~");
  refuses("blend(a) | keep(a)", "name an earlier result with keep(a)");
  refuses("keep(a) | invert | use(a)", "would throw away");
  refuses("keep('a')", "a name without quotes");
  refuses("output(a)", "must be a $name");
  refuses("output($a) | output($a)", "use two names");
  refuses("blend($a)", "--input a=FILE");
  refuses("blend($a)", "$a has 3 frames", {{"a", layout_of(8, 8, "rgb8", 3)}});
}

TEST(Graph, HasASharedResultOnce) {
  const std::string problem = engine::problem_with(Device::cpu());
  if (!problem.empty()) GTEST_SKIP() << problem;
  const Layout layout = layout_of(64, 64, "gray8");
  const Program program =
      Pipeline::parse("median(5) | keep(m) | box(3) | output($a) | use(m) | erode(3)")
          .compile(layout, Device::cpu());
  const Program shared = Pipeline::parse("median(5)").compile(layout, Device::cpu());
  EXPECT_EQ(program.launches(), shared.launches() + 2);
}

}  // namespace
}  // namespace gaso::test
