#include <gtest/gtest.h>

#include <random>

#include "ir/interpreter.hpp"
#include "ir/math.hpp"
#include "ir/ops.hpp"
#include "opt/passes.hpp"

namespace gaso::opt {
namespace {

using ir::Op;
using ir::Value;

// Small networks of the pixel's coordinates, with random weights.
class RollLoops : public testing::Test {
 protected:
  RollLoops() {
    for (int i = 1; i <= 16; ++i) inputs.push_back(ir::sin(to_float(b.x() * i + b.y())));
  }

  Value weighted_sum() {
    Value sum = inputs[0] * weights(random);
    for (const Value input : std::span(inputs).subspan(1)) sum = fma(input, weights(random), sum);
    return sum;
  }

  void add_neurons(int count) {
    for (int i = 0; i < count; ++i) {
      const Value strength = ir::exp(weighted_sum());
      const Value vote = weighted_sum();
      sums = {sums[0] + strength, fma(strength, vote / (1 + abs(vote)), sums[1])};
    }
  }

  // Checks that no bit changes, and returns the loops' counts.
  std::vector<int> loops_of(const ir::Values& results) {
    const ir::Function before = b.finish(results);
    after = roll_loops(before);
    ir::verify(after);
    for (int x = 0; x < 20; ++x) EXPECT_EQ(bits_at(after, x), bits_at(before, x));
    std::vector<int> counts;
    for (const ir::Node& node : after.nodes) {
      if (node.op == Op::loop) counts.push_back(node.immediate);
    }
    return counts;
  }

  static std::vector<std::uint32_t> bits_at(const ir::Function& function, int x) {
    ir::Interpreter interpreter(function, {}, {});
    const auto bits = interpreter.run(x, 3);
    return {bits.begin(), bits.end()};
  }

  ir::Builder b;
  std::mt19937 random;
  std::uniform_real_distribution<float> weights{-0.5, 0.5};
  ir::Values inputs;
  ir::Values sums{b.real(0), b.real(0)};
  ir::Function after;
};

TEST_F(RollLoops, NeuronsThatFeedRunningSumsBecomeALoop) {
  add_neurons(200);
  const std::vector<int> loops = loops_of(sums);
  ASSERT_EQ(loops.size(), 1);
  EXPECT_GE(loops[0], 198);
  EXPECT_LT(after.size(), 1000);
}

TEST_F(RollLoops, ShortCodeStays) {
  add_neurons(16);
  EXPECT_TRUE(loops_of(sums).empty());
}

TEST_F(RollLoops, SumsThatAreResultsStay) {
  ir::Values layer;
  for (int i = 0; i < 400; ++i) layer.push_back(max(weighted_sum(), 0));
  EXPECT_TRUE(loops_of(layer).empty());
}

TEST_F(RollLoops, OtherWorkOrAValueThatIsKeptEndsALoop) {
  add_neurons(50);
  sums[0] = sums[0] * 0.5;
  add_neurons(50);
  const Value kept = sums[1];
  add_neurons(50);
  EXPECT_EQ(loops_of({sums[0], sums[1], kept}).size(), 3);
}

TEST_F(RollLoops, IntegersRollButDivisorsStayConstant) {
  const auto mixed = [&](Value sum, int rounds, int divisor) {
    for (int round = 0; round < rounds; ++round) {
      Value hash = b.x();
      for (int i = 0; i < 10; ++i) hash = (hash * (random() >> 1)) ^ (random() >> 1);
      sum = sum ^ floor_div(hash, divisor);
    }
    return sum;
  };
  EXPECT_EQ(loops_of({mixed(mixed(b.y(), 100, 3), 100, 7)}).size(), 2);
}

TEST_F(RollLoops, MayLieInAnotherLoop) {
  const ir::Values results = b.repeat(3, false, sums, [&](Value, const ir::Values& state) {
    inputs[3] = ir::sin(state[1]);
    sums = state;
    add_neurons(60);
    return sums;
  });
  EXPECT_EQ(loops_of(results).size(), 2);
}

}  // namespace
}  // namespace gaso::opt
