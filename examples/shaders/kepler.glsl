// Solves Kepler's equation, E = M + e sin E, by repeating it. Each sample is a mean anomaly M.
#version 330
uniform sampler2D anomalies;
uniform int steps = 16;
uniform float eccentricity = 0.5;
out vec4 result;
void main() {
  float mean = texelFetch(anomalies, ivec2(gl_FragCoord.xy), 0).r;
  float eccentric = mean;
  for (int done = 0; done < steps; ++done) eccentric = mean + eccentricity * sin(eccentric);
  result = vec4(eccentric);
}
