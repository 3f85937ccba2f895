#include <gtest/gtest.h>

#include "gaso/filters.hpp"

namespace gaso {
namespace {

TEST(Functions, TakeVariables) {
  const VariableName v{"v"};
  EXPECT_EQ((crop(v, 2, v, 4) | resize(v, -1) | center_crop(8, v) | flip(Flip::x, v)).text(),
            "crop($v, 2, $v, 4) | resize($v, -1) | center_crop(8, $v) | flip(x, when=$v)");
  EXPECT_EQ((rotate(v, {.expand = false, .fill = v}) | warp_affine(v) | color_matrix(v)).text(),
            "rotate($v, expand=false, fill=$v) | warp_affine($v) | color_matrix($v)");
  EXPECT_EQ((gaussian(v, {.radius = 3}) | unsharp(1, {.amount = v}) | normalize(v, {2})).text(),
            "gaussian($v, radius=3) | unsharp(1, amount=$v) | normalize($v, [2])");
  EXPECT_EQ((levels(0, v) | flip(Flip::y, false)).text(), "levels(0, $v) | flip(y, when=false)");
}

TEST(Functions, MakeGraphs) {
  const Pipeline graph = keep("a") | blend(VariableName{"b"}) | write_output("c") |
                         use(KeptName{"a"}) | overlay("d.png", 1, VariableName{"y"}) |
                         expr("c", {{"e", KeptName{"a"}}});
  EXPECT_EQ(graph.text(),
            R"(keep(a) | blend($b) | output($c) | use(a) | overlay("d.png", x=1, y=$y) )"
            R"(| expr("c", e=a))");
}

}  // namespace
}  // namespace gaso
