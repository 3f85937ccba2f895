// What many filters ask about an image.
#pragma once

#include "graph/graph.hpp"

namespace gaso::filters {

inline Size size_of(const graph::Picture& picture) {
  return {picture.layout.width, picture.layout.height};
}

// The picture in `stage`, with the format and tags of `model`.
inline graph::Picture like(const graph::Picture& model, const graph::Graph& graph,
                           graph::StageId stage) {
  Layout layout = model.layout;
  layout.width = graph[stage].size.width;
  layout.height = graph[stage].size.height;
  return {layout, {stage}};
}

inline bool has_straight_alpha(const graph::Picture& picture) {
  return picture.layout.format.has_alpha() && picture.layout.tags.alpha == Alpha::straight;
}

inline bool is_gray(const Format& format) { return format.channels <= Channels::graya; }

inline bool is_bgr(const Format& format) {
  return format.channels == Channels::bgr || format.channels == Channels::bgra;
}

// What `convert` makes of a gray or RGB pixel.
ir::Values converted(ir::Values pixel, const Format& from, const Format& to);

}  // namespace gaso::filters
