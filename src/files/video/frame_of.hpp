#pragma once

#include "video/video.hpp"

namespace gaso::video {

// A frame that owns the image.
inline Frame frame_of(Image image, std::int64_t time = 0) {
  const auto owner = std::make_shared<const Image>(std::move(image));
  return {owner->view(), owner, time};
}

}  // namespace gaso::video
