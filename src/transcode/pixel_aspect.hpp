#pragma once

#include "gaso/pipeline.hpp"
#include "video/video.hpp"

namespace gaso::transcode {

// The shape of a pixel after the chain, such that the picture keeps its own. 0 stays 0 if it can.
video::Rational pixel_aspect_after(const Pipeline& pipeline, const Layout& input,
                                   video::Rational aspect,
                                   const std::map<std::string, Layout>& further_inputs);

}  // namespace gaso::transcode
