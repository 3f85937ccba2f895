// Chains, and the files that they name.
#include "base/error.hpp"
#include "chain/call.hpp"
#include "engine/build_graph.hpp"
#include "filters/cube.hpp"
#include "filters/registry.hpp"
#include "fuzz/targets.hpp"
#include "onnx/import.hpp"
#include "shader/mpv/file.hpp"
#include "support/files.hpp"
#include "support/images.hpp"
#include "support/models.hpp"
#include "support/random.hpp"

namespace gaso::test {
namespace {

// The chain names the file as "a".
void build_with_file(std::string chain, std::string_view file, const Layout& input) {
  const filters::Folder folder{.held = {{"a", std::make_shared<const std::string>(file)}}};
  const Pipeline pipeline(std::make_shared<const Pipeline::Calls>(
      Pipeline::Calls{chain::parse({.text = std::move(chain), .folder = folder})}));
  engine::build_graph(pipeline, input, {});
}

void read_cube(std::string_view bytes) {
  succeeds([&] {
    const auto [curves, cube] = filters::parse_cube(bytes, "a.cube");
    ensure(std::ssize(cube.colours) == std::int64_t{3} * cube.size * cube.size * cube.size &&
               std::ssize(curves.colours) == std::int64_t{3} * curves.size,
           "a table is not full");
  });
  build_with_file(R"(lut3d("a"))", bytes, layout_of(4, 2, "rgb8"));
}

void read_chain(std::string_view bytes) {
  if (bytes.find("LUT_") != std::string_view::npos) return read_cube(bytes);
  const Pipeline pipeline = Pipeline::parse(bytes);
  const std::string text = pipeline.text();
  ensure(Pipeline::parse(text).text() == text, "a chain's text does not parse to itself");
  // No file is to be read, and GLSL has a target of its own.
  for (const chain::Call& call : chain::flattened(pipeline.calls().list)) {
    if (call.filter->name == "expr") return;
    for (std::size_t at = 0; at < call.written.arguments.size(); ++at) {
      if (chain::names_a_file(call, at)) return;
    }
  }
  const Layout layout = layout_of(24, 18, "rgb8");
  const std::array others{engine::with_size(layout, {any_size, any_size}),
                          layout_of(24, 18, "yuv420p"), layout_of(24, 18, "graya16", 2)};
  if (const std::size_t other = bytes.size() % 4; other < others.size())
    succeeds([&] { engine::build_graph(pipeline, others[other], {}); });
  engine::build_graph(pipeline, layout, {});
}

Examples chains() {
  const std::string rows = "0 0 0\n1 0 0\n0 1 0\n1 1 0\n0 0 1\n1 0 1\n0 1 1\n1 1 1\n";
  Examples examples{
      "#gaso 1\nkeep(a) # a comment\n| convolve([[1, 2e0, -.5]],) | blend(a, opacity=$o)",
      R"(expr('c * \'x\\'))",
      "maybe(0.5, one_of(box(3), invert | gaussian(uniform(0.1, 2), radius=2)))",
      "TITLE \"a\"\n# b\nLUT_3D_SIZE 2\nDOMAIN_MIN 0 0 0\nDOMAIN_MAX 1 2 1e0\n" + rows,
      "LUT_3D_SIZE 2\nLUT_3D_INPUT_RANGE 0 4\n" + rows,
      "LUT_1D_SIZE 8\nLUT_1D_INPUT_RANGE 0 2\nLUT_OUT_VIDEO_RANGE\n" + rows,
      "LUT_1D_SIZE 8\nLUT_3D_SIZE 2\nLUT_IN_VIDEO_RANGE\n" + rows + rows};
  for (const filters::Filter& filter : filters::all_filters()) {
    // The others are for another input.
    if (succeeds([&] { read_chain(filter.example); })) examples.emplace_back(filter.example);
  }
  return examples;
}

void read_shader(std::string_view bytes) {
  if (bytes.find("//!") != std::string_view::npos) {
    const shader::mpv::File file = shader::mpv::read_file({"a.glsl", std::string(bytes)});
    for (const shader::mpv::Parameter& parameter : file.parameters) parameter.accepted_values();
  }
  build_with_file(R"(shader("a"))", bytes, layout_of(8, 6, "rgb8"));
}

Examples shaders() {
  const std::string hook = "//!HOOK MAIN\n//!BIND HOOKED\n";
  const std::string matrix = "mat4(.1, .2, .3, .4, .5, .6, .7, .8, .9, 1, 2, 3, 4, 5, 6, 7)";
  return {
      hook + R"(//!SAVE X
//!DESC d
//!WIDTH HOOKED.w 2 *
//!HEIGHT MAIN.h 3 / 1 +
//!WHEN OUTPUT.w MAIN.w > ! 1 2 % =
//!OFFSET -0.5 0.5
//!COMPONENTS 1
vec4 hook() { return HOOKED_texOff(1); }
)",
      R"(//!PARAM p
//!TYPE DYNAMIC float
//!MINIMUM 0
//!MAXIMUM 2
1

//!PARAM e
//!TYPE ENUM int
A
B

//!HOOK MAIN
//!OFFSET ALIGN
vec4 hook() { return vec4(p + e); }
)",
      R"(//!TEXTURE t
//!SIZE 2 1
//!FORMAT rgba8
//!FILTER LINEAR
//!BORDER REPEAT
0011223344556677

//!TEXTURE s
//!SIZE 7 2 2
//!FORMAT rg16f
//!STORAGE

//!HOOK MAIN
//!BIND t
//!BIND s
vec4 hook() {
  imageStore(s, ivec3(gl_FragCoord.xy, 1), texture(t, vec2(.3)));
  return imageLoad(s, ivec3(1, 1, 1));
}
)",
      R"(//!BUFFER b
//!VAR uint counts[2]
//!VAR vec2 v
//!STORAGE
0100000002000000000040400000803f

)" + hook +
          R"(//!BIND b
