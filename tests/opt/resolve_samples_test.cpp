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

double pixel(int x) { return (x * 7919 + 13) % 101 / 100.0; }

// One row, `output` pixels wide, sampled from one that is `input` wide.
class Row {
 public:
  // `position` gives a coordinate in pixels of the input, from that of the output's pixel centre.
  Row(int input, int output, const std::function<Value(Value)>& position,
      ir::Border border = ir::Border::clamp)
      : input_(input) {
    ir::Builder builder;
    const Value u = position(to_float(builder.x()) + 0.5) / to_float(builder.extent(0, input));
    const ir::Values results{builder.sample({}, u, builder.real(0.5), border)};
    function_ = resolve_samples(builder.finish(results),
                                {{output, 1}, [=](int) { return std::array{input, 1}; }});
    ir::verify(function_);
  }

  const ir::Function& function() const { return function_; }
  auto count(Op op) const { return std::ranges::count(function_.nodes, op, &ir::Node::op); }

  float at(int x) const {
    std::vector<std::uint32_t> uniforms;
    uniforms.reserve(function_.uniforms.size());
    for (const ir::Uniform& uniform : function_.uniforms) uniforms.push_back(uniform.bits);
    ir::Interpreter interpreter(function_, uniforms, [&](const ir::Node& load, int column, int) {
      EXPECT_TRUE(load.border != ir::Border::inside || (column >= 0 && column < input_));
      const int source = ir::apply_border(load.border, column, input_);
      return std::bit_cast<std::uint32_t>(static_cast<float>(pixel(source)));
    });
    return std::bit_cast<float>(interpreter.run(x, 0)[0]);
  }

  double bilinear(double position) const {
    const int left = static_cast<int>(std::floor(position - 0.5));
    const auto read = [&](int x) { return pixel(std::clamp(x, 0, input_ - 1)); };
    return std::lerp(read(left), read(left + 1), position - 0.5 - left);
  }

 private:
  int input_;
  ir::Function function_;
};

ir::Border border_of(const Row& row) {
  return std::ranges::find(row.function().nodes, Op::load, &ir::Node::op)->border;
}

TEST(ResolveSamples, AgreesWithBilinearSamplingForAnyScaleAndOffset) {
  std::mt19937 random(5);
  const auto between = [&](int low, int high) {
    return low + static_cast<int>(random() % (high - low + 1));
  };
  for (int trial = 0; trial < 500; ++trial) {
    const double scale = 1.0 * between(-9, 9) / between(1, trial % 2 == 0 ? 6 : 200);
    const double offset = 1.0 * between(-40, 80) / between(1, 7);
    const int output = between(1, 40);
    const Row row(between(1, 60), output, [&](Value x) { return x * scale + offset; });
    for (int x = 0; x < output; ++x) {
      ASSERT_NEAR(row.at(x), row.bilinear((x + 0.5) * scale + offset), 2e-5)
          << "x " << x << " * " << scale << " + " << offset;
    }
  }
}

TEST(ResolveSamples, SkipsTheBorderOnlyWhereNoReadCanReachIt) {
  const auto shifted = [](int input, int output, int shift) {
    return border_of(Row(input, output, [&](Value x) { return x + shift; }));
  };
  EXPECT_EQ(shifted(10, 10, 0), ir::Border::inside);
  EXPECT_EQ(shifted(10, 8, 2), ir::Border::inside);
  EXPECT_EQ(shifted(10, 8, 3), ir::Border::clamp);
  EXPECT_EQ(shifted(10, 10, -1), ir::Border::clamp);
}

TEST(ResolveSamples, AScaledReadIsAWholeQuotient) {
  const Row row(640, 960, [](Value x) { return x * (2.0 / 3); });
  EXPECT_EQ(row.count(Op::load), 2);
  EXPECT_EQ(row.count(Op::floor_div), 1);
  EXPECT_EQ(row.count(Op::floor) + row.count(Op::uniform), 0);
  EXPECT_EQ(Row(900, 300, [](Value x) { return x * 3; }).count(Op::load), 1);
}

TEST(ResolveSamples, KeepsAnErrorThatAddsUpOverTheImage) {
  const Row row(8000, 8000, [](Value x) { return x * 1.00001; });
  EXPECT_EQ(row.count(Op::floor), 1);
  EXPECT_NEAR(row.at(7000), row.bilinear(7000.5 * 1.00001), 2e-3);
}

TEST(ResolveSamples, KeepsARoundingThatWasMeant) {
  const Row row(40, 40, [](Value x) { return (x * 0.3 + 0x1p23) - 0x1p23 + 0.5; });
  for (int x = 0; x < 40; ++x) EXPECT_NEAR(row.at(x), pixel(std::lround((x + 0.5) * 0.3)), 1e-5);
}

TEST(ResolveSamples, KeepsAClampUnderAnotherBorder) {
  const Row row(8, 8, [](Value x) { return min(x + 3, 7.5); }, ir::Border::wrap);
  EXPECT_NEAR(row.at(7), pixel(7), 1e-6);
}

}  // namespace
}  // namespace gaso::opt
