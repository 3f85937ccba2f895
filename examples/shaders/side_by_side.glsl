#version 330
// Puts two pictures of one size side by side. Give it twice their width.
uniform sampler2D left;
uniform sampler2D right;
in vec2 uv;
out vec4 color;

void main() {
  vec2 place = vec2(fract(2.0 * uv.x), uv.y);
  color = uv.x < 0.5 ? texture(left, place) : texture(right, place);
}
