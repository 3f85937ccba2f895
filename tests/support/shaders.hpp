#pragma once

#include <string_view>

namespace gaso::test {

// A copy of examples/shaders/sharpen.glsl, since tests also run away from the source tree.
inline constexpr std::string_view sharpen_glsl = R"(#version 330
uniform sampler2D image;
uniform float gain = 1.0;
in vec2 uv;
out vec4 color;
void main() {
  vec2 texel = 1.0 / vec2(textureSize(image, 0));
  vec4 around = texture(image, uv + vec2(texel.x, 0)) + texture(image, uv - vec2(texel.x, 0)) +
                texture(image, uv + vec2(0, texel.y)) + texture(image, uv - vec2(0, texel.y));
  color = texture(image, uv) + gain * (texture(image, uv) - around / 4.0);
})";

}  // namespace gaso::test
