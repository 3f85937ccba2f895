#version 330
// Does costly work in a share of the rows, and copies the others.
uniform sampler2D image;
uniform float share;
in vec2 uv;
out vec4 color;

void main() {
  color = texture(image, uv);
  if (uv.y < share) {
    for (int octave = 1; octave <= 24; octave++) {
      color.rgb = 0.5 + 0.5 * sin(color.gbr * float(octave) + color.rgb);
    }
  }
}
