// JPEG files of many kinds, from libjpeg's encoder.
#pragma once

#include <cstdint>
#include <string>

#include "image/layout.hpp"
#include "support/random.hpp"

namespace gaso::test {

struct JpegRecipe {
  enum class Content : std::uint8_t { waves, noise, extremes, flat };
  enum class Codes : std::uint8_t { standard, optimised, long_words, nearly_alike };
  enum class Coding : std::uint8_t { sequential, progressive, arithmetic };
  enum class Colours : std::uint8_t { gray, ycbcr, rgb, cmyk };

  Size size{40, 24};
  Content content = Content::waves;
  Colours colours = Colours::ycbcr;
  Size luma{2, 2};  // Sampling factors.
  Size chroma{1, 1};
  int quality = 90;
  Codes codes = Codes::standard;
  Coding coding = Coding::sequential;
  int restart_interval = 0;
  int orientation = 1;
  unsigned seed = 0;
};

std::string jpeg_of(const JpegRecipe& recipe);
// Of a kind that the GPU takes.
JpegRecipe random_recipe(Random& random, int longest_side);

}  // namespace gaso::test
