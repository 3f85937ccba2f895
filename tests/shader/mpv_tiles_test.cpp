// Shared memory that only holds copies of texels is never made: its readers read the texture. A
// tile of costly values is a stage of its own.
#include <algorithm>
#include <cmath>

#include "engine/build_graph.hpp"
#include "harness.hpp"

namespace gaso::test {
namespace {

// Each group of 4×3 threads copies `texel`, an expression in `p`, into a tile with a halo of 1.
// `color` may call `near(dx, dy)`.
std::string pass_with_tile(std::string_view type, std::string_view texel, std::string_view color) {
  return fmt::format(R"(//!HOOK MAIN
//!BIND HOOKED
//!COMPUTE 4 3
#extension GL_EXT_spirv_intrinsics : require
spirv_instruction (extensions = ["SPV_KHR_integer_dot_product"], capabilities = [6019, 6018], id = 4450)
int dot4(int a, int b, spirv_literal int format);
#define near(dx, dy) tile[own.y + 1 + dy][own.x + 1 + dx]
shared {} tile[5][6];
void hook() {{
  ivec2 own = ivec2(gl_LocalInvocationID), at = ivec2(gl_WorkGroupID) * ivec2(4, 3) + own;
  ivec2 last = ivec2(HOOKED_size) / ivec2(2, 1) - 1;
  for (int y = 0; y < 5; y += 3) {{
    if (own.y + y >= 5) break;
    for (int x = 0; x < 6; x += 4) {{
      if (own.x + x >= 6) break;
      ivec2 p = at + ivec2(x, y) - 1;
      tile[own.y + y][own.x + x] = {};
    }}
  }}
  barrier();
  imageStore(out_image, at, vec4({}));
}})",
                     type, texel, color);
}

class Tiles : public OnEveryDevice {
 protected:
  using Expected = std::function<double(const Image& in, int x, int y, int channel)>;

  // On one group and on several. Returns the stage that computes the threads.
  static ir::Function check(const std::string& text, const Expected& expected) {
    const ShaderFile file(text);
    ir::Function threads;
    for (const Size size : {Size{4, 2}, Size{22, 7}}) {
      const Layout layout = layout_of(size.width, size.height, "rgb16f");
      const Image in = noise_image(layout);
      EXPECT_TRUE(matches(run(file.pipeline(), in),
                          [&](int x, int y, int c) { return expected(in, x, y, c); }));
      const graph::Graph graph = engine::build_graph(file.pipeline(), layout, DiskCache());
      for (graph::StageId id = 0; id < graph.size(); ++id) {
        EXPECT_NE(graph[id].name, "shared");
        if (graph[id].name == "threads") threads = graph[id].body;
      }
    }
    return threads;
  }

