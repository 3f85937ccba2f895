#pragma once

#include <optional>
#include <span>
#include <vector>

#include "gaso/scene/camera.hpp"
#include "gaso/scene/node.hpp"
#include "gaso/scene/sprite.hpp"

namespace gaso::scene {

// From far away, like the sun.
struct Light {
  glm::vec3 towards{0, 1, 0};  // From the scene to the light.
  glm::vec3 intensity{1};  // In linear light: 1 shows a surface that faces it in its own colour.
};

// A key, a fill and a back light, unless it is changed.
struct Lighting {
  std::vector<Light> lights{{{-0.5F, 0.65F, 0.6F}, {0.85F, 0.81F, 0.74F}},
                            {{0.8F, -0.05F, 0.5F}, {0.2F, 0.22F, 0.27F}},
                            {{0.3F, 0.5F, -0.85F}, {0.4F, 0.42F, 0.48F}}};  // Up to 8.
  glm::vec3 ambient{0.1F};
  // Whether directions are the camera's, with x to the right and z towards the viewer.
  bool follows_camera = true;
};

struct SceneOptions {
  std::optional<Rect> viewport;  // All of the canvas by default.
  Lighting lighting;
  // If false, depth is neither read nor written, and parts cover each other in the tree's order.
  bool depth = true;
};

struct SpriteOptions {
  std::optional<Rect> viewport;
  SpriteOrder order = SpriteOrder::given;
};

// An image to draw on, with a depth buffer. No call leaves anything behind but pixels.
class Canvas {
 public:
  struct State;

  // It starts out clear. `samples` is for each pixel; see `samples()` for what the driver gave.
  Canvas(const Graphics& graphics, glm::ivec2 size, int samples = 4);
  Canvas(Canvas&& other) noexcept;
  Canvas& operator=(Canvas&& other) noexcept;
  ~Canvas();

  const Graphics& graphics() const;
  glm::ivec2 size() const;
  Rect area() const { return {0, 0, size().x, size().y}; }
  int samples() const;

  // Clears depth too.
  void clear(Color color, std::optional<Rect> viewport = {});
  void draw(const Node& tree, const Camera& camera, const SceneOptions& options = {});
  // Sprites neither read nor write depth.
  void draw(std::span<const Sprite> sprites, const SpriteOptions& options = {});
  void draw(const Sprite& sprite, const SpriteOptions& options = {}) {
    draw(std::span(&sprite, 1), options);
  }

  // What has been drawn so far. It is the same texture each time, and changes only in these calls,
  // so it may be drawn on the canvas itself.
  Texture texture();
  Image read() { return texture().read(); }
  // As gray32f; see Camera::project. It is 1 where nothing opaque has been drawn.
  Image read_depth();

  State& state() { return *state_; }

 private:
  std::unique_ptr<State> state_;
};

}  // namespace gaso::scene
