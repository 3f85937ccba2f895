#include "viewer/knobs.hpp"

#include <algorithm>

#include "filters/registry.hpp"
#include "support/files.hpp"
#include "support/images.hpp"
#include "support/shaders.hpp"

namespace gaso::viewer {
namespace {

struct Tuning {
  explicit Tuning(const Pipeline& chain, Variables variables = {}) : pipeline(chain) {
    engine::ShaderReports reports;
    engine::build_graph(pipeline, test::layout_of(64, 64, "rgb8"), {}, {}, &reports);
    knobs = find_knobs(pipeline, reports, variables);
  }
  explicit Tuning(std::string_view chain, Variables variables = {})
      : Tuning(Pipeline::parse(chain), variables) {}

  Knob& operator()(std::string_view group, std::string_view name) {
    return knobs.at(
        std::ranges::find_if(
            knobs, [&](const Knob& knob) { return knob.group == group && knob.name == name; }) -
        knobs.begin());
  }
  std::string text() const { return as_typed(pipeline, knobs); }

  Pipeline pipeline;
  std::vector<Knob> knobs;
};

TEST(Knobs, ChangeArgumentsInPlaceAndAddThoseThatWereLeftOut) {
  Tuning tuning(
      "gaussian(2) | gaussian(sigma=3) | flip(x) | normalize([0.5, 0.5, 0.5], 0.25) | gamma($g)",
      {{"g", 2}});
  tuning("gaussian 2", "sigma").set(0, 0.1 + 0.2);
  tuning("gaussian", "sigma").set(0, -4);
  tuning("gaussian", "border").set(0, 1);
  tuning("flip", "when").set(0, 0);
  tuning("normalize", "mean").set(1, 0.75);
  tuning("variables", "g").set(0, 1.5);
  EXPECT_EQ(tuning.text(), "gaussian(0, border=" + tuning("gaussian", "border").choices[1] +
                               ") | gaussian(sigma=0.3) | flip(x, when=false) | normalize([0.5, "
                               "0.75, 0.5], 0.25) | gamma($g)\n--set 'g=1.5'");
  EXPECT_THAT(tuned(tuning.pipeline, tuning.knobs, &tuning("gaussian 2", "sigma")).text(),
              testing::HasSubstr("gaussian(sigma=$"));
}

TEST(Knobs, SkipSizesThatAFilterRefuses) {
  Tuning tuning("median(3)");
  tuning("median", "size").set(0, 8);
  EXPECT_EQ(tuning.text(), "median(7)");
}

TEST(Knobs, ComeFromUniformsAndFromMpvParameters) {
  const test::TemporaryFolder folder;
  folder.write("a.glsl",
               "#version 330\nuniform vec2 shift = vec2(0.1, 2); uniform bool on; out vec4 c;\n"
               "void main() { c = vec4(shift, on, 1); }");
  folder.write(
      "b.glsl",
      "//!PARAM level\n//!TYPE float\n//!MINIMUM 0\n//!MAXIMUM 3\n1\n\n"
      "//!HOOK MAIN\n//!BIND HOOKED\nvec4 hook() { return level * HOOKED_tex(HOOKED_pos); }");
  Tuning tuning(Pipeline::parse(R"(shader("a.glsl", on=true) | shader("b.glsl"))", folder.path()));
  tuning("a.glsl", "shift").set(1, 3);
  tuning("a.glsl", "on").set(0, 0);
  tuning("b.glsl", "level").set(0, 9);
  EXPECT_THAT(tuning.text(), testing::ContainsRegex(
                                 R"(a.glsl", on=false, shift=\[0.1, 3\]\) .*b.glsl", level=3\))"));
}

TEST(Knobs, StayTurnedUnlessTheChainChangesThem) {
  Tuning before("gamma(2) | unsharp(1)");
  before("gamma", "g").set(0, 3);
  before("unsharp", "sigma").set(0, 4);
  Tuning after("invert | gamma(2) | unsharp(1.5)");
  carry_over(before.knobs, after.knobs);
  EXPECT_EQ(after.text(), "invert | gamma(3) | unsharp(1.5)");
}

}  // namespace
}  // namespace gaso::viewer
