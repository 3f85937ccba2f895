#pragma once

#include <cstdint>

#include "image/layout.hpp"

namespace gaso::graph {

// Marks a stage of a large window's sum or extreme. Such a stage is cheap only in one arrangement,
// which its body does not show, so it is scheduled by rule. Any other gives the same pixels.
struct WindowPart {
  enum class Keep : std::uint8_t {
    image,    // In memory.
    rows,     // In a tile if that fits. Its readers need only their own rows of it.
    inlined,  // Its readers compute it.
  };

  Keep keep = Keep::image;
  // The pixels of a cell, which starts at a multiple of its size, share most of their work.
  // Only a GPU's body has cells across.
  Size cell{1, 1};
};

}  // namespace gaso::graph
