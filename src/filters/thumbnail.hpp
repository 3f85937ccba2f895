// What a decoder needs to know of `thumbnail`, to take over some of its shrinking.
#pragma once

#include "filters/registry.hpp"

namespace gaso::filters {

// The size that a picture is resized to, before `fit=cover` crops it.
Size thumbnail_size(Size picture, Size box, const Arguments& arguments);

// Five numbers: the picture's own width and height; the factor that it was shrunk by, which is 2, 4
// or 8; and for columns and for rows, 1 if the first is the one that is only partly in the picture.
inline constexpr std::string_view shrunk_variable = "#shrunk";
// Takes the place of `thumbnail` for a picture that was shrunk so, and gives the same size.
const Filter& thumbnail_of_shrunk();

}  // namespace gaso::filters
