// The IR's elementary functions against the C library's, in doubles.
#include "ir/math.hpp"

#include <gtest/gtest.h>

#include <bit>
#include <cmath>
#include <limits>
#include <numbers>
#include <random>

#include "ir/interpreter.hpp"

namespace gaso::ir {
namespace {

using Limits = std::numeric_limits<float>;
using Binary = std::function<Value(Value, Value)>;

// Runs a function of two floats that it knows nothing about.
class Evaluator {
 public:
  explicit Evaluator(const Binary& build)
      : function_(function_of(build)),
        interpreter_(function_, {}, [this](const Node& load, int, int) {
          return std::bit_cast<std::uint32_t>(inputs_.at(load.channel));
        }) {}

  float operator()(float a, float b = 0) {
    inputs_ = {a, b};
    return std::bit_cast<float>(interpreter_.run(0, 0)[0]);
  }

  Id size() const { return function_.size(); }

 private:
  static Function function_of(const Binary& build) {
    Builder builder;
    const auto input = [&](int index) {
      return builder.load({.index = index}, builder.x(), builder.y(), Border::inside);
    };
    return builder.finish(Values{build(input(0), input(1))});
  }

  std::array<float, 2> inputs_{};
  Function function_;
  Interpreter interpreter_;
};

// Infinite where only one is NaN, or they are zeros or infinities that differ.
double ulps(float actual, double exact) {
  const auto rounded = static_cast<float>(exact);
  if (std::isnan(actual) || std::isnan(exact)) {
    return std::isnan(actual) == std::isnan(exact) ? 0 : Limits::infinity();
  }
  if (std::isinf(rounded) || (exact == 0 && actual == 0)) {
    return actual == rounded && std::signbit(actual) == std::signbit(rounded) ? 0
                                                                              : Limits::infinity();
  }
  return std::abs(actual - exact) / std::ldexp(1.0, std::max(std::ilogb(exact), -126) - 23);
}

std::vector<float> special_values() {
  std::vector<float> values{Limits::quiet_NaN()};
  for (const float value : {0.0F, Limits::denorm_min(), Limits::min(), 0.5F, 1.0F, 2.0F, 89.0F,
                            Limits::max(), Limits::infinity()}) {
    values.insert(values.end(), {value, -value});
  }
  return values;
}

// Every magnitude alike, then the ranges where most of the work is.
std::vector<float> arguments() {
  std::vector<float> values = special_values();
  std::mt19937 random(1);
  for (int i = 0; i < 20000; ++i) {
    values.push_back(std::bit_cast<float>(static_cast<std::uint32_t>(random())));
    const double unit = static_cast<std::int32_t>(random()) * 0x1p-31;
    for (const double value : {unit, 1 + unit * unit * unit, 10 * unit, 150 * unit, 1e5 * unit}) {
      values.push_back(static_cast<float>(value));
    }
    values.push_back(static_cast<float>(i * std::numbers::pi / 2));
  }
  return values;
}

struct Case {
  const char* name;
  Value (*build)(Value);
  double (*reference)(double);
  double most_ulps;
  float largest = Limits::infinity();
};

class Elementary : public testing::TestWithParam<Case> {};

TEST_P(Elementary, IsWithinItsLimit) {
  const Case& function = GetParam();
  Evaluator evaluate([&](Value x, Value) { return function.build(x); });
  double worst = 0;
  float worst_at = 0;
  for (const float x : arguments()) {
    if (std::isfinite(x) && std::abs(x) > function.largest) continue;
    const bool periodic = std::isfinite(function.largest);
    if (const double error = ulps(evaluate(x), function.reference(periodic && x == 0 ? 0 : x));
        error > worst) {
      worst = error;
      worst_at = x;
    }
  }
  RecordProperty("ulps", std::to_string(worst));
  EXPECT_LE(worst, function.most_ulps) << "at " << worst_at << ", it gives " << evaluate(worst_at);
}

#define CASE(name, ...)                                                 \
  Case {                                                                \
    #name, ir::name, [](double x) { return std::name(x); }, __VA_ARGS__ \
  }

INSTANTIATE_TEST_SUITE_P(, Elementary,
                         testing::Values(CASE(trunc, 0), CASE(ceil, 0), CASE(exp, 2), CASE(exp2, 2),
                                         CASE(log, 2), CASE(log2, 2), CASE(sin, 2, 1e5),
                                         CASE(cos, 2, 1e5), CASE(tan, 5, 1e5), CASE(asin, 3),
                                         CASE(acos, 3), CASE(atan, 3), CASE(sinh, 3), CASE(cosh, 3),
                                         CASE(tanh, 3), CASE(asinh, 3), CASE(acosh, 3),
                                         CASE(atanh, 3)),
                         [](const auto& instance) { return instance.param.name; });

TEST(Sine, StaysSaneForHugeArguments) {
  Evaluator sine([](Value x, Value) { return sin(x); });
  Evaluator cosine([](Value x, Value) { return cos(x); });
  const auto steps = static_cast<int>(std::log(Limits::max() / 1e5) / std::log(1.001));
  for (int step = 0; step < steps; ++step) {
    const auto x = static_cast<float>(1e5 * std::pow(1.001, step));
    ASSERT_LE(std::abs(sine(x)), 1) << x;
    ASSERT_LE(std::abs(cosine(x)), 1) << x;
    if (x > 1e8) continue;
    ASSERT_NEAR(sine(x), std::sin(double{x}), 1e-6) << x;
    ASSERT_NEAR(cosine(x), std::cos(double{x}), 1e-6) << x;
  }
}

// Otherwise a result would depend on what is known of its argument.
TEST(Bounds, ShortenTheCodeButChangeNoBit) {
  for (const auto function : {ir::sin, ir::cos, ir::exp, ir::exp2, ir::log}) {
    Evaluator general([&](Value x, Value) { return function(x); });
    Evaluator bounded([&](Value x, Value) { return function(clamp(x, 0.001, 80)); });
    EXPECT_LT(bounded.size(), general.size() + 4);
    for (int i = 1; i < 8000; ++i) ASSERT_EQ(bounded(i * 0.01F), general(i * 0.01F));
  }
}

TEST(Atan2, IsWithinItsLimit) {
  Evaluator evaluate(ir::atan2);
  const auto check = [&](float y, float x) {
    ASSERT_LE(ulps(evaluate(y, x), std::atan2(double{y}, double{x})), 3) << y << ", " << x;
  };
  for (const float y : special_values()) {
    for (const float x : special_values()) check(y, x);
  }
  const std::vector<float> values = arguments();
  for (std::size_t i = 7; i < values.size(); ++i) check(values[i], values[i - 7]);
}

TEST(Pow, IsWithinItsLimit) {
  Evaluator evaluate(ir::pow);
  const std::vector<float> values = arguments();
  const std::array powers{2.2F, 1 / 2.4F, -1.5F, 0.1593F, 78.84375F, -30.0F, 0.0F};
  for (std::size_t i = 0; i < values.size(); ++i) {
    const float x = std::abs(values[i]);
    const float y = powers.at(i % powers.size());
    ASSERT_LE(ulps(evaluate(x, y), std::pow(double{x}, y)), 2 + std::abs(y)) << x << ", " << y;
  }
  for (const float x : {0.0F, 0.5F, 1.0F, 2.0F, Limits::infinity(), Limits::quiet_NaN()}) {
    for (const float y : special_values()) {
      EXPECT_LE(ulps(evaluate(x, y), std::pow(double{x}, y)), 2) << x << ", " << y;
    }
  }
  EXPECT_TRUE(std::isnan(evaluate(-2, 0.3F)));
}

TEST(Pow, TheRoughOneIsWithinItsLimit) {
  for (const double y : {1 / 2.4, 0.1, 0.9}) {
    Evaluator evaluate([&](Value x, Value) { return rough_pow(x, y); });
    for (int step = -9999; step < 10000; ++step) {
      const float x = std::exp2(static_cast<float>(step) / 100.03F);
      ASSERT_NEAR(evaluate(x) / std::pow(double{x}, y), 1, 1.6e-4) << x << ", " << y;
    }
  }
}

TEST(Pow, ConstantPowersAreCheapAndTakeNegativeBases) {
  for (const float y : {0.0F, 1.0F, 2.0F, 3.0F, 16.0F, -1.0F, 0.5F, -0.5F, 1.5F, -3.0F, 20.0F}) {
    Evaluator evaluate([&](Value x, Value) { return pow(x, x.builder->real(y)); });
    if (y >= -1 && y <= 16) {
      EXPECT_LE(evaluate.size(), 8) << y;
    }
    for (const float x : {0.37F, -1.7F, 9.1F}) {
      EXPECT_LE(ulps(evaluate(x), std::pow(double{x}, y)), 2 + std::abs(y)) << x << ", " << y;
    }
  }
}

TEST(Ldexp, ReachesEveryExponent) {
  Evaluator evaluate([](Value x, Value exponent) { return ldexp(x, to_int(exponent)); });
  for (const float x : special_values()) {
    for (int exponent = -400; exponent <= 400; ++exponent) {
      ASSERT_LE(ulps(evaluate(x, static_cast<float>(exponent)), std::ldexp(double{x}, exponent)),
                1);
    }
  }
}

}  // namespace
}  // namespace gaso::ir
