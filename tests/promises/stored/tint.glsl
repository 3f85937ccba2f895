#version 330
uniform sampler2D image;
uniform float gain = 1.0;
in vec2 uv;
out vec4 color;
void main() { color = texture(image, uv) * vec4(gain, 1, 1, 1); }
