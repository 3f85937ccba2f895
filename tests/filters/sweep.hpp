// Checks filters against their definitions: broadly in the interpreter, and by samples on each
// device, where every program costs a compilation.
#pragma once

#include "reference.hpp"
#include "support/devices.hpp"
#include "support/images.hpp"

namespace gaso::test {

using Names = std::vector<std::string>;

inline const Names borders{"clamp", "symmetric", "reflect101", "wrap", "zero"};
inline const Names formats{"gray8",   "graya8",    "rgb8",      "bgra8",     "gray16",
                           "rgbp16",  "gray16f",   "rgba16f",   "gray32f",   "rgb32f",
                           "rgba8+a", "graya16+a", "rgba16f+a", "graya32f+a"};
inline const std::vector<Size> sizes{{1, 1}, {1, 6}, {2, 3}, {19, 14}};

inline void check(const Definition& definition, const Image& image, Variables variables = {}) {
  EXPECT_TRUE(meets(interpret(Pipeline::parse(definition.chain), image, variables),
                    definition.expect(image)))
      << definition.chain.substr(0, 200) << " on " << describe(image.layout())
      << (is_straight(image.layout()) ? " with straight alpha" : "");
}

inline void sweep(const Definition& definition, const std::vector<Size>& shapes = sizes,
                  Variables variables = {}) {
  for (const std::string& format : formats) {
    for (const Size size : shapes)
      check(definition, test_image(size.width, size.height, format), variables);
  }
}

// Another chain that should give the same.
inline Definition written_as(const std::string& chain, const Definition& definition) {
  return {chain, definition.expect};
}

class CheckedOnEveryDevice : public OnEveryDevice {
 protected:
  static void check(const Definition& definition, const std::string& format, Size size = {37, 21},
                    Variables variables = {}) {
    const Image image = test_image(size.width, size.height, format);
    EXPECT_TRUE(meets(run(definition.chain, image, variables), definition.expect(image)))
        << definition.chain << " on " << describe(image.layout());
  }
};

}  // namespace gaso::test
