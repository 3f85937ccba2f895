// The arithmetic that networks are written in: long sums of products, and integer dot products.
#include <random>

#include "mpv_harness.hpp"

namespace gaso::test {
namespace {

using testing::HasSubstr;

// In the order written, the product is rounded before it meets its own negation.
TEST_P(Mpv, LongSumsAreFusedUnlessThePassIsPrecise) {
  const auto result = [](std::string_view qualifier) {
    const std::string text = fmt::format(R"(//!HOOK MAIN
//!BIND HOOKED
vec4 hook() {{
  float a = HOOKED_texOff(0).r / 4096.0 + 1.0;
  {} float sum = -1.0 - 1.0 / 2048.0;
  sum += a * a;
  for (int i = 2; i < 9; ++i) sum += (HOOKED_texOff(0).g - 1.0) * float(i);
  return vec4(sum * 16777216.0);
}})",
                                         qualifier);
    return samples_of(filtered(text, flat_image("rgb32f", 1)))[0];
  };
  EXPECT_EQ(result("precise"), 0);
  EXPECT_EQ(result(""), 1);
}

// Three 3x3 layers, each of which reads both the positive and the negative part of its input.
std::string network(std::string_view qualifier) {
  std::mt19937 random(1);
  std::string text;
  for (int layer = 0; layer < 3; ++layer) {
    text +=
        fmt::format("//!HOOK MAIN\n//!BIND {}\n{}vec4 hook() {{ {} vec4 sum = vec4(0.1);\n",
                    layer == 0 ? "MAIN" : "layer", layer < 2 ? "//!SAVE layer\n" : "", qualifier);
    for (int term = 0; term < 18; ++term) {
      text += "sum += mat4(";
      for (int index = 0; index < 16; ++index) {
        text += fmt::format("{}{:.4f}", index > 0 ? ", " : "", random() % 4000 / 1e4 - 0.2);
      }
      text += fmt::format(") * max({}{}_texOff(vec2({}, {})), 0.0);\n", term < 9 ? "" : "-",
                          layer == 0 ? "MAIN" : "layer", term % 3 - 1, term / 3 % 3 - 1);
    }
    text += "return sum; }\n";
  }
  return text;
}

TEST_P(Mpv, ARegroupedNetworkKeepsItsValues) {
  const Image in = noise("rgb16f", 71, 19);
  const std::vector as_written = samples_of(ShaderFile(network("precise")).interpret(in));
  EXPECT_GT(std::ranges::max(as_written) - std::ranges::min(as_written), 0.5);
  EXPECT_THAT(samples_of(filtered(network(""), in)),
              testing::Pointwise(testing::DoubleNear(2 * half_step), as_written));
}

std::string with_dot(int id, std::string_view signature, std::string_view result) {
  return fmt::format(R"(//!HOOK MAIN
//!BIND HOOKED
#extension GL_EXT_spirv_intrinsics : require
spirv_instruction(extensions = ["SPV_KHR_integer_dot_product"], capabilities = [6019], id = {})
{};
vec4 hook() {{
  int a = int(packUnorm4x8(HOOKED_texOff(0))), b = int(packUnorm4x8(HOOKED_texOff(vec2(1, 0))));
  int c = (a & 1) == 0 ? 0x7fffff00 : (a & 2) == 0 ? -0x7fffff00 : -99;
  uint bits = uint({});
  return vec4(unpackUnorm4x8(bits >> (int(gl_FragCoord.y) % 2 * 16)).xy, 0, 1);
}}
)",
                     id, signature, result);
}

// Even rows show the lower half of each result, and odd rows the upper.
TEST_P(Mpv, IntegerDotProducts) {
  const Image in = noise("rgba8", 32, 16);
  for (int id = 4450; id <= 4455; ++id) {
    const int kind = (id - 4450) % 3;  // Signed, unsigned or mixed.
    const bool saturates = id >= 4453;
    const std::string text =
        saturates
            ? with_dot(id, "int dp(int a, int b, int c, spirv_literal int form)", "dp(a, b, c, 0)")
            : with_dot(id, "int dp(int a, int b, spirv_literal int form)", "dp(a, b, 0)");
    const auto expected = [&](int x, int y, int channel) {
      const auto factor = [&](int column, int index, bool is_signed) {
        const int byte = static_cast<int>(clamped(in, column, y, index));
        return is_signed && byte > 127 ? byte - 256 : byte;
      };
      std::int64_t sum = 0;
      for (int i = 0; i < 4; ++i)
        sum += std::int64_t{factor(x, i, kind != 1)} * factor(x + 1, i, kind == 0);
      const int a = factor(x, 0, false);
      const int c = (a & 1) == 0 ? 0x7fffff00 : (a & 2) == 0 ? -0x7fffff00 : -99;
      if (saturates && kind == 1)
        sum = std::min<std::int64_t>(sum + static_cast<std::uint32_t>(c), UINT32_MAX);
      if (saturates && kind != 1) sum = std::clamp<std::int64_t>(sum + c, INT32_MIN, INT32_MAX);
      return channel == 2 ? 0.0 : static_cast<double>((sum >> (y % 2 * 16 + channel * 8)) & 255);
    };
    EXPECT_TRUE(matches(filtered(text, in, "format=rgb8"), expected)) << id;
  }
  EXPECT_TRUE(identical(
      filtered(with_dot(4450, "int dp(ivec3 a, ivec3 b)", "dp(ivec3(a, b, 7), ivec3(3, -5, c))"),
               in),
      filtered(with_dot(4450, "int unused(ivec3 a, ivec3 b)", "3 * a - 5 * b + 7 * c"), in)));
}

TEST(MpvErrors, OtherIntrinsicsAndMisdeclaredDotProductsAreNamed) {
  const auto error = [](int id, std::string_view signature, std::string_view call) {
    return mpv_error_of(with_dot(id, signature, call));
  };
  EXPECT_THAT(error(128, "int add(int a)", "add(a)"), HasSubstr("only the integer dot products"));
  EXPECT_THAT(error(4450, "void dp()", "(dp(), a)"), HasSubstr("cannot be void"));
  EXPECT_THAT(error(4450, "int dp(int a, spirv_literal int b)", "dp(a, 99999)"),
              HasSubstr("only the next may be spirv_literal"));
  EXPECT_THAT(error(4450, "int dp(spirv_by_reference int a, int b)", "dp(a, b)"),
              HasSubstr("spirv_by_reference is not supported"));
  for (const auto& [signature, call] :
       {std::pair{"int dp()", "dp()"},
        {"int dp(int a, int b)", "dp(a, b)"},
        {"int dp(int a, int b, spirv_literal int form)", "dp(a, b, 1)"},
        {"int dp(vec2 a, vec2 b)", "dp(vec2(a), vec2(b))"},
        {"int dp(ivec2 a, ivec3 b)", "dp(ivec2(a), ivec3(b))"},
        {"ivec2 dp(ivec2 a, ivec2 b)", "dp(ivec2(a), ivec2(b)).y"}}) {
    EXPECT_THAT(error(4450, signature, call), HasSubstr("test.glsl:9: this dot product must give"));
  }
}

}  // namespace
}  // namespace gaso::test
