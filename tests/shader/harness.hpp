// Shaders given as text, for the tests in this folder.
#pragma once

#include <functional>
#include <string>

#include "graph/graph.hpp"
#include "support/devices.hpp"
#include "support/files.hpp"
#include "support/images.hpp"
#include "support/shaders.hpp"

namespace gaso::test {

// The file "test.glsl", in a folder of its own.
class ShaderFile {
 public:
  explicit ShaderFile(std::string_view text) { folder_.write("test.glsl", text); }

  const TemporaryFolder& folder() const { return folder_; }
  // `arguments` is such as "gain=2, width=8".
  Pipeline pipeline(std::string_view arguments = {}) const;
  Image interpret(const ConstView& input, std::string_view arguments = {},
                  Variables variables = {}) const;
  // The optimised stage of the shader itself.
  ir::Function stage(const Layout& input, std::string_view arguments = {}) const;

 private:
  TemporaryFolder folder_;
};

// A shader whose main() is `body`, which starts on line 6. It has `image`, `uv`, `color`, the
// pixel `p`, its place `at`, and the input's `size` and `texel`. `declarations` are on line 4.
std::string shader_with(std::string_view body, std::string_view declarations = {});

int count_of(const ir::Function& function, ir::Op op);

// Whether each sample is within `tolerance`, relative to at least 1, of `expected(x, y, channel)`.
testing::AssertionResult matches(const ConstView& image,
                                 const std::function<double(int, int, int)>& expected,
                                 double tolerance = 0);

// The stored number at a pixel, and between pixels, clamped to the edge. Centres are whole.
double clamped(const ConstView& image, int x, int y, int channel);
double bilinear(const ConstView& image, double x, double y, int channel);

// The mean of a square of side 2·radius + 1, for `shader_with`. It needs a `radius`.
inline constexpr std::string_view mean_body = R"(
  vec4 sum = vec4(0.0);
  for (int j = -radius; j <= radius; j++)
    for (int i = -radius; i <= radius; i++) sum += texture(image, uv + vec2(i, j) * texel);
  color = sum / float((2 * radius + 1) * (2 * radius + 1));)";

}  // namespace gaso::test
