// Each program is both GLSL and C++, so the C++ compiler says what it should give.
#include <algorithm>

#include "base/error.hpp"
#include "harness.hpp"

namespace gaso::test {
namespace {

// The body of `int f(int a, int b)`, where `a` and `b` are the pixel's column and row.
struct FlowCase {
  const char* text;
  int (*function)(int a, int b);
};

#define BOTH(...)                                                                           \
  FlowCase {                                                                                \
    #__VA_ARGS__, []([[maybe_unused]] int a, [[maybe_unused]] int b) -> int { __VA_ARGS__ } \
  }

testing::AssertionResult gives(const std::string& declarations,
                               const std::function<int(int, int)>& expected) {
  const ShaderFile file(shader_with("color = vec4(f(at.x, at.y));", declarations));
  return matches(file.interpret(noise_image(layout_of(13, 9, "gray32f"))),
                 [&](int x, int y, int) { return expected(x, y); });
}

void check(std::initializer_list<FlowCase> programs) {
  for (const auto& [text, function] : programs) {
    EXPECT_TRUE(gives(fmt::format("int f(int a, int b) {{ {} }}", text), function)) << text;
  }
}

// clang-format off
// NOLINTBEGIN(bugprone-*, readability-*, modernize-*)

TEST(ControlFlow, Branches) {
  check({
      BOTH(if (a < b) a = 7; else if (a == b) b = 1; else { a += b; } return a * 20 + b;),
      BOTH(if (a > 3) { if (b > 4) return 1; a = 0; } if (b == 2) return a; return a + b + 100;),
      BOTH(int n = 0; if (a > 2 && ++n > 0 && (b > 3 || (n += 10) > 50)) n += 100; return n;),
      BOTH(int n = a > b ? a++ : b--; return n * 400 + a * 20 + b;),
  });
}

TEST(ControlFlow, Switches) {
  check({
      BOTH(int n = 0; switch (a) { case 1: n = 5; break; case 2: case 3: return b; } return n;),
      BOTH(int n = 0;
           for (int i = 0; i < b; i++) {
             switch ((a + i) % 4) { case 0: continue; case 1: n += 3; break; default: n *= 2; }
             n++;
           }
           return n;),
  });
  EXPECT_TRUE(gives("int f(int a, int b) { int n = 0; switch (a - 2) { case -1: n += 1; "
                    "default: n += 2; case 4: n += 4; if (b > 3) break; case 5: n += 8; } return n; }",
                    [](int a, int b) {
                      if (a == 7) return 8;
                      return (a == 1 ? 7 : a == 6 ? 4 : 6) + (b > 3 ? 0 : 8);
                    }));
}

TEST(ControlFlow, UnrolledLoops) {
  check({
      BOTH(int n = 0; for (int i = 0; i < 0; i++) n++; return n;),
      BOTH(int n = 0; do { n += a; } while (false); return n;),
      BOTH(int i; for (i = 0; i < 10; i++) { if (i == a) break; } return i;),
      BOTH(int n = 0; for (int i = 1; i < 100; i *= 2) { if (i < a) continue; n += i; } return n;),
      BOTH(for (int i = 0; i < 5; i++) for (int j = 0; j <= i; j++) if (i * j == a) return i + j;
           return -1;),
      BOTH(int i = 0; while (true) { if (++i >= 6 || i > b) break; a += i; } return a;),
  });
}

TEST(ControlFlow, CountedLoops) {
  check({
      BOTH(int n = a; for (int i = 0; i < 1000; i++) n = (n * 3 + i + b) % 1009; return n;),
      BOTH(int i = 900; do { a += i % 3; i -= 2; } while (i > 0); return a + i;),
      BOTH(int i = 0; for (;;) { a += 2; if (++i == 500) break; b += a % 3; } return a + b + i;),
      BOTH(int i; for (i = 0; i < 600 && i * i < a * b * 4000; i++) {} return i;),
      BOTH(if (a > 4) { for (int i = 0; i < 700; i++) { if (i == a * b * 9) return i; } } return -1;),
      BOTH(for (int i = 0; ; i++) { a += b; if (i == 400) return a; }),
  });
}

TEST(ControlFlow, LoopsThatDifferByPixel) {
  check({
      BOTH(int n = 0; for (int i = 0; i < a; i++) for (int j = i; j < b; j++) n += j; return n;),
      BOTH(int n = 0; a++; while (a != 1) { a = a % 2 == 0 ? a / 2 : 3 * a + 1; n++; } return n;),
      BOTH(int n = 0; for (int i = a - 2; i < a + 900; i++) n = (n + i * b) % 1009; return n;),
      BOTH(int n = 0; for (int i = a; i <= a + 3; i++) { n += i; if (i == a + 2 && b > 4) break; }
           return n;),
      BOTH(while (b != 0) { int t = a % b; a = b; b = t; } return a;),
      BOTH(for (int i = 0; i < a; i++) { for (int j = 0; j < b; j++) { if (i * j == 12) return j; }
                                          if (i == 7) break; }
           return 99;),
      // For the pixels that skip it, this loop would take 2^32 rounds.
      BOTH(int n = 0; if (a > 5) { while (a != 5) { a--; n += b; } } return n;),
      BOTH(int n = 0;
           for (int i = 0; i < 3; i++) { if (a <= i) return n; for (int j = a; j != i; j--) n++; }
           return n;),
  });
}

TEST(ControlFlow, Arrays) {
  check({
      BOTH(int v[6]; for (int i = 0; i < 6; i++) v[i] = (a * i + b) % 7;
           for (int i = 1; i < 6; i++) {
             int j = i; int t = v[i];
             while (j > 0 && v[j - 1] > t) { v[j] = v[j - 1]; j--; }
             v[j] = t;
           }
           return v[1] * 100 + v[3] * 10 + v[5];),
      BOTH(int m[3][4]; for (int i = 0; i < 12; i++) m[i / 4][i % 4] = i * i;
           m[a % 3][b % 4] = -1; return m[b % 3][a % 4];),
  });
}

// NOLINTEND(bugprone-*, readability-*, modernize-*)
// clang-format on

TEST(ControlFlow, AnIndexOutOfRangeIsClamped) {
  constexpr std::array primes{2, 3, 5, 7, 11, 13};
  const std::string table =
      "const int primes[] = int[](2, 3, 5, 7, 11, 13); int f(int a, int b) { return primes[a - b]; "
      "}";
  EXPECT_TRUE(gives(table, [&](int a, int b) { return primes.at(std::clamp(a - b, 0, 5)); }));
  EXPECT_EQ(ShaderFile(shader_with("color = vec4(f(at.x, at.y));", table))
                .stage(layout_of(4, 4, "gray8"))
                .tables.size(),
            1U);
  EXPECT_TRUE(
      gives("int f(int a, int b) { ivec3 v = ivec3(1, 2, 3); v[a - 1] = 9; "
            "return (v * 2)[b - 1]; }",
            [](int a, int b) {
              const int read = std::clamp(b - 1, 0, 2);
              return read == std::clamp(a - 1, 0, 2) ? 18 : 2 * read + 2;
            }));
}

TEST(ControlFlow, ParametersGlobalsAndStructs) {
  EXPECT_TRUE(gives(
      R"(
    struct Pair { int low; ivec2 high[2]; };
    int calls = 3;
    void order(inout int a, inout int b, out bool swapped) {
      calls++;
      swapped = a > b;
      if (!swapped) return;
      int t = a; a = b; b = t;
    }
    Pair make(int a, int b) { a *= 2; return Pair(a, ivec2[](ivec2(b), ivec2(0, calls))); }
    int f(int a, int b) {
      bool swapped;
      for (int i = a; i >= 0; i--) order(a, b, swapped);
      Pair pairs[2] = Pair[](make(a, b), make(b, a));
      return pairs[int(swapped)].low + 100 * pairs[1].high[1].y + 10000 * int(pairs[0] == pairs[1]);
    })",
      [](int a, int b) { return 2 * std::min(a, b) + 100 * (4 + a) + (a == b ? 10000 : 0); }));
}

TEST(ControlFlow, DiscardLeavesTransparentBlack) {
  const ShaderFile file(
      shader_with("color = vec4(1); for (int i = 0; ; i++) if (check(i, at)) break;",
                  "bool check(int i, ivec2 at) { if (i == at.x) discard; "
                  "return at.y > 0 && i == at.y; }"));
  EXPECT_TRUE(matches(file.interpret(noise_image(layout_of(7, 7, "rgba8"))),
                      [](int x, int y, int) { return y > 0 && y < x ? 255 : 0; }));
}

TEST(ControlFlow, ALoopThatNeverEndsIsAnError) {
  for (const char* loop :
       {"while (true) color += p;", "while (p.r > 0.5) color += p;",
        "for (int i = 0; i < 4; ) color += p;", "for (uint i = 9u; i >= 0u; i--) {}",
        "for (float f = 0.0; f != 1.0; f += 0.3) color += p;"}) {
    const ShaderFile file(shader_with(fmt::format("color = p;\n{}", loop)));
    EXPECT_THAT([&] { file.stage(layout_of(4, 4, "rgb8")); },
                fails_with<UsageError>("test.glsl:7: this loop never ends"))
        << loop;
  }
}

TEST(ControlFlow, TranslationAlwaysEnds) {
  const auto calls = [](int depth, std::string_view body) {
    std::string text = "float f0(float x) { return x * x; } ";
    for (int i = 1; i <= depth; ++i) {
      text += fmt::format("float f{}(float x) {{ return {}; }} ", i,
                          fmt::format(fmt::runtime(body), i - 1));
    }
    ShaderFile(shader_with(fmt::format("color.r = f{}(p.r);", depth), text))
        .stage(layout_of(4, 4, "gray8"));
  };
  EXPECT_THAT([&] { calls(60, "f{0}(f{0}(x))"); }, fails_with<UsageError>("too large"));
  EXPECT_THAT([&] { calls(17, "f{0}(f{0}(x))"); }, fails_with<UsageError>("the limit is"));
  EXPECT_THAT([&] { calls(300, "f{0}(x)"); }, fails_with<UsageError>("nested over 100 deep"));
}

}  // namespace
}  // namespace gaso::test
