#version 330
// A 3x3 mean as anyone would write it, with no thought for speed.
uniform sampler2D image;
in vec2 uv;
out vec4 color;

void main() {
  vec2 texel = 1.0 / vec2(textureSize(image, 0));
  vec4 sum = vec4(0.0);
  for (int y = -1; y <= 1; y++) {
    for (int x = -1; x <= 1; x++) {
      sum += texture(image, uv + vec2(x, y) * texel);
    }
  }
  color = sum / 9.0;
}
