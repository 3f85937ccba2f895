// One filter's call on a YUV picture, and the steps that its routes are made of.
#pragma once

#include "filters/registry.hpp"
#include "filters/yuv/grid.hpp"
#include "filters/yuv/planes.hpp"

namespace gaso::filters::yuv {

Literal number(double value);
Literal word(std::string text);

struct Call {
  const Filter& filter;
  const Context& context;
  const graph::Picture& input;
  const Arguments& arguments;

  Grid grid() const { return chroma_grid(input.layout); }
  // Whether the argument is given as a `$name`.
  bool is_variable(std::string_view name) const;
  // Whether the filter reads zeros beyond the edge, which only levels take for black.
  bool has_zero_border() const;

  // The filter on a picture that is not YUV, with `changes` in place of arguments of those names.
  graph::Picture on(const graph::Picture& picture, std::vector<Argument> changes = {}) const;

  // The filter on chroma that is repeated for each pixel, and then averaged back. That is exact for
  // shifts, and scales any window to the plane, but costs as much as 4:4:4.
  graph::Picture on_repeated(const graph::Picture& chroma,
                             std::vector<Argument> changes = {}) const;
  // The same with interpolation, for a filter that turns or stretches the image.
  graph::Picture on_interpolated(const graph::Picture& chroma, std::vector<Argument> changes) const;

  // The filter on RGB levels, and back to YUV like the input.
  graph::Picture through_rgb() const;
};

}  // namespace gaso::filters::yuv
