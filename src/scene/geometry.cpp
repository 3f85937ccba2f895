#include "gaso/scene/geometry.hpp"

#include <cmath>
#include <glm/common.hpp>

namespace gaso::scene {

void Box::include(glm::vec3 point) {
  if (!std::isfinite(point.x) || !std::isfinite(point.y) || !std::isfinite(point.z)) return;
  low = glm::min(low, point);
  high = glm::max(high, point);
}

void Box::include(const Box& other, const glm::mat4& transform) {
  if (other.empty()) return;
  const Box box = other;  // It may be this one.
  for (int corner = 0; corner < 8; ++corner) {
    const glm::bvec3 is_high(corner & 1, corner & 2, corner & 4);
    include(transform * glm::vec4(glm::mix(box.low, box.high, is_high), 1));
  }
}

}  // namespace gaso::scene
