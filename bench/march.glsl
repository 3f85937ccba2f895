// Marches each ray until it meets a ring or has gone far. Most rays end within twenty steps.
// The survey fills in STEPS.
float distance_to_ring(vec3 point) {
  return length(vec2(length(point.xy) - 0.9, point.z - 3.0)) - 0.35;
}

void mainImage(out vec4 color, vec2 place) {
  vec3 direction = normalize(vec3((place - 0.5 * iResolution.xy) / iResolution.y, 1.0));
  float travelled = 0.0;
  color = vec4(0.1, 0.1, 0.2, 1.0);
  for (int taken = 0; taken < STEPS; taken++) {
    float room = distance_to_ring(travelled * direction);
    if (room < 0.001) {
      color = vec4(vec3(1.0 - float(taken) / 48.0), 1.0);
      return;
    }
    travelled += room;
    if (travelled > 16.0) break;
  }
}
