#pragma once

#include <string_view>

#include "gaso/scene/texture.hpp"
#include "scene/context.hpp"

namespace gaso::scene {

struct Texture::State {
  Object object;
  glm::ivec2 size;
  bool has_mipmaps = false;  // They are made when they are first sampled.
};

inline glm::ivec2 size_of(const Layout& layout) { return {layout.width, layout.height}; }

// An empty texture is bound as white.
void bind_texture(const Graphics& graphics, int unit, const Texture& texture,
                  const SamplerKind& kind);
// Makes level 0 of a texture the colour of a framebuffer, which is left bound.
void attach(const Object& framebuffer, const Texture& texture);

// The first picture in a file's bytes. TGA, which has no signature, goes by `name`.
Image decode_picture(std::string_view bytes, const std::filesystem::path& name);

}  // namespace gaso::scene
