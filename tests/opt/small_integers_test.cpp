#include <gtest/gtest.h>

#include <algorithm>
#include <bit>

#include "ir/interpreter.hpp"
#include "ir/math.hpp"
#include "opt/passes.hpp"

namespace gaso::opt {
namespace {

using ir::Op;
using ir::Value;
using ir::Values;

constexpr int samples_image = 0;
constexpr int levels_image = 1;

Geometry with_levels() {
  return {.levels = [](int image) {
    return image == levels_image ? std::optional(Levels{samples_image, 255}) : std::nullopt;
  }};
}

Value level_at(ir::Builder& builder, int right) {
  return builder.load({.image = levels_image, .bounds = {0, 1}}, builder.x() + right, builder.y(),
                      ir::Border::clamp);
}

// Every byte comes up in the first 256 columns.
std::uint32_t result_at(const ir::Function& function, int column) {
  const auto load = [](const ir::Node& node, int x, int) -> std::uint32_t {
    const int sample = (x * 37 + x / 256 * x) & 255;
    ir::Builder builder;
    const Value level = divide_by_constant(builder.real(static_cast<float>(sample)), 255);
    return node.immediate == samples_image ? sample : level.node().immediate;
  };
  return ir::Interpreter(function, {}, load).run(column, 0)[0];
}

bool uses(const ir::Function& function, Op op) {
  return std::ranges::count(function.nodes, op, &ir::Node::op) > 0;
}

TEST(Tabulate, ACostlyCurveOfOneSampleIsLookedUpWithTheSameBits) {
  ir::Builder builder;
  const Value level = level_at(builder, 0);
  const ir::Function before =
      builder.finish(Values{pow(level, builder.real(2.2F)) + sin(level * 7)});
  const ir::Function after = tabulate(before, with_levels());
  EXPECT_TRUE(uses(after, Op::table));
  EXPECT_LT(after.size(), 8);
  for (int x = 0; x < 256; ++x) ASSERT_EQ(result_at(after, x), result_at(before, x)) << x;
}

TEST(Tabulate, LeavesCheapCurvesAndThoseOfTwoSamples) {
  ir::Builder builder;
  const Value level = level_at(builder, 0);
  for (const Value value : {level * level + 0.5, sin(exp(level + level_at(builder, 1)))})
    EXPECT_FALSE(uses(tabulate(builder.finish(Values{value}), with_levels()), Op::table));
}

TEST(WholeSamples, AMeanOfLevelsEndsAsWholeNumbersAlone) {
  ir::Builder builder;
  Value sum = builder.real(0);
  for (int right = 0; right < 5; ++right)
    sum = sum + level_at(builder, right) * (right == 2 ? 3 : 1);
  const ir::Function before = builder.finish(Values{to_int(fma(sum / 7, 255, 0.5))});
  const ir::Function after = tabulate(add_whole_samples(before, with_levels()), with_levels());
  EXPECT_EQ(std::ranges::count(after.nodes, ir::Type::f32, &ir::Node::type), 0);
  for (int x = 0; x < 2000; ++x) ASSERT_EQ(result_at(after, x), result_at(before, x)) << x;
}

TEST(WholeSamples, LeavesWeightsThatAreNotInWholeRatios) {
  ir::Builder builder;
  Value sum = builder.real(0);
  for (int right = 0; right < 5; ++right) sum = sum + level_at(builder, right) * std::exp(-right);
  const ir::Function before = builder.finish(Values{sum});
  EXPECT_EQ(add_whole_samples(before, with_levels()).nodes, before.nodes);
}

}  // namespace
}  // namespace gaso::opt
