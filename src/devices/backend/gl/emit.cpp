#include "backend/gl/emit.hpp"

#include <algorithm>

#include "backend/gl/functions.hpp"
#include "backend/gl/statements.hpp"
#include "base/arithmetic.hpp"

namespace gaso::gl {
namespace {

using lower::Buffer;
using lower::Kernel;
using lower::Storage;

// For one pixel, so that a loop that never ends does not hang the GPU.
constexpr int most_steps = 1 << 20;

bool needs_watching(const ir::Function& code) {
  constexpr double safe_steps = 60000;  // See loops_finished.
  double steps = 0;
  std::vector<double> open{1};
  for (const ir::Node& node : code.nodes) {
    if (node.op == ir::Op::end_loop) open.pop_back();
    if (node.op != ir::Op::loop) continue;
    if (node.immediate == 0) return true;
    steps += open.emplace_back(open.back() * node.immediate);
  }
  return steps > safe_steps;
}

// Bytes are normalised, since drivers move RGBA8 fastest. All else is its bits, as integers.
std::string_view prefix_of(Storage storage) { return storage == Storage::u8 ? "" : "u"; }

std::string declare_source(int index, const TextureShape& shape, bool tiled) {
  // NVIDIA's driver 580 takes a column `2 - x` for `x` with an offset of 2; `max` hides it.
  const std::string at = fmt::format("ivec3(max(x, 0), clamp(y, 0, shape{}.x), plane)", index);
  const std::string texel =
      fmt::format("texelFetch(image{}, {}, 0)", index,
                  tiled ? fmt::format("in_tiles({}, shape{})", at, index) : at);
  return fmt::format(R"(
uniform highp {1}sampler2DArray image{0};
uniform ivec4 shape{0};
uvec4 fetch{0}(int x, int y, int plane) {{
  return {2};
}}
)",
                     index, prefix_of(shape.storage),
                     shape.storage == Storage::u8 ? "uvec4(" + texel + " * 255.0 + 0.5)" : texel);
}

std::string declare_sources(const Kernel& kernel, const Features& features) {
  std::int64_t entries = 0;
  for (const auto& table : kernel.tables) entries += std::ssize(table->bits);
  std::string text;
  for (int index = 0; index < std::ssize(kernel.buffers); ++index) {
    const Buffer& buffer = kernel.buffers[index];
    const bool is_result = &buffer == &kernel.result();
    if (is_result && kernel.tables.empty()) continue;
    const TextureShape shape = is_result ? shape_of_tables(entries) : source_shape(buffer);
    const int side = std::max(shape.size.width, shape.size.height);
    text += declare_source(
        index, shape,
        (is_result ? kernel.varies : buffer.extent.varies()) || side > features.largest_side);
  }
  return text;
}

std::string declare_target(const TextureShape& shape, const Source& source, int version) {
  std::string text;
  if (source.computes) {
    text = fmt::format(
        "layout(local_size_x = {}, local_size_y = {}) in;\n"
        "layout({}{}{}, binding = 0) writeonly uniform highp {}image2DArray target;\n"
        "uniform ivec4 extent;\n",
        work_group.width, work_group.height, shape.components == 1 ? "r" : "rgba",
        8 * lower::bytes_of(shape.storage), shape.storage == Storage::u8 ? "" : "ui",
        prefix_of(shape.storage));
    if (source.watched) text += "layout(std430, binding = 0) buffer Watch { uint cut_short; };\n";
    return text;
  }
  for (int plane = 0; plane < source.planes; ++plane) {
    text += fmt::format("layout(location = {0}) out {1}vec4 target{0};\n", plane,
                        prefix_of(shape.storage));
    // Before there was `precise`, this kept compilers from reordering arithmetic.
    if (version < 320) text += fmt::format("invariant target{};\n", plane);
  }
  return text;
}

std::string stores(const Buffer& result, const Statements& statements, const Source& source) {
  std::string text;
  for (int plane = 0; plane < source.planes; ++plane) {
    std::array<std::string, 4> parts{"0u", "0u", "0u", "0u"};
    for (std::size_t channel = 0; channel < result.places.size(); ++channel) {
      const ChannelPlace place = result.places[channel];
      if (place.plane == source.first_plane + plane)
        parts[place.offset] = statements.samples[channel];
    }
    const bool is_bytes = result.storage == Storage::u8;
    const std::string texel =
        fmt::format("{}vec4({}, {}, {}, {}){}", prefix_of(result.storage), parts[0], parts[1],
                    parts[2], parts[3], is_bytes ? " / 255.0" : "");
    text += source.computes
                ? fmt::format("  imageStore(target, ivec3(at, {} * extent.z + place.z), {});\n",
                              plane, texel)
                : fmt::format("  target{} = {};\n", plane, texel);
  }
  return text;
}

std::string main_of(const Buffer& result, const Statements& statements, const Source& source) {
  std::string text = "\nvoid main() {\n";
  text += source.computes ? "  ivec2 at = ivec2(gl_GlobalInvocationID.xy);\n"
                            "  if (at.x >= extent.x || at.y >= extent.y) return;\n"
                          : "  ivec2 at = ivec2(gl_FragCoord.xy);\n";
  text += "  int x = place.x + at.x, y = place.y + at.y;\n";
  if (source.watched) text += fmt::format("  int steps_left = {};\n", most_steps);
  text += statements.text + stores(result, statements, source);
  if (source.watched) {
    text += source.computes ? "  if (!loops_finished(steps_left)) cut_short = 1u;\n"
                            : "  gl_FragDepth = loops_finished(steps_left) ? 1.0 : 0.0;\n";
  }
  return text + "}\n";
}

std::string head_of(const Kernel& kernel, const Source& source, const Features& features) {
  std::string text = fmt::format("#version {} es\n", features.version);
  if (features.version < 320) text += "#define precise\n";
  text += "precision highp float;\nprecision highp int;\n\n";
  text += declare_target(target_shape(kernel.result(), features), source, features.version);
  text += "uniform ivec4 place;\n";
  if (source.watched) text += "uniform int two;\n";
  const std::size_t numbers = kernel.uniforms.size() + kernel.tables.size();
  if (numbers == 0) return text;
  return text + fmt::format("uniform uvec4 numbers[{}];\n", (numbers + 3) / 4);
}

}  // namespace

