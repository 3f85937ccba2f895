#version 330
// Paints mountains, firs and a lake on a hazy evening. It reads no input.
in vec2 uv;
out vec4 color;

const vec2 SUN = vec2(0.33, 0.30);
const float SHORE = 0.70;

float random(ivec2 cell) {
  uint bits = uint(cell.x) * 0x9E3779B1u ^ uint(cell.y) * 0x85EBCA77u;
  bits = (bits ^ bits >> 15) * 0x2C1B3C6Du;
  bits = (bits ^ bits >> 13) * 0x297A2D39u;
  return float(bits >> 8) / 16777216.0;
}

float smooth_noise(vec2 p) {
  ivec2 cell = ivec2(floor(p));
  vec2 t = smoothstep(0.0, 1.0, fract(p));
  return mix(mix(random(cell), random(cell + ivec2(1, 0)), t.x),
             mix(random(cell + ivec2(0, 1)), random(cell + ivec2(1, 1)), t.x), t.y);
}

float fractal(vec2 p) {
  float sum = 0.0;
  float weight = 0.5;
  for (int octave = 0; octave < 6; octave++) {
    sum += weight * smooth_noise(p);
    p = mat2(1.7, 1.2, -1.2, 1.7) * p + 7.0;
    weight *= 0.52;
  }
  return sum;
}

// A jagged line between 0 and 1.
float skyline(float x, int seed) {
  float sum = 0.0;
  float weight = 0.5;
  for (int octave = 0; octave < 7; octave++) {
    ivec2 cell = ivec2(floor(x), seed * 8 + octave);
    sum += weight * mix(random(cell), random(cell + ivec2(1, 0)), fract(x));
    x = x * 2.1 + 0.4;
    weight *= 0.48;
  }
  return sum;
}

// How much of a pixel lies inside a shape, from its depth within it.
float cover(float depth) { return smoothstep(-0.0012, 0.0012, depth); }

vec3 sky(vec2 p) {
  float from_sun = distance(p, SUN);
  vec3 light = mix(vec3(0.98, 0.74, 0.52), vec3(0.24, 0.36, 0.58), smoothstep(0.12, 0.72, p.y));
  light += vec3(0.45, 0.28, 0.08) * exp(-6.0 * from_sun);
  light = mix(light, vec3(1.5, 1.3, 1.0), cover(0.3 * (0.032 - from_sun)));
  float cloud = fractal(vec2(p.x, 1.6) * 2.2 / (p.y + 0.12) + 3.0);
  vec3 tint = mix(vec3(1.0, 0.78, 0.62), vec3(0.46, 0.41, 0.55), smoothstep(0.55, 0.78, cloud));
  return mix(light, tint, 0.85 * smoothstep(0.5, 0.62, cloud) * smoothstep(0.28, 0.45, p.y));
}

vec3 mountains(vec3 behind, vec2 p) {
  vec3 haze = mix(vec3(0.60, 0.58, 0.68), vec3(0.96, 0.73, 0.55), exp(-2.2 * abs(p.x - SUN.x)));
  for (int range = 0; range < 3; range++) {
    float near = float(range) / 2.0;
    float valley = 0.62 + 0.55 * smoothstep(0.0, 0.7, abs(p.x - SUN.x));
    float top = mix(0.56, 0.20, near) * valley * (0.2 + skyline(p.x * 3.4 + 9.0, range + 4));
    vec2 q = vec2(p.x * 14.0 + 0.7 * smooth_noise(p * 9.0), p.y * 11.0) + 20.0 * near;
    float relief = fractal(q);
    float lit = clamp(0.5 + 7.0 * (relief - fractal(q + vec2(0.08, 0.03))), 0.0, 1.0);
    vec3 rock = mix(vec3(0.13, 0.16, 0.27), vec3(0.42, 0.33, 0.37), lit);
    rock *= mix(vec3(1.0), vec3(0.35, 0.75, 0.62), near);
    vec3 snow = mix(vec3(0.50, 0.56, 0.76), vec3(1.0, 0.86, 0.78), lit);
    vec3 ground = mix(rock, snow, smoothstep(0.27, 0.285, p.y + 0.3 * (relief - 0.5)));
    float mist = mix(0.30, 0.08, near) + 0.5 * exp(-mix(6.0, 22.0, near) * p.y);
    behind = mix(behind, mix(ground, haze, mist), cover(top - p.y));
  }
  return behind;
}

vec3 firs(vec3 behind, vec2 p) {
  for (int rank = 0; rank < 5; rank++) {
    float spacing = 0.017 + 0.011 * float(rank);
    float place = p.x / spacing + 0.37 * float(rank);
    int tree = int(floor(place));
    float bank = 0.3 + 1.5 * smoothstep(0.1, 0.8, abs((float(tree) + 0.5) * spacing - 0.2));
    float height = spacing * bank * (0.9 + 1.3 * random(ivec2(tree, rank)));
    float boughs = 0.55 + 0.45 * fract((height - p.y) * 4.5 / spacing);
    float reach = 0.5 * spacing * (1.0 - p.y / height) * boughs;
    float depth = min(reach - spacing * abs(fract(place) - 0.5), height - p.y);
    vec3 needles = mix(vec3(0.27, 0.29, 0.36), vec3(0.07, 0.13, 0.16), float(rank) / 4.0);
    behind = mix(behind, needles, cover(max(depth, 0.005 - p.y)));
  }
  return behind;
}

void main() {
  // Upwards from the shore, in heights of a 3:2 picture. The lake mirrors what is above it.
  vec2 p = vec2(1.5 * (uv.x - 0.5), SHORE - uv.y);
  float lake = max(-p.y, 0.0);
  float ripple = smooth_noise(vec2(3.0 * p.x, 11.0) / (lake + 0.09)) - 0.5;
  p = vec2(p.x + 0.07 * lake * ripple, abs(p.y) + lake * (0.25 + 0.12 * ripple));

  vec3 light = firs(mountains(sky(p), p), p);
  if (lake > 0.0) light = mix(light, vec3(0.12, 0.22, 0.33), 0.16 + lake + 0.1 * ripple);
  color = vec4(mix(light, vec3(0.6), 0.22), 1.0);
}
