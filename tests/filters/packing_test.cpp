#include <cmath>
#include <cstring>

#include "gaso/filters.hpp"
#include "gaso/io.hpp"
#include "support/devices.hpp"
#include "support/files.hpp"
#include "support/images.hpp"

namespace gaso::test {
namespace {

using testing::ElementsAre;

constexpr int last_code = (1 << 24) - 1;

Image every_code() {
  Image image(layout_of(4096, 4096, "rgba8"));
  auto* pixels = reinterpret_cast<std::uint32_t*>(image.view().planes[0].data);
  for (std::uint32_t code = 0; code <= last_code; ++code) {
    pixels[code] = __builtin_bswap32(code << 8 | 255);
  }
  return image;
}

bool same_bytes(const Image& a, const Image& b) {
  return same_shape(a.layout(), b.layout()) &&
         std::memcmp(a.view().planes[0].data, b.view().planes[0].data, packed_size(a.layout())) ==
             0;
}

using Packed = OnEveryDevice;
GASO_ON_DEVICES(Packed, "interpreter", "cpu", "cuda", "gl");

TEST_P(Packed, RedIsTheHighByteAndTheEndsSaturate) {
  const Image numbers =
      image_of(layout_of(6, 1, "gray32f"), {0x123456, 2.5, -7, 1e9, INFINITY, NAN});
  EXPECT_THAT(samples_of(run(pack24(0, last_code), numbers)),
              ElementsAre(0x12, 0x34, 0x56, 255, 0, 0, 3, 255, 0, 0, 0, 255, 255, 255, 255, 255,
                          255, 255, 255, 255, 0, 0, 0, 255));
  const Image codes = image_of(layout_of(2, 1, "bgr8"), {0x56, 0x34, 0x12, 255, 255, 255});
  EXPECT_THAT(samples_of(run(unpack24(0, last_code), codes)), ElementsAre(0x123456, last_code));
}

TEST_P(Packed, GivesTheNearestCodeAndTheNearestFloat) {
  constexpr double low = 0.1, high = 0.93, step = (high - low) / last_code;
  const Image numbers = noise_image(layout_of(64, 64, "gray32f"));
  const Image packed = run(pack24(low, high), numbers);
  const std::vector<double> given = samples_of(numbers), bytes = samples_of(packed);
  const std::vector<double> back = samples_of(run(unpack24(low, high), packed));
  for (std::size_t i = 0; i < given.size(); ++i) {
    const double code = bytes[4 * i] * 65536 + bytes[4 * i + 1] * 256 + bytes[4 * i + 2];
    ASSERT_NEAR(code, (std::clamp(given[i], low, high) - low) / step, 0.50001);
    ASSERT_EQ(back[i], static_cast<float>(low + code * step));
  }
}

using AllCodes = OnEveryDevice;
GASO_ON_DEVICES(AllCodes, "cpu", "cuda", "gl");

// Unfused, so that on gl the codes are drawn into an RGBA8 texture and the next pass reads them.
TEST_P(AllCodes, SurviveAnEightBitTarget) {
  const Image codes = every_code();
  const Pipeline twice = unpack24(0, 1) | pack24(0, 1) | unpack24(-4, 4) | pack24(-4, 4);
  const Program program = twice.compile(codes.layout(), device(), {.fuse = false});
  EXPECT_EQ(program.launches(), 4);
  EXPECT_TRUE(same_bytes(program(codes), codes));
}

TEST(PackedFiles, AllCodesSurviveAPng) {
  const TemporaryFolder folder;
  const Image codes = every_code();
  save(codes, folder / "codes.png");
  EXPECT_TRUE(same_bytes(load(folder / "codes.png"), codes));
}

TEST(PackedFiles, WhatWouldLoseNumbersIsRefused) {
  const auto on = [](const Pipeline& pipeline, const char* format) {
    return [=] { interpret(pipeline, noise_image(layout_of(2, 2, format))); };
  };
  EXPECT_THAT(on(pack24(0, 1), "rgb32f"), fails_with<UsageError>("convert(gray32f)"));
  for (const char* format : {"gray8", "rgba16", "nv12"}) {
    EXPECT_THAT(on(unpack24(0, 1), format), fails_with<UsageError>("8-bit red, green and blue"));
  }
  EXPECT_THAT([] { pack24(1, 1); }, fails_with<UsageError>("max must be above min"));
}

}  // namespace
}  // namespace gaso::test
