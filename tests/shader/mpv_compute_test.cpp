// Compute passes whose threads share memory.
#include "engine/build_graph.hpp"
#include "mpv_harness.hpp"

namespace gaso::test {
namespace {

// Each group copies its tile and a rim into shared memory, and each thread then writes two pixels.
constexpr std::string_view tiled_pass = R"(//!HOOK MAIN
//!BIND HOOKED
//!WIDTH HOOKED.w 2 *
//!COMPUTE 8 3 4 3
shared vec2 tile[5][6];
void hook() {
  ivec2 corner = ivec2(gl_WorkGroupID * gl_WorkGroupSize) - 1, at = ivec2(gl_LocalInvocationID);
  for (uint i = gl_LocalInvocationIndex; i < 30; i += 12)
    tile[i / 6][i % 6] = HOOKED_tex(HOOKED_pt * (corner + vec2(i % 6, i / 6) + 0.5)).rg;
  barrier();
  for (int side = 0; side < 2; side++)
    imageStore(out_image, ivec2(gl_GlobalInvocationID) * ivec2(2, 1) + ivec2(side, 0),
               vec4(tile[at.y + 2 * side][at.x + 2 * side], tile[at.y + 1][at.x + 1][side], 1));
})";

TEST_P(Mpv, ThreadsShareMemory) {
  const Image in = noise("rgb16f", 11, 7);
  EXPECT_TRUE(matches(filtered(std::string(tiled_pass), in, "width=22"), [&](int x, int y, int c) {
    const int step = x % 2 * 2 - 1;
    return c == 2 ? clamped(in, x / 2, y, x % 2) : clamped(in, x / 2 + step, y + step, c);
  }));
}

TEST(MpvTiles, AreReadFromTheirTexture) {
  const graph::Graph graph = engine::build_graph(ShaderFile(tiled_pass).pipeline("width=22"),
                                                 layout_of(11, 7, "rgb16f"), DiskCache());
  for (graph::StageId id = 0; id < graph.size(); ++id) EXPECT_NE(graph[id].name, "shared");
}

TEST_P(Mpv, ATileMayBeMadeFromAnotherAndReadInAnyOrder) {
  const Image in = noise("gray16f", 16, 3);
  const Image out = filtered(R"(//!HOOK LUMA
//!BIND HOOKED
//!COMPUTE 8 1
shared float first[10], second[10];
void hook() {
  uint own = gl_LocalInvocationIndex;
  for (uint i = own; i < 10; i += 8) {
    first[i] = texelFetch(HOOKED_raw, ivec2(gl_WorkGroupID * uvec3(8, 1, 1)) + ivec2(i, 0), 0).x;
    second[i] = first[i] * 2.0;
  }
  barrier();
  imageStore(out_image, ivec2(gl_GlobalInvocationID), vec4(max(second[9 - own], first[own * own % 10])));
})",
                             in);
  EXPECT_TRUE(matches(out, [&](int x, int y, int) {
    const auto tile = [&](int i) {
      return x / 8 * 8 + i < 16 ? clamped(in, x / 8 * 8 + i, y, 0) : 0;
    };
    return std::max(2 * tile(9 - x % 8), tile(x % 8 * (x % 8) % 10));
  }));
}

TEST_P(Mpv, BarriersSeparateTheStepsOfAReduction) {
  const Image in = noise("gray16f", 16, 3);
  const Image out = filtered(R"(//!HOOK LUMA
//!BIND HOOKED
//!COMPUTE 8 1
shared float top[8];
void hook() {
  uint i = gl_LocalInvocationIndex;
  top[i] = HOOKED_texOff(0).x;
  for (uint reach = 4; reach > 0; reach /= 2) {
    barrier();
    if (i < reach && top[i + reach] > top[i]) top[i] = top[i + reach];
  }
  barrier();
  // Groups differ in which of their threads writes where.
  int x = int(gl_WorkGroupID.x * 8 + (i + gl_WorkGroupID.y) % 8);
  if (i != 0) imageStore(out_image, ivec2(x, gl_WorkGroupID.y), vec4(top[0]));
})",
                             in);
  EXPECT_TRUE(matches(out, [&](int x, int y, int) {
    double top = 0;
    for (int i = 0; i < 8; ++i) top = std::max(top, clamped(in, x / 8 * 8 + i, y, 0));
    return x % 8 == y ? 0 : top;
  }));
}

}  // namespace
}  // namespace gaso::test
