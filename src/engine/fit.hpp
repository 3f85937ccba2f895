// The one step between a result and its output, for pictures, video and the viewer alike.
#pragma once

#include <string>
#include <vector>

#include "gaso/pipeline.hpp"
#include "image/medium.hpp"

namespace gaso::engine {

struct Fit {
  Pipeline steps;            // They leave the last change of format to the writer.
  bool is_pointwise = true;  // Each pixel of theirs comes from the same pixel alone.
  std::vector<std::string> notes;
  std::vector<std::string> losses;  // The notes on what cannot be had back from the output.
};

// What makes an image look the same in a medium that cannot say all that its tags say.
Fit fit_to(const Medium& medium, const Layout& layout);

// Floats without a tag are taken for bare numbers, unless they were made from a picture of
// integers.
Layout as_made_from(Layout result, const Format& source);

}  // namespace gaso::engine
