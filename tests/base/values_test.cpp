#include <array>
#include <cmath>

#include "base/arithmetic.hpp"
#include "base/half.hpp"
#include "base/hash.hpp"
#include "base/read_number.hpp"
#include "base/suggest.hpp"
#include "base/text.hpp"
#include "support/images.hpp"

namespace gaso {
namespace {

TEST(Text, SplitKeepsEmptyPartsAndWordsDoNot) {
  EXPECT_EQ(split("a,;b,", ",;"), (std::vector<std::string_view>{"a", "", "b", ""}));
  EXPECT_EQ(split("", ","), std::vector<std::string_view>{""});
  EXPECT_EQ(words_of(" a\t\nbc "), (std::vector<std::string>{"a", "bc"}));
  EXPECT_EQ(trimmed(" \n"), "");
}

TEST(Text, DigitsAreTheWholeTextAndHaveNoSign) {
  EXPECT_EQ(read_digits("012"), 12);
  EXPECT_EQ(read_digits("fF", 16), 255);
  for (const char* text : {"", "-1", "-0", "+1", "1 ", "1.0", "2147483648"}) {
    EXPECT_EQ(read_digits(text), std::nullopt) << text;
  }
}

TEST(Arithmetic, DividesAsRealNumbersDo) {
  for (int divisor = 1; divisor <= 7; ++divisor) {
    for (int value = -20; value <= 20; ++value) {
      const double exact = static_cast<double>(value) / divisor;
      EXPECT_EQ(floor_div(value, divisor), std::floor(exact));
      EXPECT_EQ(ceil_div(value, divisor), std::ceil(exact));
      EXPECT_EQ(floor_mod(value, divisor), value - divisor * std::floor(exact));
      EXPECT_EQ(round_down(value, divisor), divisor * std::floor(exact));
      EXPECT_EQ(round_up(value, divisor), divisor * std::ceil(exact));
    }
  }
}

TEST(Arithmetic, HoldsAtTheEndsOfTheRange) {
  EXPECT_EQ(ceil_div(INT32_MAX, 2), 1 << 30);
  EXPECT_EQ(floor_div(INT32_MIN, 2), -(1 << 30));
  EXPECT_EQ(ceil_div(UINT32_MAX, 2), 1U << 31);
  EXPECT_EQ(checked_multiply(INT64_C(1) << 31, INT64_C(1) << 31), INT64_C(1) << 62);
  EXPECT_THAT([] { checked_multiply(INT64_C(1) << 32, INT64_C(1) << 31); },
              test::fails_with("too large"));
}

TEST(Half, EveryValueIsAsDefinedAndSurvivesATrip) {
  for (int bits = 0; bits < 0x7C00; ++bits) {
    const int exponent = bits >> 10;
    const double value =
        std::ldexp((bits & 1023) + (exponent > 0 ? 1024 : 0), std::max(exponent, 1) - 25);
    ASSERT_EQ(half_to_float(bits), value);
    ASSERT_EQ(float_to_half(value), bits);
    ASSERT_EQ(float_to_half(-value), bits | 0x8000);
  }
}

TEST(Half, RoundsTiesToEvenAndOverflowsToInfinity) {
  EXPECT_EQ(half_to_float(float_to_half(2049)), 2048);
  EXPECT_EQ(half_to_float(float_to_half(2051)), 2052);
  EXPECT_EQ(half_to_float(float_to_half(65519)), 65504);
  EXPECT_EQ(half_to_float(float_to_half(65520)), INFINITY);
  EXPECT_TRUE(std::isnan(half_to_float(float_to_half(NAN))));
}

TEST(Hash, GivesThePublishedValuesOfXxh3) {
  EXPECT_EQ(digest(""), "99aa06d3014798d86001c324468d497f");
  EXPECT_NE(digest(std::string_view("a\0b", 3)), digest(std::string_view("a\0c", 3)));
}

TEST(Suggest, FindsSlipsAndLeavesStrangersAlone) {
  constexpr std::array<std::string_view, 6> names{"box", "crop", "gaussian", "resize", "flip", "x"};
  EXPECT_EQ(closest_name("gausian", names), "gaussian");
  EXPECT_EQ(closest_name("gauss", names), "gaussian");
  EXPECT_EQ(closest_name("gaussian_blur", names), "gaussian");
  EXPECT_EQ(closest_name("RESIZE", names), "resize");
  EXPECT_EQ(closest_name("corp", names), "crop");
  EXPECT_EQ(closest_name("bax", names), "box");
  EXPECT_EQ(closest_name("y", names), std::nullopt);
  EXPECT_EQ(closest_name("", names), std::nullopt);
  EXPECT_EQ(did_you_mean("flop", names), "; did you mean 'flip'?");
  EXPECT_EQ(did_you_mean("threshold", names), "");
}

}  // namespace
}  // namespace gaso
