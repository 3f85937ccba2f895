// What many filters ask about an image.
#pragma once

#include "graph/graph.hpp"

namespace gaso::filters {

inline graph::Number longer(graph::Graph& graph, const graph::Number& length, int more) {
  return more == 0 ? length : graph.derive([more](double before) { return before + more; }, length);
}

// In the graph's example. A stage of such a size holds the graph to it; see Graph::settle_sizes.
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

// How many channels come before its opacity, if it has one.
inline int colours_of(const graph::Picture& picture) {
  return picture.layout.format.channel_count() - (has_straight_alpha(picture) ? 1 : 0);
}

// For a picture whose rows have become columns.
inline graph::Picture with_axes_swapped(graph::Picture picture) {
  Rational& aspect = picture.layout.tags.pixel_aspect;
  aspect = Rational::of(aspect.den, aspect.num);
  return picture;
}

// Alpha that a change of format adds is opacity.
inline Layout in_format(Layout layout, const Format& format) {
  if (format.has_alpha() != layout.format.has_alpha()) {
    layout.tags.alpha = format.has_alpha() ? Alpha::straight : Alpha::independent;
  }
  layout.format = format;
  return layout;
}

inline bool is_gray(const Format& format) { return format.channels <= Channels::graya; }

inline bool is_bgr(const Format& format) {
  return format.channels == Channels::bgr || format.channels == Channels::bgra;
}

// What `convert` makes of a gray or RGB pixel.
ir::Values converted(ir::Values pixel, const Format& from, const Format& to);

}  // namespace gaso::filters
