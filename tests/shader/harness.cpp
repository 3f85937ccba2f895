#include "harness.hpp"

#include <algorithm>
#include <cmath>

#include "base/error.hpp"
#include "engine/build_graph.hpp"

namespace gaso::test {

Pipeline ShaderFile::pipeline(std::string_view arguments) const {
  return Pipeline::parse(
      fmt::format("shader(\"test.glsl\"{}{})", arguments.empty() ? "" : ", ", arguments),
      folder_.path());
}

Image ShaderFile::interpret(const ConstView& input, std::string_view arguments,
                            Variables variables) const {
  return test::interpret(pipeline(arguments), input, variables);
}

ir::Function ShaderFile::stage(const Layout& input, std::string_view arguments) const {
  const graph::Graph graph = engine::build_graph(pipeline(arguments), input, DiskCache());
  return graph[graph.output().stage()].body;
}

std::string shader_with(std::string_view body, std::string_view declarations) {
  return fmt::format(
      "#version 450\nuniform sampler2D image;\nin vec2 uv; out vec4 color;\n{}\n"
      "void main() {{ vec4 p = texture(image, uv); ivec2 at = ivec2(gl_FragCoord.xy); "
      "vec2 size = textureSize(image, 0); vec2 texel = 1.0 / size;\n{}\n}}",
      declarations, body);
}

int count_of(const ir::Function& function, ir::Op op) {
  return static_cast<int>(std::ranges::count(function.nodes, op, &ir::Node::op));
}

testing::AssertionResult matches(const ConstView& image,
                                 const std::function<double(int, int, int)>& expected,
                                 double tolerance) {
  for (int y = 0; y < image.layout.height; ++y) {
    for (int x = 0; x < image.layout.width; ++x) {
      for (int channel = 0; channel < image.layout.format.channel_count(); ++channel) {
        const double actual = read_sample(image, x, y, channel);
        const double wanted = expected(x, y, channel);
        if (std::abs(actual - wanted) <= tolerance * std::max(1.0, std::abs(wanted))) continue;
        return testing::AssertionFailure() << fmt::format("channel {} of ({}, {}) is {}, not {}",
                                                          channel, x, y, actual, wanted);
      }
    }
  }
  return testing::AssertionSuccess();
}

double clamped(const ConstView& image, int x, int y, int channel) {
  return read_sample(image, std::clamp(x, 0, image.layout.width - 1),
                     std::clamp(y, 0, image.layout.height - 1), channel);
}

double bilinear(const ConstView& image, double x, double y, int channel) {
  const int left = static_cast<int>(std::floor(x));
  const int top = static_cast<int>(std::floor(y));
  const auto row = [&](int index) {
    return std::lerp(clamped(image, left, index, channel), clamped(image, left + 1, index, channel),
                     x - left);
  };
  return std::lerp(row(top), row(top + 1), y - top);
}

}  // namespace gaso::test
