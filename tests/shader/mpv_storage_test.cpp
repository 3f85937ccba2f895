// What passes write to places of their own choice: buffers, images and shared memory.
#include <fmt/format.h>

#include "harness.hpp"
#include "support/clips.hpp"

namespace gaso::test {
namespace {

class MpvStorage : public OnEveryDevice {
 protected:
  static Image filtered(const std::string& text, const ConstView& input) {
    const ShaderFile file(text);
    Image result = run(file.pipeline("format=rgb32f"), input);
    if (GetParam() != "interpreter") {
      EXPECT_TRUE(identical(result, file.interpret(input, "format=rgb32f")));
    }
    return result;
  }

  // The input's green, as a whole number below 8.
  int bin(int x, int y, int frame = 0) const {
    return static_cast<int>(read_sample(in, x, y, 1, frame)) / 32;
  }

  static constexpr int width = 12, height = 6;
  Image in = noise_image(layout_of(width, height, "rgb8", 3));
};
GASO_ON_EVERY_DEVICE(MpvStorage);

std::string storing_pass(std::string_view directives, std::string_view code) {
  return fmt::format(R"(//!HOOK MAIN
//!BIND HOOKED
{}
#define BIN int(HOOKED_texOff(0).g * 255.0 / 32.0 + 0.015)
#define AT ivec2(gl_FragCoord.xy)
{}
)",
                     directives, code);
}

TEST_P(MpvStorage, AHistogramGrowsFromFrameToFrame) {
  const std::string text = "//!BUFFER SEEN\n//!VAR uint counts[8]\n//!STORAGE\n\n" +
                           storing_pass("//!BIND SEEN\n//!SAVE NOTHING\n//!COMPUTE 4 3", R"(
shared uint local[8];
void hook() {
  uint i = gl_LocalInvocationIndex;
  if (i < 8) local[i] = 0;
  barrier();
  atomicAdd(local[BIN], 1);
  barrier();
  if (i < 8 && local[i] > 0) atomicAdd(counts[i], local[i]);
})") + storing_pass("//!BIND SEEN", "vec4 hook() { return vec4(counts[AT.x]); }");
  const Image out = filtered(text, in);
  std::array<int, 8> counts{};
  for (int frame = 0; frame < 3; ++frame) {
    for (int i = 0; i < width * height; ++i) ++counts.at(bin(i % width, i / width, frame));
    EXPECT_TRUE(matches(frames_of(out.view(), frame, 1),
                        [&](int x, int, int) { return counts.at(std::min(x, 7)); }));
  }
}

TEST_P(MpvStorage, EachAtomicOperationHasItsRule) {
  const std::string text = "//!BUFFER B\n//!VAR ivec2 ends\n//!VAR uint words[5]\n//!STORAGE\n\n" +
                           storing_pass("//!BIND B", R"(
vec4 hook() {
  ends = ivec2(100, -100);
  words = uint[](1000u, 5u, 0xFFu, 0x100u, 1u);
  memoryBarrierBuffer();
  int n = AT.y * 12 + AT.x;
  atomicMin(ends.x, n - 30);
  atomicMax(ends.y, -n - 3);
  atomicMin(words[0], uint(n - 30) * 2u + 7u * uint(n >= 30));
  atomicMax(words[1], uint(n - 30));
  atomicAnd(words[2], ~(1u << n % 3));
  atomicOr(words[3], 1u << n % 3);
  if (n < 3) atomicXor(words[4], 3u << n);
  return vec4(AT.x < 2 ? ends[AT.x] : int(words[AT.x - 2]));
})");
  constexpr std::array expected{-30, -3, 7, -1, 0xF8, 0x107, 1 ^ 3 ^ 6 ^ 12};
  const Image out = filtered(text, in);
  EXPECT_TRUE(matches(frames_of(out.view(), 2, 1),
                      [&](int x, int, int) { return expected.at(std::min(x, 6)); }));
}

TEST_P(MpvStorage, ABufferStartsAsItsDataInStd430) {
  const std::string text =
      "//!BUFFER B\n//!VAR float a[2]\n//!VAR vec2 b\n//!STORAGE\n"
      "0000803f000000400000404000008040\n\n" +
      storing_pass("//!BIND B",
                   "vec4 hook() { vec4 c = vec4(a[1], b, 1); a[1] += a[0]; return c; }");
  const Image out = filtered(text, in);
  for (int frame = 0; frame < 3; ++frame) {
    EXPECT_TRUE(matches(frames_of(out.view(), frame, 1),
                        [&](int, int, int c) { return c == 0 ? 2 + frame : 2 + c; }));
  }
}

TEST_P(MpvStorage, TheLastThreadThatStoresToATexelWins) {
  const std::string text =
      "//!TEXTURE T\n//!SIZE 7 2 2\n//!FORMAT rg16f\n//!STORAGE\n\n" + storing_pass("//!BIND T", R"(
void note(int slice) { imageStore(T, ivec3(BIN, AT.y % 3, slice), vec4(AT + slice, 0, 0)); }
vec4 hook() {
  for (int slice = 0; slice < imageSize(T).z; ++slice) note(slice);
  return imageLoad(T, ivec3(AT, 1));
})");
  const Image out = filtered(text, in);
  EXPECT_TRUE(matches(frames_of(out.view(), 0, 1), [&](int x, int y, int c) {
    for (int i = width * height - 1; i >= 0 && x < 7 && y < 2 && c < 2; --i) {
      const std::array at{i % width, i / width};
      if (bin(at[0], at[1]) == x && at[1] % 3 == y) return at.at(c) + 1;
    }
    return 0;
  }));
}

TEST_P(MpvStorage, TexturesMayHoldIntegers) {
  const std::string text =
      "//!TEXTURE STEPS\n//!SIZE 2\n//!FORMAT rg8i\nfe7f0380\n\n"
      "//!TEXTURE SUMS\n//!SIZE 2 1\n//!FORMAT r32i\n//!STORAGE\n00000040ffffffff\n\n" +
      storing_pass("//!BIND STEPS\n//!BIND SUMS", R"(
vec4 hook() {
  ivec4 step = texelFetch(STEPS, AT.x % 2, 0);
  if (AT.y == 0) imageAtomicAdd(SUMS, ivec2(AT.x % 2, 0), step.x);
  return vec4(imageLoad(SUMS, ivec2(AT.x % 2, 0)).x - (AT.x % 2 == 0 ? 1 << 30 : 0), step.yw, 1);
})");
  const Image out = filtered(text, in);
  EXPECT_TRUE(matches(frames_of(out.view(), 2, 1), [&](int x, int, int c) {
    return (x % 2 == 0 ? std::array{-2 * 18, 127, 1} : std::array{3 * 18 - 1, -128, 1}).at(c);
  }));
}

TEST_P(MpvStorage, AThreadSeesAnothersStoreInPlaceOfItsOwn) {
  const std::string text = storing_pass("//!COMPUTE 4 3", R"(
shared float one;
void hook() {
  one = gl_LocalInvocationIndex;
  barrier();
  imageStore(out_image, AT, vec4(one));
})");
  EXPECT_TRUE(matches(filtered(text, in), [](int, int, int) { return 11; }));
}

TEST_P(MpvStorage, PixelsMayDecideWhoWritesToSharedMemory) {
  const std::string text = storing_pass("//!COMPUTE 4 3", R"(
shared vec2 last[8];
shared bool any_bright;
void hook() {
  if (gl_LocalInvocationIndex < 8) last[gl_LocalInvocationIndex] = vec2(-1);
  any_bright = false;
  barrier();
  last[BIN].y = gl_LocalInvocationIndex;
  if (BIN == 7) any_bright = true;
  barrier();
  imageStore(out_image, AT, vec4(last[AT.x % 4], any_bright, 1));
})");
  const Image out = filtered(text, in);
  EXPECT_TRUE(matches(frames_of(out.view(), 1, 1), [&](int x, int y, int c) {
    std::array expected{-1, -1, 0};
    for (int i = 0; i < 12; ++i) {
      const int seen = bin(x / 4 * 4 + i % 4, y / 3 * 3 + i / 4, 1);
      if (seen == x % 4) expected[1] = i;
      if (seen == 7) expected[2] = 1;
    }
    return expected.at(c);
  }));
}

}  // namespace
}  // namespace gaso::test
