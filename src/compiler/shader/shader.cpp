#include "shader/shader.hpp"

#include "base/error.hpp"
#include "shader/call.hpp"
#include "shader/compute/resources.hpp"
#include "shader/compute/workgroup.hpp"
#include "shader/interface.hpp"
#include "shader/operations.hpp"

namespace gaso::shader {
namespace {

void check_is_fragment_shader(const Source& source) {
  const Dialect dialect = dialect_of(source.text);
  if (dialect == Dialect::compute) {
    source.reject(0,
                  "this is a compute shader, which runs only as a //!COMPUTE pass of an mpv "
                  "shader; give that, or a fragment shader");
  }
  if (dialect == Dialect::vertex) {
    source.reject(0, "this is a vertex shader, which makes no pixels; give a fragment shader");
  }
}

ir::Values run_shader(Context& context, graph::Graph& graph, const Call& call) {
  Path path;
  for (const Instruction& constant : context.module.constants) {
    // One of a type that is not supported is reported where it is used, which has a line.
    if (!context.module.type(constant.type).unsupported.empty()) {
      context.values[constant.result] = context.zeros(constant.type);
    } else {
      translate(context, constant, path.memory);
    }
  }
  const Output output = bind_globals(context, graph, call, path.memory);
  Resources resources(context, call.host);
  context.resources = &resources;
  path = run_function(context, context.module.functions.at(context.module.entry), std::move(path));
  context.resources = nullptr;
  resources.settle();
  if (context.workgroup != nullptr) return context.workgroup->result();

  ir::Values color;
  for (int i = 0; i < 4; ++i) {
    const ir::Value value = i < output.components ? path.memory[output.variable][i]
                                                  : context.builder.real(i == 3 ? 1 : 0);
    color.push_back(ir::select(path.memory[context.discarded][0], 0, value));
  }
  return color;
}

}  // namespace

ir::Values color_of(ir::Builder& builder, graph::Graph& graph, const Call& call,
                    const Spirv& spirv) {
  const Module module = read_module(spirv);
  Context context(call.source, module, builder);
  Invocations invocations(context, graph, call);
  context.invocations = &invocations;
  std::optional<Workgroup> workgroup;
  if (call.blocks) context.workgroup = &workgroup.emplace(context);
  ir::Values color = run_shader(context, graph, call);
  context.check_body(builder.finish(color));
  return color;
}

graph::Picture add_stages(graph::Graph& graph, const Call& call, const DiskCache& cache) {
  if (!call.source.generated) check_is_fragment_shader(call.source);
  ir::Builder builder;
  const ir::Values color = color_of(builder, graph, call, compile_glsl(call.source, cache));
  return {call.output,
          {graph.add_shader_stage(call.source.name, {call.output.width, call.output.height},
                                  builder.finish(samples_of(color, call.output.format)))}};
}

}  // namespace gaso::shader
