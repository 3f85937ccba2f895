#pragma once

#include <filesystem>

#include "gaso/image.hpp"
#include "gaso/scene/geometry.hpp"
#include "gaso/scene/graphics.hpp"

namespace gaso::scene {

// An rgba8 image with straight alpha, in OpenGL's memory. Copies share it.
class Texture {
 public:
  struct State;

  // None. It is drawn as one white pixel, and has no other use.
  Texture() = default;
  // Its pixels are not initialised.
  Texture(const Graphics& graphics, glm::ivec2 size);
  // From one gray or RGB image in host memory. Deeper samples are rounded.
  Texture(const Graphics& graphics, const ConstView& image);
  static Texture load(const Graphics& graphics, const std::filesystem::path& file);

  explicit operator bool() const { return state_ != nullptr; }
  glm::ivec2 size() const;
  void write(const ConstView& image, glm::ivec2 corner = {0, 0});
  Image read() const;

  // The name of a GL_TEXTURE_2D whose first row is the top one, as cuda::GlTexture takes it.
  unsigned native() const;
  // Call it after writing through `native`, so that the mipmaps are made again.
  void mark_changed();

  State& state() const;
  bool operator==(const Texture&) const = default;

 private:
  std::shared_ptr<State> state_;
};

}  // namespace gaso::scene
