#include <gtest/gtest.h>

#include <algorithm>
#include <bit>
#include <cmath>
#include <random>

#include "ir/builder.hpp"
#include "ir/interpreter.hpp"
#include "opt/passes.hpp"

namespace gaso::opt {
namespace {

using ir::Op;
using ir::Value;

Value tap(ir::Builder& builder, int offset) {
  return builder.load({.type = ir::Type::f32}, builder.x() + offset, builder.y(),
                      ir::Border::clamp);
}

ir::Function regrouped(const ir::Function& function) {
  ir::Builder builder;
  ir::Function result = builder.finish(regroup_sums(function, builder));
  ir::verify(result);
  return result;
}

auto count(const ir::Function& function, Op op) {
  return std::ranges::count_if(function.nodes, [&](const ir::Node& node) {
    return node.op == op && node.type == ir::Type::f32;
  });
}

void expect_same_results(const ir::Function& before, const ir::Function& after) {
  const auto load = [](const ir::Node&, int x, int) {
    return std::bit_cast<std::uint32_t>(std::sin(static_cast<float>(x * x)));
  };
  ir::Interpreter first(before, {}, load);
  ir::Interpreter second(after, {}, load);
  for (int x = 0; x < 8; ++x) {
    const auto expected = first.run(x, 0);
    const auto actual = second.run(x, 0);
    for (std::size_t index = 0; index < expected.size(); ++index) {
      const auto value = std::bit_cast<float>(expected[index]);
      ASSERT_NEAR(std::bit_cast<float>(actual[index]), value, 1e-5 * (1 + std::abs(value)));
    }
  }
}

Value weighted_sum(ir::Builder& builder, int taps, Value from) {
  for (int index = 0; index < taps; ++index)
    from = from + tap(builder, index) * (0.1 * index - 0.25);
  return from;
}

TEST(RegroupSums, TakesOneOperationForEachProduct) {
  ir::Builder builder;
  const ir::Function before = builder.finish(ir::Values{weighted_sum(builder, 8, builder.real(3))});
  const ir::Function after = regrouped(before);
  EXPECT_EQ(count(after, Op::add) + count(after, Op::mul), 0);
  EXPECT_EQ(count(after, Op::fma), 8);
  expect_same_results(before, after);
}

TEST(RegroupSums, LeavesShortSumsAsWritten) {
  ir::Builder builder;
  const ir::Function before = builder.finish(ir::Values{weighted_sum(builder, 7, builder.real(3))});
  EXPECT_EQ(count(regrouped(before), Op::fma), 0);
}

TEST(RegroupSums, PairsTheTwoSidesOfARectifierInEitherOrder) {
  ir::Builder builder;
  Value sum = builder.real(0.5);
  for (const int side : {0, 1}) {
    for (int index = 0; index < 6; ++index) {
      const Value value = index % 2 == side ? tap(builder, index) : -tap(builder, index);
      sum = sum + max(value, 0) * (0.3 * index - 0.7 * side + 0.05);
    }
  }
  const ir::Function before = builder.finish(ir::Values{sum});
  const ir::Function after = regrouped(before);
  EXPECT_EQ(count(after, Op::max), 0);
  expect_same_results(before, after);
}

TEST(RegroupSums, KeepsTheValuesOfRandomSumsThatShareParts) {
  for (unsigned seed = 0; seed < 200; ++seed) {
    SCOPED_TRACE(seed);
    std::mt19937 random(seed);
    ir::Builder builder;
    ir::Values parts{builder.real(0.25)};
    const auto term = [&] {
      const Value value = tap(builder, static_cast<int>(random() % 4));
      const std::array factors{value, max(value, 0), max(-value, 0), max(value, 0.5)};
      const Value factor = factors.at(random() % 4);
      return random() % 5 == 0 ? factor * tap(builder, 9) : factor * (random() % 17 / 8.0 - 1);
    };
    Value sum = term();
    for (int step = 0; step < 40; ++step) {
      const unsigned kind = random() % 12;
      if (kind == 0) parts.push_back(sum);
      if (kind == 1) sum = sum + parts[random() % parts.size()] * 0.25;
      if (kind == 2) sum = (term() + term()) + sum;
      sum = kind == 3 ? fma(term(), tap(builder, 8), sum) : sum + term();
    }
    const ir::Function before = builder.finish(ir::Values{sum, parts.back()});
    expect_same_results(before, regrouped(before));
  }
}

}  // namespace
}  // namespace gaso::opt
