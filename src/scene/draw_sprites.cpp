#include <algorithm>
#include <cmath>
#include <map>

#include "base/error.hpp"
#include "scene/canvas_state.hpp"
#include "scene/texture_state.hpp"

namespace gaso::scene {
namespace {

using gl::api;

constexpr ShaderText sprite_shader{R"(
layout(location = 0) in vec4 sides;
layout(location = 1) in vec4 given_source;
layout(location = 2) in vec4 given_tint;
layout(location = 3) in vec2 corner;
uniform vec2 viewport;
out vec2 place;
flat out vec4 source, tint;
void main() {
  vec2 along = vec2(gl_VertexID & 1, gl_VertexID >> 1);
  source = given_source;
  tint = given_tint;
  place = mix(source.xy, source.zw, along);
  gl_Position = vec4((corner + along.x * sides.xy + along.y * sides.zw) / viewport * 2.0 - 1.0, 0, 1);
})",
                                   R"(
uniform sampler2D image;
uniform int sampling;
in vec2 place;
flat in vec4 source, tint;
out vec4 result;
vec4 premultiplied(vec4 c) { return vec4(c.rgb * c.a, c.a); }
vec4 tap(vec2 at) {
  return premultiplied(texelFetch(image, ivec2(clamp(at, source.xy, source.zw - 1.0)), 0));
}
void main() {
  if (sampling == 0) {
    vec2 first = floor(place - 0.5), f = place - 0.5 - first;
    result = mix(mix(tap(first), tap(first + vec2(1, 0)), f.x),
                 mix(tap(first + vec2(0, 1)), tap(first + 1.0), f.x), f.y);
  } else if (sampling == 1) {
    result = tap(floor(place));
  } else {
    result = premultiplied(texture(image, place / vec2(textureSize(image, 0))));
  }
  result *= premultiplied(tint);
})"};

struct Instance {
  glm::vec4 sides;   // Where the source's top side leads, and then its left.
  glm::vec4 source;  // Left, top, right and bottom.
  Color tint;
  glm::vec2 corner;
};

Instance instance_of(const Sprite& sprite) {
  const glm::ivec2 size = sprite.texture.size();
  const Rect part = sprite.source.value_or(Rect{0, 0, size.x, size.y});
  if (std::min({part.x, part.y, part.width, part.height}) < 0 || part.width > size.x - part.x ||
      part.height > size.y - part.y) {
    fail<UsageError>("a sprite's source of {}x{} at ({}, {}) is not within its texture of {}x{}",
                     part.width, part.height, part.x, part.y, size.x, size.y);
  }
  const glm::vec2 turn(std::cos(sprite.rotation), std::sin(sprite.rotation));
  const glm::vec2 right = sprite.scale.x * turn;
  const glm::vec2 down = sprite.scale.y * glm::vec2(-turn.y, turn.x);
  return {{right * static_cast<float>(part.width), down * static_cast<float>(part.height)},
          {part.x, part.y, part.x + part.width, part.y + part.height},
          sprite.tint,
          sprite.position - sprite.origin.x * right - sprite.origin.y * down};
}

std::vector<const Sprite*> in_order(std::span<const Sprite> sprites, SpriteOrder order) {
  std::vector<const Sprite*> list;
  list.reserve(sprites.size());
  for (const Sprite& sprite : sprites) list.push_back(&sprite);
  if (order == SpriteOrder::texture) {
    // By first use, and not by name, so that every run draws the same.
    std::map<unsigned, std::size_t> ranks;
    const auto rank = [&](const Sprite* sprite) {
      const unsigned name = sprite->texture ? sprite->texture.native() : 0;
      return ranks.try_emplace(name, ranks.size()).first->second;
    };
    std::ranges::for_each(list, rank);
    std::ranges::stable_sort(list, {}, rank);
  } else if (order != SpriteOrder::given) {
    const float sign = order == SpriteOrder::front_to_back ? 1 : -1;
    std::ranges::stable_sort(list, {}, [&](const Sprite* sprite) {
      return std::isnan(sprite->depth) ? 0 : sign * sprite->depth;
    });
  }
  return list;
}

void set_blend(Blend blend) {
  constexpr GLenum rest = GL_ONE_MINUS_SRC_ALPHA;
  blend == Blend::replace ? api().Disable(GL_BLEND) : api().Enable(GL_BLEND);
  if (blend == Blend::multiply) return api().BlendFuncSeparate(GL_DST_COLOR, rest, GL_ZERO, GL_ONE);
  api().BlendFuncSeparate(GL_ONE, blend == Blend::add ? GL_ONE : rest, GL_ONE, rest);
}

}  // namespace

void Canvas::draw(std::span<const Sprite> sprites, const SpriteOptions& options) {
  const std::vector<const Sprite*> list = in_order(sprites, options.order);
  std::vector<Instance> instances;
  instances.reserve(list.size());
  for (const Sprite* sprite : list) instances.push_back(instance_of(*sprite));

  const Rect viewport = state_->begin(options.viewport);
  if (list.empty() || viewport.empty()) return;
  Shader& shader = graphics().state().use(sprite_shader);
  shader.set("viewport", glm::vec2(viewport.width, viewport.height));
  api().BindVertexArray(state_->sprite_array.name());
  api().BindBuffer(GL_ARRAY_BUFFER, state_->sprite_buffer.name());
  api().BufferData(GL_ARRAY_BUFFER, std::span(instances).size_bytes(), instances.data(),
                   GL_STREAM_DRAW);

  for (auto start = list.begin(), end = start; start != list.end(); start = end) {
    const Sprite& first = **start;
    if (first.blend == Blend::replace) state_->is_opaque = false;
    end = std::find_if(start, list.end(), [&](const Sprite* next) {
      return next->texture != first.texture || next->blend != first.blend ||
             next->sampling != first.sampling;
    });
    for (int i = 0; i < 4; ++i) {
      describe_attribute(i, i == 3 ? 2 : 4, sizeof(Instance),
                         (start - list.begin()) * sizeof(Instance) + i * sizeof(glm::vec4));
      api().VertexAttribDivisor(i, 1);
    }
    bind_texture(graphics(), 0, first.texture,
                 first.sampling == Sampling::mipmaps
                     ? SamplerKind{GL_LINEAR_MIPMAP_LINEAR, GL_LINEAR}
                     : SamplerKind{});
    shader.set("sampling", static_cast<int>(first.sampling));
    set_blend(first.blend);
    api().DrawArraysInstanced(GL_TRIANGLE_STRIP, 0, 4, end - start);
    ++graphics().state().counters.draw_calls;
  }
  gl::check("draw sprites");
}

}  // namespace gaso::scene