std::vector<Source> sources_of(const Kernel& kernel, const Features& features) {
  const bool watched = needs_watching(kernel.phases.back().pixel.code);
  const Statements statements(kernel, watched);
  const int planes = kernel.result().plane_count();
  const int at_once = features.computes ? planes : most_targets;
  std::vector<Source> sources;
  for (int first = 0; first < planes; first += at_once) {
    Source& source = sources.emplace_back(
        Source{"", features.computes, first, std::min(at_once, planes - first), watched});
    const std::string code =
        declare_sources(kernel, features) + main_of(kernel.result(), statements, source);
    source.text = head_of(kernel, source, features) + functions_for(code, features) + code;
  }
  return sources;
}

TextureShape shape_of_tables(std::int64_t entries) {
  return {{table_width, static_cast<int>(ceil_div(entries, table_width))}, Storage::bits32};
}

std::string vertex_shader(int version) {
  return fmt::format(R"(#version {} es
// One triangle that covers the target.
void main() {{
  gl_Position = vec4(gl_VertexID == 1 ? 3.0 : -1.0, gl_VertexID == 2 ? 3.0 : -1.0, 0.0, 1.0);
}}
)",
                     version);
}

std::string emit_glsl(const lower::Plan& plan, const Features& features) {
  std::string text;
  if (!features.computes) text = "// The vertex shader.\n" + vertex_shader(features.version) + '\n';
  for (int number = 1; const Kernel& kernel : plan.kernels) {
    if (kernel.task) {
      text += fmt::format("// Kernel {} runs on the host.\n\n", number++);
      continue;
    }
    for (const Source& source : sources_of(kernel, features)) {
      text += fmt::format("// Kernel {}.\n{}\n", number, source.text);
    }
    ++number;
  }
  return text;
}

}  // namespace gaso::gl
