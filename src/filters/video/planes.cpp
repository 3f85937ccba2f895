#include "filters/video/planes.hpp"

#include "filters/pictures.hpp"
#include "filters/yuv/planes.hpp"

namespace gaso::filters::video {

using graph::Picture;

Picture map_planes(graph::Graph& graph, const Picture& input,
                   const std::function<graph::StageId(const Plane& plane)>& filter) {
  const auto filtered = [&](const Picture& picture, double span) {
    const std::size_t channels = picture.layout.format.channel_count();
    const Plane plane{picture, span, has_straight_alpha(picture) ? channels - 1 : channels};
    return like(picture, graph, filter(plane));
  };
  const Format& format = input.layout.format;
  if (!format.is_yuv()) return filtered(input, full_scale(format.type));
  return yuv::map_planes(graph, input, yuv::Domain::codes,
                         [&](const Picture& picture, yuv::Plane plane) {
                           const double span = yuv::coding_of(input.layout, plane).span;
                           return filtered(picture, span / (1 << yuv::padding_bits(format)));
                         });
}

ir::Values to_floats(ir::Values pixel) {
  for (ir::Value& sample : pixel) sample = to_float(sample);
  return pixel;
}

}  // namespace gaso::filters::video
