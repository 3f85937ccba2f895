// Passes that enlarge by any ratio, from a measure of the texels around each pixel.
#include "engine/build_graph.hpp"
#include "mpv_harness.hpp"

namespace gaso::test {
namespace {

constexpr std::string_view scaling =
    "//!HOOK LUMA\n//!BIND HOOKED\n//!WIDTH OUTPUT.w\n//!HEIGHT OUTPUT.h\n";

// It needs `part`, which is the place within the texel, and a macro `AROUND(i, j)`.
constexpr std::string_view measuring = R"(
  float energy = 0.0, slope = 0.0;
  for (int j = -1; j <= 2; j++)
    for (int i = -1; i <= 2; i++) {
      float step = AROUND(i, j) - AROUND(0, 0);
      energy += step * step * float(3 + i);
      slope += abs(step) * float(2 + j) + min(step, 0.25) * step;
    }
  float value = sqrt(energy) * part.x + AROUND(1, 1) * part.y + (slope > 9.0 ? part.x : 0.0);
)";

const std::string fragment = fmt::format(R"({}
#define AROUND(i, j) HOOKED_tex((place - part + vec2(i, j)) * HOOKED_pt).x
vec4 hook() {{
  vec2 place = HOOKED_pos * HOOKED_size, part = fract(place - 0.5);{}
  return vec4(value);
}})",
                                         scaling, measuring);

// The tile's size differs from group to group.
const std::string tiled = fmt::format(R"({}//!COMPUTE 8 4
#define AROUND(i, j) tile[own.x + i + 14 * (own.y + j)]
shared float tile[14 * 10];
void hook() {{
  ivec2 first = ivec2(gl_WorkGroupID * gl_WorkGroupSize);
  ivec2 corner = ivec2(floor(HOOKED_size * HOOKED_map(first) - 0.51)) - 1;
  ivec2 sides = ivec2(floor(HOOKED_size * HOOKED_map(first + ivec2(7, 3)) - 0.49)) + 3 - corner;
  for (int n = int(gl_LocalInvocationIndex); n < sides.x * sides.y; n += 32) {{
    ivec2 at = ivec2(n % sides.x, n / sides.x);
    tile[at.x + 14 * at.y] = HOOKED_tex((vec2(corner + at) + 0.5) * HOOKED_pt).x;
  }}
  barrier();
  vec2 place = HOOKED_size * HOOKED_map(ivec2(gl_GlobalInvocationID)), part = fract(place - 0.5);
  ivec2 own = ivec2(floor(place - part)) - corner;{}
  imageStore(out_image, ivec2(gl_GlobalInvocationID), vec4(value));
}})",
                                      scaling, measuring);

double scaled(const ConstView& in, Size size, int x, int y) {
  const double across = (x + 0.5) * in.layout.width / size.width - 0.5;
  const double down = (y + 0.5) * in.layout.height / size.height - 0.5;
  const auto around = [&](int i, int j) {
    return clamped(in, static_cast<int>(std::floor(across)) + i,
                   static_cast<int>(std::floor(down)) + j, 0);
  };
  double energy = 0;
  double slope = 0;
  for (int j = -1; j <= 2; ++j) {
    for (int i = -1; i <= 2; ++i) {
      const double step = around(i, j) - around(0, 0);
      energy += step * step * (3 + i);
      slope += std::abs(step) * (2 + j) + std::min(step, 0.25) * step;
    }
  }
  const double part = across - std::floor(across);
  return std::sqrt(energy) * part + around(1, 1) * (down - std::floor(down)) +
         (slope > 9 ? part : 0);
}

std::string arguments_for(Size size) {
  return fmt::format("width={}, height={}", size.width, size.height);
}

constexpr std::array<Size, 4> sizes{{{140, 28}, {105, 21}, {280, 14}, {152, 32}}};

TEST_P(Mpv, ScalersGiveTheirDefinitionAtAnyRatio) {
  const Image in = noise("gray16f", 70, 14);
  for (const std::string& text : {fragment, tiled}) {
    for (const Size size : sizes) {
      EXPECT_TRUE(matches(
          filtered(text, in, arguments_for(size)),
          [&](int x, int y, int) { return scaled(in, size, x, y); }, half_step))
          << size.width << text;
    }
  }
}

TEST_P(Mpv, WorkOnOneFixedTexelMayDivideByItsColumn) {
  const Image in = noise("gray16f", 70, 14);
  const std::string text = fmt::format(R"({}vec4 hook() {{
  float value = float(int(texelFetch(HOOKED_raw, ivec2(2), 0).x * 255.0) / 2);
  for (int i = 0; i < 40; i++) value = abs(value * 0.5 - 3.0) + min(value, 1.0);
  return vec4(value + gl_FragCoord.x / 64.0);
}})",
                                       scaling);
  double value = std::floor(std::floor(read_sample(in, 2, 2, 0) * 255) / 2);
  for (int i = 0; i < 40; ++i) value = std::abs(value * 0.5 - 3) + std::min(value, 1.0);
  EXPECT_TRUE(matches(
      filtered(text, in, arguments_for(sizes[0])),
      [&](int x, int, int) { return value + (x + 0.5) / 64; }, half_step));
}

TEST(MpvScalers, MeasureEachTexelOnceAndKeepNoTile) {
  for (const std::string& text : {fragment, tiled}) {
    for (const Size size : sizes) {
      const graph::Graph graph = engine::build_graph(ShaderFile(text).pipeline(arguments_for(size)),
                                                     layout_of(70, 14, "gray16f"), DiskCache());
      int roots = 0;
      for (graph::StageId id = 0; id < graph.size(); ++id) {
        EXPECT_NE(graph[id].name, "shared") << size.width;
        if (count_of(graph[id].body, ir::Op::sqrt) == 0) continue;
        EXPECT_LE(graph[id].size.width, 76) << size.width << text;
        ++roots;
      }
      EXPECT_EQ(roots, 1);
    }
  }
}

}  // namespace
}  // namespace gaso::test