  static double odd_texel(const Image& in, int x, int y, int channel) {
    return clamped(in, std::clamp(x, 0, in.layout().width / 2 - 1) * 2 + 1, y, channel);
  }
};
GASO_ON_EVERY_DEVICE(Tiles);

TEST_P(Tiles, MayBeFetchedAtClampedPlaces) {
  check(
      pass_with_tile("vec4",
                     "texelFetch(HOOKED_raw, clamp(p, ivec2(0), last) * ivec2(2, 1) + "
                     "ivec2(1, 0), 0)",
                     "near(-1, -1).r, near(0, 0).g, near(1, 1).b, 1"),
      [](const Image& in, int x, int y, int c) { return odd_texel(in, x + c - 1, y + c - 1, c); });
}

TEST_P(Tiles, MayBeFetchedBeyondTheEdge) {
  check(pass_with_tile("vec4", "texelFetch(HOOKED_raw, p * ivec2(2, 1), 0)",
                       "near(-1, 0).r, near(0, 0).g, near(1, 0).b, 1"),
        [](const Image& in, int x, int y, int c) {
          const int column = 2 * (x + c - 1);
          return column < 0 || column >= in.layout().width ? 0 : clamped(in, column, y, c);
        });
}

TEST_P(Tiles, MayBeReadInLoops) {
  std::string text = pass_with_tile("float", "HOOKED_tex((p + 0.5) * HOOKED_pt).r", "top");
  text.insert(text.find("  imageStore"), R"(float top = 0.0;
    for (int j = -1; j <= 1; j++)
      for (int i = -1; i <= j; i++) top = max(top, near(i, j));)");
  check(text, [](const Image& in, int x, int y, int) {
    double top = 0;
    for (int j = -1; j <= 1; ++j) {
      for (int i = -1; i <= j; ++i) top = std::max(top, clamped(in, x + i, y + j, 0));
    }
    return top;
  });
}

TEST_P(Tiles, MayHoldGatheredTexelsAsBytes) {
  const auto byte = [](std::string_view channel) {
    return fmt::format(
        "HOOKED_gather(vec2(clamp(p, ivec2(0), last) * ivec2(2, 1) + 1) * HOOKED_pt, {}).z",
        channel);
  };
  const ir::Function threads = check(
      pass_with_tile(
          "int",
          fmt::format("int(packSnorm4x8(vec4({}, -{}, {}, 0.5)))", byte("0"), byte("1"), byte("2")),
          "dot4(near(-1, 1), 0x01FD0203, 0) + dot4(near(1, 0), 0x000000FB, 0)"),
      [](const Image& in, int x, int y, int) {
        const auto byte_at = [&](int dx, int dy, int c) {
          return std::nearbyint(std::clamp(odd_texel(in, x + dx, y + dy, c), -1.0, 1.0) * 127);
        };
        return 3 * byte_at(-1, 1, 0) - 2 * byte_at(-1, 1, 1) - 3 * byte_at(-1, 1, 2) + 64 -
               5 * byte_at(1, 0, 0);
      });
  EXPECT_EQ(count_of(threads, ir::Op::bit_or), 0);
  EXPECT_EQ(count_of(threads, ir::Op::load), 4);
}

// One row of 8 threads fills a block of 4×6 pixels, two rows at a time.
TEST_P(Tiles, MayBelongToOneLongRowOfThreads) {
  const ir::Function threads =
      check(R"(//!HOOK MAIN
//!BIND HOOKED
//!COMPUTE 4 6 8 1
shared float tile[8][6];
void hook() {
  ivec2 corner = ivec2(gl_WorkGroupID) * ivec2(4, 6);
  for (uint i = gl_LocalInvocationID.x; i < 48; i += 8)
    tile[i / 6][i % 6] = HOOKED_tex((corner + vec2(i % 6, i / 6) - 0.5) * HOOKED_pt).r;
  barrier();
  for (uint i = gl_LocalInvocationIndex; i < 24; i += 8) {
    ivec2 at = ivec2(i % 4, i / 4);
    uvec3 ids = gl_GlobalInvocationID;
    imageStore(out_image, corner + at, vec4(tile[at.y + 2][at.x], ids.x, ids.y, 1));
  }
})",
            [](const Image& in, int x, int y, int c) -> double {
              const int thread = x / 4 * 8 + y % 2 * 4 + x % 4;
              const int group = y / 6;
              return c == 0 ? clamped(in, x - 1, y + 1, 0) : c == 1 ? thread : group;
            });
  EXPECT_EQ(count_of(threads, ir::Op::load), 3);
}

// At this width, rounding can make a fetch miss its texel's centre, and blend it with the next.
TEST(TilesOfAWideImage, NeedOneLoadForEachTexel) {
  const ShaderFile file(R"(//!HOOK MAIN
//!BIND HOOKED
//!WIDTH HOOKED.w 2 /
//!COMPUTE 12 1
shared float tile[14];
void hook() {
  ivec2 base = ivec2(gl_WorkGroupID) * ivec2(12, 1);
  for (uint x = gl_LocalInvocationID.x; x < 14; x += 12)
    tile[x] = texelFetch(HOOKED_raw, (base + ivec2(x, 0) - ivec2(1, 0)) * ivec2(2, 1), 0).r;
  barrier();
  imageStore(out_image, ivec2(gl_GlobalInvocationID), vec4(tile[gl_LocalInvocationID.x]));
})");
  const graph::Graph graph =
      engine::build_graph(file.pipeline("width=1920"), layout_of(3840, 2, "rgb16f"), DiskCache());
  int loads = 0;
  for (graph::StageId id = 0; id < graph.size(); ++id)
    loads += graph[id].name == "threads" ? count_of(graph[id].body, ir::Op::load) : 0;
  EXPECT_EQ(loads, 1);
}

// Only the halo's stores have the limit, and it would act on the others.
TEST_P(Tiles, KeepALimitThatOnlySomeStoresHave) {
  const Image in = noise_image(layout_of(22, 7, "rgb16f"));
  const ShaderFile file(pass_with_tile(
      "vec4", "HOOKED_tex((vec2(x > 0 ? min(p.x, last.x) : p.x, p.y) + 0.5) * HOOKED_pt)",
      "near(1, 0)"));
  EXPECT_TRUE(matches(run(file.pipeline(), in), [&](int x, int y, int c) {
    return clamped(in, x % 4 >= 2 ? std::min(x + 1, 10) : x + 1, y, c);
  }));
}

