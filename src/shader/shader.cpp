#include "shader/shader.hpp"

#include "base/error.hpp"
#include "graph/levels.hpp"
#include "shader/call.hpp"
#include "shader/interface.hpp"
#include "shader/operations.hpp"

namespace gaso::shader {
namespace {

using graph::Picture;

// Beyond this, compiling the kernel would take minutes.
constexpr ir::Id most_nodes = 100'000;

// For each channel of a format, which of red, green, blue and alpha it holds.
std::vector<int> components_of(const Format& format) {
  switch (format.channels) {
    case Channels::gray:
      return {0};
    case Channels::graya:
      return {0, 3};
    case Channels::rgb:
      return {0, 1, 2};
    case Channels::bgr:
      return {2, 1, 0};
    case Channels::rgba:
      return {0, 1, 2, 3};
    case Channels::bgra:
      return {2, 1, 0, 3};
    default:
      broken_invariant("a shader is given YUV");
  }
}

Texture texture_of(graph::Graph& graph, const Picture& picture) {
  const Format& format = picture.layout.format;
  graph::StageId levels = picture.stage();
  if (!is_float(format.type)) {
    levels = map_pixels(graph, "levels", levels, [&](ir::Values pixel) {
      for (ir::Value& sample : pixel) sample = graph::to_level(sample, format.type);
      return pixel;
    });
  }
  Texture texture{{picture.layout.width, picture.layout.height}};
  for (int channel = 0; const int component : components_of(format)) {
    texture.rgba[component] = graph[levels].channels[channel++];
  }
  if (!texture.rgba[1]) texture.rgba[1] = texture.rgba[2] = texture.rgba[0];
  return texture;
}

void check_dialect(const Source& source) {
  const auto reject = [&](std::string_view what) {
    source.reject(0, fmt::format("this is {}; give a plain fragment shader with a main()", what));
  };
  switch (dialect_of(source.text)) {
    case Dialect::plain:
      break;
    case Dialect::mpv:
      reject("an mpv shader (//!HOOK), which is not supported yet");
      break;
    case Dialect::shadertoy:
      reject("a Shadertoy shader (mainImage), which is not supported yet");
      break;
    case Dialect::compute:
      reject("a compute shader, which is not supported yet");
      break;
    case Dialect::vertex:
      reject("a vertex shader, which makes no pixels");
      break;
  }
}

// Red, green, blue and alpha.
ir::Values run_shader(Context& context, const Call& call, const Images& images) {
  Path path;
  for (const Instruction& constant : context.module.constants) {
    // One of a type that is not supported is reported where it is used, which has a line.
    if (!context.module.type(constant.type).unsupported.empty()) {
      context.values[constant.result] = context.zeros(constant.type);
    } else {
      translate(context, constant, path.memory);
    }
  }
  const Output output = bind_globals(context, call, images, path.memory);
  path = run_function(context, context.module.functions.at(context.module.entry), std::move(path));

  ir::Values color;
  for (int i = 0; i < 4; ++i) {
    const ir::Value value = i < output.components ? path.memory[output.variable][i]
                                                  : context.builder.real(i == 3 ? 1 : 0);
    color.push_back(ir::select(path.memory[context.discarded][0], 0, value));
  }
  return color;
}

}  // namespace

Picture apply(graph::Graph& graph, const Picture& input, const Call& call, const DiskCache& cache) {
  const Source& source = call.source;
  if (!source.generated) check_dialect(source);
  const Spirv spirv = compile_glsl(source, cache);
  const Module module = read_module(spirv);

  ir::Builder builder;
  Context context(source, module, builder);
  const Images images{input, [&](const Picture& picture) { return texture_of(graph, picture); }};
  const ir::Values color = run_shader(context, call, images);

  ir::Values samples;
  for (const int component : components_of(call.output.format)) {
    samples.push_back(graph::from_level(color[component], call.output.format.type));
  }
  ir::Function body = builder.finish(samples);
  if (body.size() > most_nodes) {
    source.reject(0, fmt::format("the shader has {} operations once its calls are inlined, and the "
                                 "limit is {}; make repeated calls in a loop, or split it",
                                 body.size(), most_nodes));
  }
  const Size size{call.output.width, call.output.height};
  return {call.output, {graph.add_stage(source.name, size, std::move(body))}};
}

}  // namespace gaso::shader
