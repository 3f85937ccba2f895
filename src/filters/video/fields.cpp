#include "filters/video/fields.hpp"

#include "filters/pictures.hpp"
#include "filters/video/planes.hpp"
#include "graph/levels.hpp"

namespace gaso::filters::video {
namespace {

using graph::Picture;

// The field's own rows stay, and those between them are interpolated by a cubic.
Picture whole_field(graph::Graph& graph, const Picture& input, int parity) {
  Picture result = map_planes(graph, input, [&](const Plane& plane) {
    graph::StageBuilder stage(graph, "field", size_of(plane.picture));
    const auto row = [&](int down) {
      // Reflection keeps to the rows of one field.
      return stage.pixel(plane.picture.stage(), stage.x(), stage.y() + down,
                         ir::Border::reflect101);
    };
    ir::Values pixel = row(0);
    for (std::size_t c = 0; c < pixel.size(); ++c) {
      const ir::Value beside = to_float(row(-1)[c] + row(1)[c]);
      const ir::Value between =
          fma(beside - to_float(row(-3)[c] + row(3)[c]), 1. / 16, beside * 0.5);
      pixel[c] =
          select(equal(stage.y() & 1, parity), pixel[c], graph::quantize(between, plane.type()));
    }
    return stage.finish(pixel);
  });
  result.layout.tags.field_order = FieldOrder::progressive;
  return result;
}

}  // namespace

Picture by_field(graph::Graph& graph, const Picture& input,
                 const std::function<Picture(const Picture&)>& filter) {
  const FieldOrder order = input.layout.tags.field_order;
  if (order == FieldOrder::progressive) return filter(input);
  Picture result = filter(whole_field(graph, input, 0));
  const Picture bottom = filter(whole_field(graph, input, 1));
  for (std::size_t plane = 0; plane < result.stages.size(); ++plane) {
    graph::StageBuilder stage(graph, "weave", graph[result.stages[plane]].size);
    ir::Values pixel = stage.pixel(result.stages[plane]);
    const ir::Values other = stage.pixel(bottom.stages[plane]);
    for (std::size_t c = 0; c < pixel.size(); ++c) {
      pixel[c] = select(equal(stage.y() & 1, 0), pixel[c], other[c]);
    }
    result.stages[plane] = stage.finish(pixel);
  }
  result.layout.tags.field_order = order;
  return result;
}

Picture with_rows_moved(graph::Graph& graph, Picture picture, const graph::Number& rows) {
  FieldOrder& order = picture.layout.tags.field_order;
  if (order == FieldOrder::progressive || rows.needs_names() || graph.fix(rows) % 2 == 0)
    return picture;
  order = order == FieldOrder::top_first ? FieldOrder::bottom_first : FieldOrder::top_first;
  return picture;
}

}  // namespace gaso::filters::video
