#include "backend/gl/functions.hpp"

#include <array>
#include <string_view>

namespace gaso::gl {
namespace {

struct GlslFunction {
  std::string_view call;
  std::string_view definition;
};

constexpr std::string_view native_fma = R"(
float multiply_add(float a, float b, float c) {
  precise float sum = fma(a, b, c);
  return sum;
}
)";

constexpr std::string_view loose_fma = R"(
float multiply_add(float a, float b, float c) { return a * b + c; }
)";

constexpr std::string_view emulated_fma = R"(
// This driver's fma() rounds twice, so what the product and the sum lose is added back.
float multiply_add(float a, float b, float c) {
  precise float a1 = uintBitsToFloat(floatBitsToUint(a) & 0xFFFFF000u), a2 = a - a1;
  precise float b1 = uintBitsToFloat(floatBitsToUint(b) & 0xFFFFF000u), b2 = b - b1;
  precise float product = a * b, sum = product + c, part = sum - product;
  precise float lost = (a1 * b1 - product + a1 * b2 + a2 * b1 + a2 * b2) +
                       ((product - (sum - part)) + (c - part));
  precise float corrected = sum + lost;
  return abs(lost) > 0.0 ? corrected : sum;
}
)";

// Each comes before those that it calls.
constexpr std::array<GlslFunction, 11> functions{{
    {"divide(", R"(
// GLSL's quotient may be 2.5 ULP off; one step of Newton's method mends that.
float divide(float a, float b) {
  precise float quotient = a / b, rest = multiply_add(-quotient, b, a);
  precise float step = rest / b, corrected = quotient + step;
  return abs(step) > 0.0 && abs(step) < abs(quotient) ? corrected : quotient;
}
)"},
    {"square_root(", R"(
float square_root(float a) {
  precise float root = sqrt(a), rest = multiply_add(-root, root, a);
  precise float step = rest / (root + root), corrected = root + step;
  return abs(step) > 0.0 && abs(step) < root ? corrected : root;
}
)"},
    {"saturated_int(", R"(
int saturated_int(float a) {
  int whole = a >= 2147483648.0 ? 0x7FFFFFFF : int(max(a, -2147483648.0));
  return (floatBitsToUint(a) & 0x7FFFFFFFu) > 0x7F800000u ? 0 : whole;
}
)"},
    {"floor_div(", R"(
int floor_div(int a, int b) {
  int flip = a >> 31;
  return int(uint(a ^ flip) / uint(b)) ^ flip;
}
)"},
    {"div_signed(", R"(
int div_signed(int a, int b) {
  int size = div_unsigned(a < 0 ? -a : a, b < 0 ? -b : b);
  return (a ^ b) < 0 ? -size : size;
}
)"},
    {"div_unsigned(", R"(
int div_unsigned(int a, int b) {
  int quotient = int(uint(a) / max(uint(b), 1u));
  return b == 0 ? 0 : quotient;
}
)"},
    {"mul_high(", R"(
int mul_high(int a, int b) {
  uint a1 = uint(a) >> 16, a0 = uint(a) & 0xFFFFu, b1 = uint(b) >> 16, b0 = uint(b) & 0xFFFFu;
  uint middle = a1 * b0 + (a0 * b0 >> 16);
  return int(a1 * b1 + (middle >> 16) + (a0 * b1 + (middle & 0xFFFFu) >> 16));
}
)"},
    {"half_to_float(", R"(
// unpackHalf2x16 may flush the smallest halves to zero.
float half_to_float(int bits) {
  uint size = uint(bits) & 0x7FFFu;
  uint small = floatBitsToUint(float(size) * 5.9604644775390625e-8);
  uint large = (size << 13) + (size >= 0x7C00u ? 0x70000000u : 0x38000000u);
  return uintBitsToFloat((size < 0x400u ? small : large) | (uint(bits) & 0x8000u) << 16);
}
)"},
    {"float_to_half(", R"(
// packHalf2x16 may round in any direction.
int float_to_half(float a) {
  uint bits = floatBitsToUint(a), size = bits & 0x7FFFFFFFu;
  uint small = uint(roundEven(uintBitsToFloat(min(size, 0x38800000u)) * 16777216.0));
  uint large = min(size - 0x38000000u + 0xFFFu + (size >> 13 & 1u) >> 13, 0x7C00u);
  uint number = size < 0x38800000u ? small : large;
  return int((size > 0x7F800000u ? 0x7E00u : number) | bits >> 16 & 0x8000u);
}
)"},
    {"in_tiles(", R"(
// A shape is the last row, the width and height of a tile, and the tiles in a row.
ivec3 in_tiles(ivec3 at, ivec4 shape) {
  ivec2 tile = at.xy / shape.yz;
  int rows = shape.x / shape.z + 1;
  return ivec3(at.xy - tile * shape.yz, (at.z * rows + tile.y) * shape.w + tile.x);
}
)"},
    {"loops_finished(", R"(
// llvmpipe leaves every loop early once a shader has made 65535 steps, and so this one too.
bool loops_finished(int steps_left) {
  int ones = 0;
  for (int count = 0; count < two; ++count) ones += ones + 1;
  return steps_left >= 0 && ones == 3;
}
)"},
}};

}  // namespace

std::string functions_for(const std::string& code, const Features& features) {
  std::string text;
  const auto add_if_called = [&](const GlslFunction& function) {
    if (code.find(function.call) != std::string::npos ||
        text.find(function.call) != std::string::npos) {
      text.insert(0, function.definition);
    }
  };
  for (const GlslFunction& function : functions) add_if_called(function);
  add_if_called({"multiply_add(", features.version < 320 ? loose_fma
                                  : features.fuses       ? native_fma
                                                         : emulated_fma});
  return text;
}

}  // namespace gaso::gl
