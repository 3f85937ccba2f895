// Lights a material in the camera's space, in linear light, and writes premultiplied sRGB.
#pragma once

#include "scene/context.hpp"

namespace gaso::scene {

inline constexpr int most_lights = 8;

inline constexpr ShaderText surface_shader{R"(
layout(location = 0) in vec3 given_position;
layout(location = 1) in vec3 given_normal;
layout(location = 2) in vec2 given_uv;
layout(location = 3) in vec4 given_color;
uniform mat4 to_view, projection;
uniform mat3 normal_to_view;
out vec3 position, normal;
out vec2 uv;
out vec4 vertex_color;
void main() {
  position = (to_view * vec4(given_position, 1)).xyz;
  normal = normal_to_view * given_normal;
  if (dot(normal, normal) > 0.0) normal = normalize(normal);
  uv = given_uv;
  vertex_color = given_color;
  gl_Position = projection * vec4(position, 1) * vec4(1, -1, 1, 1);
  gl_PointSize = 2.0;
})",
                                           R"(
uniform sampler2D color_map, normal_map, emissive_map;
uniform vec4 color;
uniform vec3 emissive, specular, ambient, light_directions[8], light_intensities[8];
uniform float shininess, cutoff;
uniform int lights, opacity;
uniform bool lit, is_surface, has_normal_map, in_perspective;
in vec3 position, normal;
in vec2 uv;
in vec4 vertex_color;
out vec4 result;

vec3 to_linear(vec3 c) {
  return mix(c / 12.92, pow((max(c, 0.0) + 0.055) / 1.055, vec3(2.4)), step(0.04045, c));
}
vec3 to_srgb(vec3 c) {
  return mix(c * 12.92, 1.055 * pow(max(c, 1e-6), vec3(1.0 / 2.4)) - 0.055, step(0.0031308, c));
}
// Scaled first, so that neither a tiny model nor a huge one leaves the range of a float.
vec3 unit(vec3 v) {
  float most = max(abs(v.x), max(abs(v.y), abs(v.z)));
  return most > 0.0 ? normalize(v / most) : vec3(0);
}

vec3 facing(vec3 eye) {
  vec3 across = dFdx(position), down = dFdy(position);
  vec2 uv_across = dFdx(uv), uv_down = dFdy(uv);
  vec3 flat_normal = unit(cross(unit(across), unit(down)));
  vec3 n = unit(normal);
  if (!is_surface) return n;
  if (!gl_FrontFacing) n = -n;
  if (n == vec3(0)) n = dot(flat_normal, eye) < 0.0 ? -flat_normal : flat_normal;
  if (!has_normal_map) return n;
  float turn = sign(uv_across.x * uv_down.y - uv_across.y * uv_down.x);
  vec3 right = turn * (across * uv_down.y - down * uv_across.y);
  vec3 up = turn * (across * uv_down.x - down * uv_across.x);
  vec3 bent = texture(normal_map, uv).xyz * 2.0 - 1.0;
  return unit(mat3(unit(right - n * dot(right, n)), unit(up - n * dot(up, n)), n) * bent);
}

void main() {
  vec4 texel = texture(color_map, uv);
  float alpha = color.a * vertex_color.a * texel.a;
  vec3 light = to_linear(color.rgb) * to_linear(vertex_color.rgb) * to_linear(texel.rgb);
  if (lit) {
    vec3 eye = in_perspective ? unit(-position) : vec3(0, 0, 1), n = facing(eye);
    vec3 diffuse = ambient, shine = vec3(0);
    for (int i = 0; i < lights; ++i) {
      vec3 arriving = light_intensities[i] * max(dot(n, light_directions[i]), 0.0);
      diffuse += arriving;
      shine += arriving * pow(max(dot(n, unit(light_directions[i] + eye)), 1e-6), shininess);
    }
    if (n != vec3(0)) light = light * diffuse + to_linear(specular) * shine;
  }
  if (emissive != vec3(0)) light += to_linear(emissive) * to_linear(texture(emissive_map, uv).rgb);
  if (opacity == 1 && alpha < cutoff) discard;
  result = vec4(to_srgb(clamp(light, 0.0, 1.0)), 1) * (opacity == 2 ? clamp(alpha, 0.0, 1.0) : 1.0);
})"};

}  // namespace gaso::scene
