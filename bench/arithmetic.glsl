#version 400
// Nothing but multiply-adds that do not wait for each other, to measure a device's rate.
uniform sampler2D image;
in vec2 uv;
out vec4 color;

void main() {
  vec4 level = texture(image, uv);
  vec4 one = level, other = level.yzwx, third = level.zwxy;
  for (int turn = 0; turn < 64; turn++) {
    one = fma(one, level, level);
    other = fma(other, level, level);
    third = fma(third, level, level);
  }
  color = one + other + third;
}
