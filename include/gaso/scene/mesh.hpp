#pragma once

#include <cstdint>
#include <span>

#include "gaso/scene/texture.hpp"

namespace gaso::scene {

struct Vertex {
  glm::vec3 position{0};
  glm::vec3 normal{0};  // Without one, a triangle is lit as flat, and lines and points are not lit.
  glm::vec2 uv{0};      // (0, 0) is a texture's top left corner.
  Color color{1};
};

// A triangle's front is the side from which its corners run anticlockwise.
enum class Primitive : std::uint8_t { triangles, lines, points };

// Vertices in OpenGL's memory. Copies share them.
class Mesh {
 public:
  struct State;

  // Without indices, the vertices are taken in order.
  Mesh(const Graphics& graphics, std::span<const Vertex> vertices,
       std::span<const std::uint32_t> indices = {}, Primitive primitive = Primitive::triangles);

  // Each is centred on the origin. Every face of a box shows the whole texture.
  static Mesh box(const Graphics& graphics, glm::vec3 size = glm::vec3(1));
  static Mesh sphere(const Graphics& graphics, float radius = 0.5F);

  const Box& bounds() const;
  const State& state() const { return *state_; }

 private:
  std::shared_ptr<const State> state_;
};

enum class Wrap : std::uint8_t { repeat, clamp, mirror };

// A texture, as a material lays it on a mesh.
struct Map {
  Texture texture;
  Wrap wrap_u = Wrap::repeat;
  Wrap wrap_v = Wrap::repeat;
  bool smooth = true;  // If false, its pixels show as squares.
};

// What the alpha of colour times vertex times texture means.
enum class Opacity : std::uint8_t {
  opaque,   // Nothing.
  cutout,   // The surface is absent where it is under the cutoff.
  blended,  // The surface lets that much less through, and is drawn after all that is opaque.
};

struct Material {
  Color color{1};
  Map color_map;
  Map normal_map;  // Its green points up the picture, as in glTF.
  glm::vec3 emissive{0};
  Map emissive_map;
  glm::vec3 specular{0.25F};
  float shininess = 32;  // Blinn and Phong's exponent.
  Opacity opacity = Opacity::opaque;
  float cutoff = 0.5F;
  bool lit = true;
  bool two_sided = false;
};

struct Part {
  Mesh mesh;
  Material material;
};

}  // namespace gaso::scene
