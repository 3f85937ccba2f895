// GLSL's operators and built-in functions, against their definitions in C++.
#include <algorithm>
#include <bit>
#include <cmath>
#include <numbers>

#include "base/error.hpp"
#include "base/half.hpp"
#include "harness.hpp"

namespace gaso::test {
namespace {

using Vec = std::array<double, 4>;
using std::int32_t;
using std::int64_t;
using std::uint32_t;
using std::uint64_t;

// Gives `color` for pixels `p` from 0 to 1, with `v` from -4 to 4.
testing::AssertionResult gives(std::string_view statements,
                               const std::function<Vec(const Vec& v)>& expected,
                               double tolerance = 2e-5) {
  const Image in = noise_image(layout_of(16, 8, "rgba32f"), 3);
  const ShaderFile file(shader_with(fmt::format("vec4 v = p * 8.0 - 4.0; {}", statements)));
  const auto sample = [&](int x, int y, int channel) {
    Vec v{};
    for (int i = 0; i < 4; ++i) v[i] = static_cast<float>(read_sample(in, x, y, i) * 8 - 4);
    return expected(v)[channel];
  };
  return matches(file.interpret(in), sample, tolerance) << "\n" << statements;
}

// An expression in the vectors `a`, `b` and `c`, and what it is for each component.
#define COMPONENTWISE(glsl, ...)                                                              \
  EXPECT_TRUE(                                                                                \
      gives("vec4 a = v, b = v.yzwx, c = v.zwxy; color = vec4(" glsl ");", [](const Vec& v) { \
        Vec result{};                                                                         \
        for (int i = 0; i < 4; ++i) {                                                         \
          [[maybe_unused]] const double a = v[i], b = v[(i + 1) % 4], c = v[(i + 2) % 4];     \
          result[i] = (__VA_ARGS__);                                                          \
        }                                                                                     \
        return result;                                                                        \
      }))

TEST(BuiltIns, Transcendental) {
  COMPONENTWISE("radians(a) + degrees(b)", a * std::numbers::pi / 180 + b * 180 / std::numbers::pi);
  COMPONENTWISE("sin(a) + 2 * cos(b)", std::sin(a) + 2 * std::cos(b));
  COMPONENTWISE("tan(a)", std::tan(a));
  COMPONENTWISE("asin(a / 4) + acos(b / 4)", std::asin(a / 4) + std::acos(b / 4));
  COMPONENTWISE("atan(a, b) + atan(c)", std::atan2(a, b) + std::atan(c));
  COMPONENTWISE("sinh(a) + cosh(b) + tanh(c)", std::sinh(a) + std::cosh(b) + std::tanh(c));
  COMPONENTWISE("asinh(a) + acosh(b + 6) + atanh(c / 8)",
                std::asinh(a) + std::acosh(b + 6) + std::atanh(c / 8));
  COMPONENTWISE("pow(abs(a), b)", std::pow(std::abs(a), b));
  COMPONENTWISE("exp(a) + exp2(b)", std::exp(a) + std::exp2(b));
  COMPONENTWISE("log(abs(a)) + log2(abs(b))", std::log(std::abs(a)) + std::log2(std::abs(b)));
  COMPONENTWISE("sqrt(a + 4) + inversesqrt(b + 5)", std::sqrt(a + 4) + 1 / std::sqrt(b + 5));
}

TEST(BuiltIns, Common) {
  COMPONENTWISE("floor(a) + 10 * ceil(b) + 100 * trunc(c)",
                std::floor(a) + 10 * std::ceil(b) + 100 * std::trunc(c));
  COMPONENTWISE("round(a) + 10 * roundEven(floor(b) + 0.5)",
                std::round(a) + 10 * std::nearbyint(std::floor(b) + 0.5));
  COMPONENTWISE("fract(a) + sign(trunc(b))", a - std::floor(a) + (b >= 1) - (b <= -1));
  COMPONENTWISE("mod(a, b)", a - b * std::floor(a / b));
  COMPONENTWISE("mod(floor(a * 9), 3.0)", std::fmod(std::floor(a * 9) + 36, 3));
  COMPONENTWISE("min(a, b) + 2 * max(a, c)", std::min(a, b) + 2 * std::max(a, c));
  COMPONENTWISE("clamp(a, -1.0, 2.0)", std::clamp(a, -1.0, 2.0));
  COMPONENTWISE("mix(a, b, c)", std::lerp(a, b, c));
  COMPONENTWISE("mix(a, b, lessThan(c, vec4(0)))", c < 0 ? b : a);
  COMPONENTWISE("step(a, b) + step(a, a)", b < a ? 1 : 2);
  COMPONENTWISE("smoothstep(-2.0, 2.0, a)",
                [t = std::clamp(a / 4 + 0.5, 0.0, 1.0)] { return t * t * (3 - 2 * t); }());
  COMPONENTWISE("fma(a, b, c)", a * b + c);
  COMPONENTWISE("modf(a, b) * 10 + b", (a - std::trunc(a)) * 10 + std::trunc(a));
  COMPONENTWISE("ldexp(a, ivec4(b * 4))", std::ldexp(a, static_cast<int>(b * 4)));
  COMPONENTWISE("vec4(isnan(sqrt(a))) + 2 * vec4(isinf(1.0 / trunc(b)))",
                (a < 0) + 2 * (std::abs(b) < 1));
  EXPECT_TRUE(gives("ivec2 e; color.xy = frexp(v.xy * vec2(1, 0), e); color.zw = e;", [](auto v) {
    int exponent = 0;
    const double significand = std::frexp(v[0], &exponent);
    return Vec{significand, 0, 1.0 * exponent, 0};
  }));
}

TEST(BuiltIns, MinAndMaxDropNaNAsAGpuDoes) {
  COMPONENTWISE("max(vec4(0), sqrt(a)) + max(sqrt(a), 0) + clamp(sqrt(a), 0, 9)",
                a < 0 ? 0 : 3 * std::sqrt(a));
}

TEST(BuiltIns, Relational) {
  COMPONENTWISE("greaterThanEqual(floor(a), floor(b))", std::floor(a) >= std::floor(b));
  COMPONENTWISE("notEqual(ivec4(a), ivec4(b))", std::trunc(a) != std::trunc(b));
  COMPONENTWISE("not(equal(lessThan(a, b), lessThanEqual(b, c)))", (a < b) != (b <= c));
  EXPECT_TRUE(
      gives("bvec2 b = greaterThan(v.xy, v.zw); color = vec4(any(b), all(b), b.x ^^ b.y, "
            "floor(v.xy / 8) == floor(v.zw / 8));",
            [](auto v) {
              const int count = (v[0] > v[2]) + (v[1] > v[3]);
              const bool same = (v[0] < 0) == (v[2] < 0) && (v[1] < 0) == (v[3] < 0);
              return Vec{1.0 * (count > 0), 1.0 * (count == 2), 1.0 * (count == 1), 1.0 * same};
            }));
}

TEST(BuiltIns, Geometric) {
  EXPECT_TRUE(
      gives("color = vec4(length(v.xyz), distance(v.xy, v.zw), dot(v.xy, v.zw), "
            "normalize(v.xy).y);",
            [](auto v) {
              return Vec{std::hypot(v[0], v[1], v[2]), std::hypot(v[0] - v[2], v[1] - v[3]),
                         v[0] * v[2] + v[1] * v[3], v[1] / std::hypot(v[0], v[1])};
            }));
  EXPECT_TRUE(gives("color.xyz = cross(v.xyz, vec3(1, 2, 3));", [](auto v) {
    return Vec{3 * v[1] - 2 * v[2], v[2] - 3 * v[0], 2 * v[0] - v[1], 1};
  }));
  EXPECT_TRUE(gives("color = vec4(reflect(v.xy, vec2(0, 1)), faceforward(v.xy, v.zw, vec2(1, 0)));",
                    [](auto v) {
                      const double side = v[2] < 0 ? 1 : -1;
                      return Vec{v[0], -v[1], side * v[0], side * v[1]};
                    }));
  // Snell's law, with total reflection beyond a sine of 2/3.
  EXPECT_TRUE(
      gives("float s = v.x / 4; color.xy = refract(vec2(s, -sqrt(1 - s * s)), vec2(0, 1), 1.5);",
            [](auto v) {
              const double sine = 1.5 * v[0] / 4;
              if (std::abs(sine) > 1) return Vec{0, 0, 0, 1};
              return Vec{sine, -std::sqrt(1 - sine * sine), 0, 1};
            }));
}

TEST(BuiltIns, Matrices) {
  EXPECT_TRUE(gives("mat3x2 m = mat3x2(1, 2, 3, 4, 5, 6); color = vec4(m * v.xyz, (v.xy * m).xz);",
                    [](auto v) {
                      return Vec{v[0] + 3 * v[1] + 5 * v[2], 2 * v[0] + 4 * v[1] + 6 * v[2],
                                 v[0] + 2 * v[1], 5 * v[0] + 6 * v[1]};
                    }));
  EXPECT_TRUE(gives("color = vec4(mat2(v) * mat2(1, 2, 3, 4));", [](auto v) {
    return Vec{v[0] + 2 * v[2], v[1] + 2 * v[3], 3 * v[0] + 4 * v[2], 3 * v[1] + 4 * v[3]};
  }));
  EXPECT_TRUE(gives("color = vec4(transpose(outerProduct(v.xy, v.yzw))[1], determinant(mat2(v)));",
                    [](auto v) {
                      return Vec{v[1] * v[1], v[1] * v[2], v[1] * v[3], v[0] * v[3] - v[1] * v[2]};
                    }));
  EXPECT_TRUE(gives("color = vec4(matrixCompMult(mat2(v), mat2(v)) / 2.0 - mat2(1));", [](auto v) {
    return Vec{v[0] * v[0] / 2 - 1, v[1] * v[1] / 2, v[2] * v[2] / 2, v[3] * v[3] / 2 - 1};
  }));
  for (const char* order : {"2", "3", "4"}) {
    EXPECT_TRUE(gives(fmt::format("mat{0} m = mat{0}(mat4(v, v.wxzy, v.yywx, v.zxxw) + mat4(20));"
                                  "color = mat4(inverse(m) * m) * v;",
                                  order),
                      [](auto v) { return v; }));
  }
}

// An expression in the uints `a` and `b` and the same bits as ints, `i` and `j`.
testing::AssertionResult gives_bits(std::string_view expression,
                                    const std::function<uint32_t(uint32_t, uint32_t)>& expected) {
  constexpr std::array<uint32_t, 11> words{0,          1,          5,          32,
                                           0x00f0ff00, 0x12345678, 0x7fffffff, 0x80000000,
                                           0xc001d00d, 0xfffffff9, 0xffffffff};
  std::string list;
  for (const uint32_t word : words) list += fmt::format("{}{}u", list.empty() ? "" : ", ", word);
  const ShaderFile file(shader_with(
      fmt::format("uint a = words[at.x], b = words[at.y], u; int i = int(a), j = int(b), k, l;"
                  "uint r = uint({}); color = vec4(r & 0xffffu, 0, 0, r >> 16);",
                  expression),
      fmt::format("const uint words[] = uint[]({});", list)));
  const auto half = [&](int x, int y, int channel) {
    return (expected(words.at(x), words.at(y)) >> (16 * channel)) & 0xffff;
  };
  return matches(file.interpret(noise_image(layout_of(11, 11, "graya32f"))), half) << "\n"
                                                                                   << expression;
}

#define BITS(glsl, ...)                                            \
  EXPECT_TRUE(gives_bits(glsl, [](uint32_t a, uint32_t b) {        \
    [[maybe_unused]] const int64_t i = int32_t(a), j = int32_t(b); \
    return static_cast<uint32_t>(__VA_ARGS__);                     \
  }))

TEST(BuiltIns, Integers) {
  BITS("a * b + a - b", a * b + a - b);
  BITS("a / b", b == 0 ? 0 : a / b);
  BITS("a % b", b == 0 ? a : a % b);
  BITS("a / 7u + b % 10u", a / 7 + b % 10);
  BITS("i / j", j == 0 ? 0 : i / j);
  BITS("i % 3 + j / 4", i % 3 + j / 4);
  BITS("(a & b) ^ (~a | 9u)", (a & b) ^ (~a | 9));
  BITS("(a << (b & 31u)) + (a >> 3) + uint(i >> 5)", (a << (b & 31)) + (a >> 3) + (i >> 5));
  BITS("int(a < b) + 2 * int(a >= b) + 4 * int(i <= j)", (a < b ? 1 : 2) + (i <= j ? 4 : 0));
  BITS("min(a, b) + 3u * max(a, 77u)", std::min(a, b) + 3 * std::max(a, 77U));
  BITS("clamp(a, 4u, 0xc0000000u)", std::clamp(a, 4U, 0xc0000000U));
  BITS("clamp(i, -9, 9) + abs(j) - sign(i)",
       std::clamp<int64_t>(i, -9, 9) + std::abs(j) - (i > 0) + (i < 0));
  BITS("uint(float(a & 0xffffff00u))", a & 0xffffff00);
  BITS("floatBitsToUint(-intBitsToFloat(i & 0x3fffffff))", (a & 0x3fffffff) | 0x80000000);
}

TEST(BuiltIns, BitFunctions) {
  BITS("bitCount(a)", std::popcount(a));
  BITS("findLSB(a)", a == 0 ? -1 : std::countr_zero(a));
  BITS("findMSB(a)", 31 - std::countl_zero(a));
  BITS("findMSB(i)", 31 - std::countl_zero(i < 0 ? ~a : a));
  BITS("bitfieldReverse(a)", [a] {
    uint32_t reversed = 0;
    for (int bit = 0; bit < 32; ++bit) reversed |= ((a >> bit) & 1) << (31 - bit);
    return reversed;
  }());
  BITS("bitfieldExtract(a, 0, int(b % 33u))", a & ((uint64_t{1} << b % 33) - 1));
  BITS("bitfieldExtract(i, 8, 8)", static_cast<std::int8_t>(a >> 8));
  BITS("bitfieldInsert(a, b, 4, 12) + bitfieldInsert(a, b, 0, 32)",
       ((a & ~0xfff0U) | ((b << 4) & 0xfff0)) + b);
  BITS("uaddCarry(a, b, u) ^ u", (a + b) ^ ((uint64_t{a} + b) >> 32));
  BITS("usubBorrow(a, b, u) ^ u", (a - b) ^ (a < b ? 1 : 0));
  BITS("(umulExtended(a, b, u, b), u + b)", (uint64_t{a} * b >> 32) + uint64_t{a} * b);
  BITS("(imulExtended(i, j, k, l), k + l)", (i * j >> 32) + i * j);
}

TEST(BuiltIns, Packing) {
  BITS("packUnorm4x8(unpackUnorm4x8(a))", a);
  BITS("packUnorm2x16(unpackUnorm2x16(a).yx)", std::rotl(a, 16));
  BITS("packSnorm2x16(unpackSnorm2x16(a))", a == 0x80000000 ? 0x80010000 : a);
  BITS("packSnorm4x8(vec4(-2, -0.25, 0.5, float(a)))", a == 0 ? 0x0040e081 : 0x7f40e081);
  COMPONENTWISE("unpackSnorm4x8(packSnorm4x8(a / 4))", std::round(a / 4 * 127) / 127);
  COMPONENTWISE("unpackHalf2x16(packHalf2x16(a.xy)), unpackHalf2x16(packHalf2x16(a.zw))",
                half_to_float(float_to_half(static_cast<float>(a))));
}

}  // namespace
}  // namespace gaso::test
