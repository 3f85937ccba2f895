// ISO's container of boxes, which HEIC, AVIF and JPEG XL use.
#pragma once

#include "pictures/bytes.hpp"

namespace gaso::pictures {

// Calls `visit` with each one's type and content.
template <class Visit>
void for_each_box(std::string_view boxes, Visit visit) {
  while (boxes.size() >= 8) {
    const std::size_t stated = number_at(boxes, 0, 4), start = stated == 1 ? 16 : 8;
    const std::string_view box = boxes.substr(0, stated == 0   ? boxes.size()
                                                 : stated == 1 ? number_at(boxes, 8, 8)
                                                               : stated);
    if (box.size() < start) return;
    visit(box.substr(4, 4), box.substr(start));
    boxes.remove_prefix(box.size());
  }
}

}  // namespace gaso::pictures