TEST_P(Tiles, MayBeTablesThatPixelsIndex) {
  const ShaderFile file(R"(//!HOOK MAIN
//!BIND HOOKED
//!COMPUTE 4 2
shared float row[8];
void hook() {
  row[gl_LocalInvocationIndex] = texelFetch(HOOKED_raw, ivec2(gl_LocalInvocationIndex, 1), 0).g;
  barrier();
  ivec2 at = ivec2(gl_GlobalInvocationID);
  imageStore(out_image, at, vec4(row[int(texelFetch(HOOKED_raw, at, 0).r * 12.0) - 2]));
})");
  const Image in = noise_image(layout_of(22, 7, "rgb16f"));
  EXPECT_TRUE(matches(run(file.pipeline(), in), [&](int x, int y, int) {
    return clamped(in, std::clamp(static_cast<int>(clamped(in, x, y, 0) * 12) - 2, 0, 7), 1, 1);
  }));
}

// A bilinear scaler whose tile follows its group, and is filled two by two with costly values.
constexpr std::string_view scaler_with_tile = R"(//!HOOK MAIN
//!BIND HOOKED
//!WIDTH OUTPUT.w
//!HEIGHT OUTPUT.h
//!COMPUTE 8 24 8 8
#define SOURCE(at) ((vec2(at) + 0.5) * (HOOKED_size / target_size) - 0.5)
shared float tile[12 * 28];
float costly(ivec2 p) {
  float texel = HOOKED_tex((vec2(p) + 0.5) * HOOKED_pt).r, value = texel;
  for (int i = 0; i < 24; i++) value = (value + texel) * 0.5;
  return value;
}
void hook() {
  ivec2 corner = ivec2(gl_WorkGroupID) * ivec2(8, 24), start = ivec2(floor(SOURCE(corner)));
  ivec2 pairs = (ivec2(ceil(SOURCE(corner + ivec2(8, 24)))) - start) / 2 + 1;
  for (int i = int(gl_LocalInvocationIndex); i < pairs.x * pairs.y; i += 64) {
    ivec2 p = ivec2(i % pairs.x, i / pairs.x) * 2;
    for (int k = 0; k < 4; k++)
      tile[(p.y + k / 2) * 12 + p.x + k % 2] = costly(start + p + ivec2(k % 2, k / 2));
  }
  barrier();
  for (int k = 0; k < 3; k++) {
    ivec2 at = corner + ivec2(gl_LocalInvocationID) + ivec2(0, 8 * k);
    vec2 whole = floor(SOURCE(at)), part = SOURCE(at) - whole;
    int i = (int(whole.y) - start.y) * 12 + int(whole.x) - start.x;
    imageStore(out_image, at, vec4(mix(mix(tile[i], tile[i + 1], part.x),
                                       mix(tile[i + 12], tile[i + 13], part.x), part.y)));
  }
})";

// At 220 rows, the tile of the ninth row of groups starts within a rounding of a whole row.
TEST_P(Tiles, OfCostlyValuesLieWhereTheirReadersExpect) {
  const ShaderFile file(scaler_with_tile);
  const Image in = noise_image(layout_of(15, 36, "rgb16f"));
  for (const Size size : {Size{30, 72}, Size{75, 220}, Size{17, 60}}) {
    for (const bool fast : {false, true}) {
      const std::string arguments =
          fmt::format("width={}, height={}, fast={}", size.width, size.height, fast);
      const auto expected = [&](int x, int y, int) {
        return bilinear(in, (x + 0.5) * 15 / size.width - 0.5, (y + 0.5) * 36 / size.height - 0.5,
                        0);
      };
      EXPECT_TRUE(matches(run(file.pipeline(arguments), in), expected, 1e-3)) << arguments;
    }
  }
}

TEST(TilesOfCostlyValues, TakeOneStageAndTheirReadersAnother) {
  const ShaderFile file(scaler_with_tile);
  const graph::Graph graph = engine::build_graph(file.pipeline("width=16, height=48"),
                                                 layout_of(8, 24, "rgb16f"), DiskCache());
  std::vector<std::string> names;
  for (graph::StageId id = 0; id < graph.size(); ++id) {
    names.push_back(graph[id].name);
    const bool has_each_pixel = graph[id].size == Size{16, 48};
    EXPECT_TRUE(graph[id].name != "threads" || has_each_pixel);
    if (graph[id].name != "shared") continue;
    EXPECT_EQ(graph[id].size.width, 2 * (13 * 12 + 6));
    EXPECT_LT(count_of(graph[id].body, ir::Op::mul), 2 * 24);
  }
  EXPECT_EQ(std::ranges::count(names, "shared"), 1);
  EXPECT_EQ(std::ranges::count(names, "threads"), 1);
}

}  // namespace
}  // namespace gaso::test