//!COMPUTE 4 3
shared uint local[8];
void hook() {
  uint i = gl_LocalInvocationIndex;
  if (i < 8) local[i] = 0;
  barrier();
  atomicAdd(local[int(HOOKED_texOff(0).g * 7)], 1);
  barrier();
  if (i < 2) atomicMax(counts[i], local[i]);
  imageStore(out_image, ivec2(gl_GlobalInvocationID), vec4(v, v));
}
)",
      hook + R"(//!COMPUTE 4 6 8 1
#extension GL_EXT_spirv_intrinsics : require
spirv_instruction (extensions = ["SPV_KHR_integer_dot_product"], capabilities = [6019, 6018], id = 4450)
int dot4(int a, int b, spirv_literal int format);
shared int tile[8][6];
void hook() {
  ivec2 corner = ivec2(gl_WorkGroupID) * ivec2(4, 6);
  for (uint i = gl_LocalInvocationID.x; i < 48; i += 8)
    tile[i / 6][i % 6] = int(packSnorm4x8(texelFetch(HOOKED_raw, corner + ivec2(i % 6, i / 6), 0)));
  barrier();
  for (uint i = gl_LocalInvocationIndex; i < 24; i += 8) {
    ivec2 at = ivec2(i % 4, i / 4);
    imageStore(out_image, corner + at, vec4(dot4(tile[at.y + 2][at.x], 0x01FD0203, 0)));
  }
}
)",
      hook + "//!SAVE A\n#define T(x, y) " + matrix + R"( * HOOKED_texOff(vec2(x, y))
vec4 hook() { return max(T(-1, 0) + T(0, 1) + T(1, -1) + vec4(.5), 0.); }
//!HOOK MAIN
//!BIND A
vec4 hook() { return )" +
          matrix + " * A_texOff(1) + " + matrix + " * A_gather(A_pos, 1); }\n",
      R"(#version 330
#define TWICE(f, x) f(f(x))
#define JOIN(a, b) a##b
uniform sampler2D image; in vec2 uv; out vec4 color;
struct S { float w[3]; };
void main() {
  S s = S(float[](1., 2., 3.));
  for (int i = 0; i < 3; i++) { if (uv.x > s.w[i]) break; JOIN(co, lor) += TWICE(sin, texture(image, uv)); }
}
)",
      "void mainImage(out vec4 c, in vec2 p) { c = texture(iChannel0, p / iResolution.xy); }\n"};
}

void read_onnx(std::string_view bytes) {
  static const TemporaryFolder folder;
  const onnx::DataFolder home{folder.path()};
  onnx::data_files_of(bytes, home);
  onnx::network_of(onnx::read_model(bytes, home), {12, 8}, bytes.size() % 2 == 0);
}

}  // namespace

constinit const FuzzTarget chain_target{"chain", read_chain, chains};
constinit const FuzzTarget shader_target{"shader", read_shader, shaders};
constinit const FuzzTarget onnx_target{"onnx", read_onnx, varied_onnx_files};

}  // namespace gaso::test
