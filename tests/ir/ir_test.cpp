#include <bit>

#include "ir/interpreter.hpp"
#include "ir/ops.hpp"
#include "ir/rewrite.hpp"
#include "support/images.hpp"
#include "support/random.hpp"

namespace gaso::ir {
namespace {

using test::fails_with;
using Bits = std::uint32_t;

Bits result_at(const Function& function, int x) {
  return Interpreter(function, {}, {}).run(x, 0)[0];
}

bool same(Type type, Bits a, Bits b) {
  return a == b || (std::isnan(number_of(type, a)) && std::isnan(number_of(type, b)));
}

// The steps as written, with nothing folded or simplified.
std::vector<Bits> plainly(const std::vector<Node>& steps, std::vector<Type> types,
                          std::vector<Bits> bits) {
  for (const Node& node : steps) {
    const auto arg = [&](int index) {
      return node.args[index] == none ? 0 : bits[node.args[index]];
    };
    bits.push_back(node.op == Op::constant
                       ? node.immediate
                       : compute(node, types[node.args[0]], arg(0), arg(1), arg(2)));
    types.push_back(node.type);
  }
  return bits;
}

TEST(Builder, NeverChangesAResultAndNeverGivesFalseBounds) {
  const std::vector types{Type::i32, Type::f32, Type::i32, Type::i32, Type::f32};
  for (unsigned seed = 0; seed < 3000; ++seed) {
    test::Random random(seed);
    const std::vector<Node> steps = test::random_steps(random, types, 40);
    Builder builder;
    const std::vector<Interval> known{{}, {}, {0, 255}, {-9, 9}, {0, 1}};
    Values values;
    for (int index = 0; index < 5; ++index) {
      values.push_back(builder.uniform({.type = types[index], .component = index}, known[index]));
    }
    test::apply_steps(steps, builder, values);
    const Function function = builder.finish(values);
    verify(function);
    for (int trial = 0; trial < 20; ++trial) {
      const std::vector<Bits> inputs{random.bits(Type::i32), random.bits(Type::f32),
                                     static_cast<Bits>(random.pick({0, 255, 77})),
                                     static_cast<Bits>(random.between(-9, 9)),
                                     std::bit_cast<Bits>(random.pick({0.0F, -0.0F, 1.0F, 0.3F}))};
      const std::vector<Bits> expected = plainly(steps, types, inputs);
      Interpreter interpreter(function, inputs, {});
      const auto actual = interpreter.run(0, 0);
      for (std::size_t index = 0; index < values.size(); ++index) {
        // Its bits would show which NaN it is. The next step reads it back.
        if (index >= types.size() && steps[index - types.size()].op == Op::float_to_half) continue;
        const Type type = values[index].type();
        const Interval bounds = values[index].bounds();
        const double number = number_of(type, actual[index]);
        ASSERT_TRUE(same(type, actual[index], expected[index]))
            << "seed " << seed << " value " << index;
        ASSERT_TRUE(std::isnan(number) ? bounds.may_be_nan()
                                       : number >= bounds.low && number <= bounds.high)
            << "seed " << seed << " value " << index;
      }
    }
  }
}

TEST(Builder, SharesTheCoordinatesOfNeighbours) {
  Builder builder;
  const Value left = builder.x(1000) * 16;
  EXPECT_TRUE(((left + 3) - 1).same_as((left + 1) + 1));
  EXPECT_TRUE(floor_div(left + 5, 2).same_as(builder.x() * 8 + 2));
  EXPECT_TRUE(floor_div(left - 1, 2).same_as(builder.x() * 8 - 1));
  EXPECT_EQ(floor_mod(left + 5, 4).constant(), 1);
}

TEST(Builder, KnowsThatSquaresAndMagnitudesAreNotNegative) {
  Builder builder;
  const Value change = builder.uniform({}, {-9, 5});
  const Value real = to_float(change);
  for (const auto& [value, low, high] : {std::tuple{abs(change), 0, 9},
                                         {change * change, 0, 81},
                                         {fma(real, real, 2), 2, 83},
                                         {abs(change - 6), 1, 15}}) {
    EXPECT_EQ(value.bounds().low, low);
    EXPECT_EQ(value.bounds().high, high);
  }
}

TEST(Builder, DropsAClampThatBoundsMakeIdle) {
  Builder builder;
  const Value sample =
      builder.load({0, 0, Type::i32, {0, 255}}, builder.x(), builder.y(), Border::clamp);
  const Value mean = floor_div(sample * 9, 9);
  EXPECT_TRUE(clamp(mean, 0, 255).same_as(mean));
  EXPECT_FALSE(clamp(mean + 1, 0, 255).same_as(mean + 1));
}

TEST(Builder, DividesByAConstantAsADivisionDoes) {
  for (const int divisor : {3, 9, 49, 255, 65535}) {
    Builder builder;
    const Function function =
        builder.finish(Values{divide_by_constant(to_float(builder.x()), divisor)});
    Interpreter interpreter(function, {}, {});
    for (int x = 0; x < 65536; ++x) {
      ASSERT_EQ(std::bit_cast<float>(interpreter.run(x, 0)[0]), static_cast<float>(x) / divisor)
          << x;
    }
  }
}

Function collatz_steps() {
  Builder builder;
  const OpenLoop loop =
      builder.begin_loop(Values{builder.x(), builder.integer(0), builder.real(7)});
  const Value n = loop.carried[0];
  const Value next = select(equal(n & 1, 0), n >> 1, n * 3 + 1);
  const Values after =
      builder.end_loop(loop, Values{next, loop.carried[1] + 1, loop.carried[2] * 2}, next > 1);
  return builder.finish(Values{after[1]});
}

TEST(Loop, RunsUntilItsConditionFails) {
  const Function function = collatz_steps();
  verify(function);
  EXPECT_EQ(result_at(function, 6), 8);
  EXPECT_EQ(result_at(function, 27), 111);
}

TEST(Loop, LosesWhatNoResultNeedsAndSurvivesAReplay) {
  const Function function = collatz_steps();
  EXPECT_EQ(std::ranges::count(function.nodes, Op::carried, &Node::op), 2);
  Builder builder;
  EXPECT_EQ(print(builder.finish(replay(function, builder, {}))), print(function));
}

TEST(Loop, GivesTheSameRolledAndUnrolled) {
  for (const bool unroll : {false, true}) {
    Builder builder;
    const auto fibonacci = [&](Value, const Values& pair) {
      return Values{pair[1], pair[0] + pair[1]};
    };
    const Values pair = builder.repeat(
        3, unroll, {builder.integer(0), builder.x()},
        [&](Value, const Values& outer) { return builder.repeat(4, unroll, outer, fibonacci); });
    EXPECT_EQ(result_at(builder.finish(pair), 1), 144);
  }
}

TEST(Verifier, RefusesMalformedFunctions) {
  const auto broken = [](auto damage) {
    return [damage] {
      Function function = collatz_steps();
      damage(function);
      verify(function);
    };
  };
  const auto first = [](Function& function, Op op) -> Node& {
    return *std::ranges::find(function.nodes, op, &Node::op);
  };
  EXPECT_THAT(broken([&](Function& f) { first(f, Op::select).args[1] = f.size() - 1; }),
              fails_with<InternalError>("not yet defined"));
  EXPECT_THAT(broken([&](Function& f) { first(f, Op::mul).type = Type::f32; }),
              fails_with<InternalError>("wrong type"));
  EXPECT_THAT(broken([&](Function& f) { f.results[0] = first(f, Op::carry).args[1]; }),
              fails_with<InternalError>("inside a loop"));
  EXPECT_THAT(broken([](Function& f) { f.nodes.pop_back(), f.bounds.pop_back(); }),
              fails_with<InternalError>("never closed"));
}

TEST(Printer, ShowsOperationsLiteralsAndBounds) {
  Builder builder;
  EXPECT_EQ(print(builder.finish(Values{to_float(builder.x(9)) * 0.5})),
            "  %0 = i32 x  [0, 9]\n  %1 = f32 to_float %0  [0, 9]\n"
            "  %3 = f32 mul %1, 0.5f  [0, 4.5]\n  return %3\n");
}

TEST(Border, ExtendsARowAsDefined) {
  const auto row = [](Border border, int extent) {
    std::string text;
    for (int x = -7; x < 8; ++x) text += "0abc"[apply_border(border, x, extent) + 1];
    return text;
  };
  EXPECT_EQ(row(Border::clamp, 3), "aaaaaaaabcccccc");
  EXPECT_EQ(row(Border::symmetric, 3), "aabccbaabccbaab");
  EXPECT_EQ(row(Border::reflect101, 3), "bcbabcbabcbabcb");
  EXPECT_EQ(row(Border::wrap, 3), "cabcabcabcabcab");
  EXPECT_EQ(row(Border::zero, 3), "0000000abc00000");
  EXPECT_EQ(row(Border::reflect101, 1), "aaaaaaaaaaaaaaa");
}

}  // namespace
}  // namespace gaso::ir
