// A colour for what lies beyond the edge of an image.
#pragma once

#include "filters/arguments.hpp"
#include "graph/graph.hpp"

namespace gaso::filters {

Parameter fill_parameter();
// A "border" that takes the place of the fill, if it is given.
Parameter border_or_fill(bool has_zero);
void check_fill_or_border(const Arguments& arguments);
// The "fill" argument as a pixel of this format.
ir::Values fill_samples(ir::Builder& builder, const Arguments& arguments, const Format& format);
// The same on the samples' scale, but as f32 and not rounded.
ir::Values fill_reals(ir::Builder& builder, const Arguments& arguments, const Format& format);

// The arguments' "border", if it takes pixels from the image.
std::optional<ir::Border> border_for_masks(const Arguments& arguments);

ir::Value is_inside(graph::StageBuilder& stage, const graph::Picture& picture, ir::Value x,
                    ir::Value y);
// The pixel at (x, y), or `fill` if there is none. It is f32 if `fill` is.
ir::Values pixel_or(graph::StageBuilder& stage, const graph::Picture& from, ir::Value x,
                    ir::Value y, const ir::Values& fill);

// `input` at (left, top) in a picture of `size`, amid the arguments' "border" or else their "fill".
graph::Picture padded(graph::Graph& graph, const graph::Picture& input, const graph::Number& left,
                      const graph::Number& top, const graph::Extent& size,
                      const Arguments& arguments);

// `blend` of the layer's pixel (x, y) where it has one, and elsewhere the pixel of `below`.
ir::Values under_layer(graph::StageBuilder& stage, graph::StageId below, graph::StageId layer,
                       ir::Value x, ir::Value y,
                       const std::function<ir::Values(const ir::Values&)>& blend);

}  // namespace gaso::filters
