#include "filters/yuv/call.hpp"

#include <algorithm>

#include "filters/pictures.hpp"
#include "filters/yuv/convert.hpp"

namespace gaso::filters::yuv {
namespace {

using graph::Picture;
using graph::StageId;

Picture at_full_size(const Call& call, const Picture& chroma, std::vector<Argument> changes,
                     const Grid& grid, Chroma enlarging) {
  graph::Graph& graph = call.context.graph;
  const StageId full = regridded(graph, chroma.stage(), grid, {}, size_of(call.input), enlarging);
  const Picture result = call.on(like(chroma, graph, full), std::move(changes));
  Layout layout = result.layout;
  layout.format = call.input.layout.format;
  return like(result, graph, regridded(graph, result.stage(), {}, grid, channel_size(layout, 1)));
}

// Whether every pixel of `result` depends on no pixel of `source` but the one at its own place.
bool reads_in_place(const graph::Graph& graph, StageId source, StageId result) {
  std::vector<bool> follows(graph.size());
  follows[source] = true;
  for (StageId id = source + 1; id <= result; ++id) {
    const ir::Function& body = graph[id].body;
    for (const ir::Node& node : body.nodes) {
      if (node.op != ir::Op::load || !follows[node.immediate]) continue;
      follows[id] = true;
      if (body[node.args[0]].op != ir::Op::x || body[node.args[1]].op != ir::Op::y) return false;
    }
  }
  return follows[result] && graph[result].size == graph[source].size;
}

}  // namespace

Literal number(double value) { return {.number = value}; }
Literal word(std::string text) { return {.kind = Literal::Kind::word, .text = std::move(text)}; }

bool Call::is_variable(std::string_view name) const {
  return arguments.has(name) && arguments[name].is_variable();
}

bool Call::has_zero_border() const {
  return arguments.has("border") && arguments.text("border") == "zero";
}

Picture Call::on(const Picture& picture, std::vector<Argument> changes) const {
  if (changes.empty()) return filter.apply(context, picture, arguments);
  for (const Parameter& parameter : filter.parameters) {
    if (!arguments.has(parameter.name)) continue;
    const Literal& given = arguments[parameter.name];
    const auto changed = std::ranges::find(changes, parameter.name, &Argument::name);
    if (changed == changes.end()) {
      changes.push_back({std::string(parameter.name), given});
    } else {
      changed->value.place = given.place;
    }
  }
  return filter.apply(context, picture, Arguments(filter, std::move(changes)));
}

Picture Call::on_repeated(const Picture& chroma, std::vector<Argument> changes) const {
  return at_full_size(*this, chroma, std::move(changes), centred(grid()), Chroma::nearest);
}

Picture Call::on_interpolated(const Picture& chroma, std::vector<Argument> changes) const {
  return at_full_size(*this, chroma, std::move(changes), grid(), Chroma::bilinear);
}

Picture Call::through_rgb() const {
  graph::Graph& graph = context.graph;
  const Format levels{Channels::rgb, SampleType::f32};
  // Repeated and then averaged, chroma stays as sharp as it was. Only a filter that looks at other
  // pixels needs it interpolated; the stages of the first try are then left unused.
  Grid places = centred(grid());
  const Picture repeated = to_rgb(graph, input, levels, Chroma::nearest);
  Context repeating = context;
  repeating.repeats_chroma = true;
  if (!is_float(input.layout.format.type)) repeating.depth = depth_of(input.layout.format);
  Picture result = filter.apply(repeating, repeated, arguments);
  if (grid() != Grid{} && !reads_in_place(graph, repeated.stage(), result.stage())) {
    places = grid();
    result = on(to_rgb(graph, input, levels, Chroma::bilinear));
  }
  Layout layout = result.layout;
  layout.format = input.layout.format;
  if (places == centred(grid()) && places != Grid{} && !places.down.fields)
    return from_rgb_in_cells(graph, result, layout);
  return from_rgb(graph, result, layout, places, Chroma::bilinear);
}

}  // namespace gaso::filters::yuv
