#include "filters/varying/routes.hpp"

#include <algorithm>
#include <array>

#include "base/error.hpp"

namespace gaso::filters::varying {
namespace {

using graph::Picture;
using ir::Op;

// Whether each pixel comes from the same pixel of stages that vary, and does not depend on its
// place.
bool is_pointwise(const graph::Graph& graph, graph::StageId id, const graph::Stage& model) {
  const graph::Stage& stage = graph[id];
  const ir::Function& body = stage.body;
  const auto is_place = [&](ir::Id value) {
    return value != ir::none && (body[value].op == Op::x || body[value].op == Op::y);
  };
  const auto is_local = [&](const ir::Node& node) {
    if (node.op != Op::load) return std::ranges::none_of(node.args, is_place);
    return graph[node.immediate].varying_size == model.varying_size &&
           body[node.args[0]].op == Op::x && body[node.args[1]].op == Op::y;
  };
  // An extent, such as a shader's textureSize, would be that of the typical size.
  const auto is_extent = [](const ir::Uniform& uniform) { return uniform.component < 0; };
  return stage.size == model.size && !body.results.empty() &&
         std::ranges::all_of(body.nodes, is_local) &&
         std::ranges::none_of(body.results, is_place) &&
         std::ranges::none_of(body.uniforms, is_extent);
}

// A filter that treats each pixel by itself works at any size, which its stages show.
Picture pixel_by_pixel(const Filter& filter, const Context& context, const Picture& input,
                       const Arguments& arguments) {
  const bool has_own_size =
      arguments.has("width") || arguments.has("height") ||
      std::ranges::count(filter.parameters, Kind::image, &Parameter::kind) > 0;
  if (input.unfinished || has_own_size) refuse(filter.name);
  graph::Graph& graph = context.graph;
  const graph::StageId first = graph.size();
  Picture result = filter.apply(context, input, arguments);
  if (result.layout.format.is_yuv()) refuse(filter.name);
  for (graph::StageId id = first; id < graph.size(); ++id) {
    if (!is_pointwise(graph, id, graph[input.stage()])) refuse(filter.name);
    graph.set_varying_size(id, *graph[input.stage()].varying_size);
  }
  return result;
}

}  // namespace

bool concerns(const Filter& filter, const graph::Graph& graph, const Picture& input,
              const Arguments& arguments) {
  constexpr std::array<std::string_view, 4> sizes{"width", "height", "short", "scale"};
  const auto is_variable = [&](std::string_view name) {
    return arguments.has(name) && arguments[name].is_variable();
  };
  return graph.varies(input) ||
         (filter.on_varying != nullptr && std::ranges::any_of(sizes, is_variable));
}

Picture route(const Filter& filter, const Context& context, const Picture& input,
              const Arguments& arguments) {
  const Format& format = input.layout.format;
  if (format.is_yuv()) {
    fail<UsageError>("{} takes a $name for its size only on gray or RGB; put convert({}) before it",
                     filter.name, Format{Channels::rgb, format.type}.name());
  }
  if (filter.on_varying == nullptr) return pixel_by_pixel(filter, context, input, arguments);
  return filter.on_varying(context, input, arguments);
}

void refuse(std::string_view filter) {
  fail<UsageError>(
      "{} needs an image whose size is the same at every call; put it after the resize, crop or "
      "letterbox that brings it to one size",
      filter);
}

}  // namespace gaso::filters::varying
