#include <algorithm>
#include <array>
#include <cmath>
#include <glm/matrix.hpp>

#include "base/error.hpp"
#include "scene/canvas_state.hpp"
#include "scene/mesh_state.hpp"
#include "scene/surface_shader.hpp"
#include "scene/texture_state.hpp"

namespace gaso::scene {
namespace {

using gl::api;
using Item = DrawList::Item;

void set_lighting(Shader& shader, const Lighting& lighting, const glm::mat3& view) {
  const int count = std::ssize(lighting.lights);
  if (count > most_lights)
    fail<UsageError>("a scene has at most {} lights, not {}", most_lights, count);
  std::array<glm::vec3, most_lights> directions{};
  std::array<glm::vec3, most_lights> intensities{};
  for (int i = 0; i < count; ++i) {
    const Light& light = lighting.lights[i];
    if (!(glm::length(light.towards) > 0)) fail<UsageError>("light {} has no direction", i);
    directions[i] = glm::normalize(lighting.follows_camera ? light.towards : view * light.towards);
    intensities[i] = light.intensity;
  }
  shader.set("lights", count);
  shader.set("light_directions", directions.data(), most_lights);
  shader.set("light_intensities", intensities.data(), most_lights);
  shader.set("ambient", lighting.ambient);
}

void set_material(const Graphics& graphics, Shader& shader, const Material& material) {
  int unit = 0;
  const auto set_map = [&](const char* name, const Map& map) {
    constexpr std::array wraps{GL_REPEAT, GL_CLAMP_TO_EDGE, GL_MIRRORED_REPEAT};
    bind_texture(
        graphics, unit, map.texture,
        {map.smooth ? GL_LINEAR_MIPMAP_LINEAR : GL_NEAREST, map.smooth ? GL_LINEAR : GL_NEAREST,
         wraps.at(static_cast<int>(map.wrap_u)), wraps.at(static_cast<int>(map.wrap_v))});
    shader.set(name, unit++);
  };
  set_map("color_map", material.color_map);
  set_map("normal_map", material.normal_map);
  set_map("emissive_map", material.emissive_map);
  shader.set("has_normal_map", material.normal_map.texture ? 1 : 0);
  shader.set("color", material.color);
  shader.set("emissive", material.emissive);
  shader.set("specular", material.specular);
  shader.set("shininess", std::max(material.shininess, 1.0F));
  shader.set("opacity", static_cast<int>(material.opacity));
  shader.set("cutoff", material.cutoff);
  shader.set("lit", material.lit ? 1 : 0);
}

// Sets the matrices, and which way round a front face goes.
void set_place(Shader& shader, const glm::mat4& to_view) {
  shader.set("to_view", to_view);
  // Unlike the inverse, cofactors exist for a model that is scaled flat.
  const glm::dmat3 axes = glm::dmat4(to_view);
  const glm::dmat3 cofactors(glm::cross(axes[1], axes[2]), glm::cross(axes[2], axes[0]),
                             glm::cross(axes[0], axes[1]));
  const double size =
      glm::length(cofactors[0]) + glm::length(cofactors[1]) + glm::length(cofactors[2]);
  const bool is_mirrored = glm::determinant(axes) < 0;
  shader.set("normal_to_view", glm::mat3(cofactors * ((is_mirrored ? -1 : 1) / size)));
  api().FrontFace(is_mirrored ? GL_CCW : GL_CW);
}

void draw_mesh(const Graphics& graphics, const Mesh::State& mesh,
               std::optional<GLenum> hidden_side) {
  constexpr std::array<GLenum, 3> modes{GL_TRIANGLES, GL_LINES, GL_POINTS};
  const GLenum mode = modes.at(static_cast<int>(mesh.primitive));
  hidden_side ? api().Enable(GL_CULL_FACE) : api().Disable(GL_CULL_FACE);
  if (hidden_side) api().CullFace(*hidden_side);
  api().BindVertexArray(mesh.vertex_array.name());
  mesh.is_indexed ? api().DrawElements(mode, mesh.count, GL_UNSIGNED_INT, nullptr)
                  : api().DrawArrays(mode, 0, mesh.count);
  ++graphics.state().counters.draw_calls;
}

// What is opaque as it comes, and then what is blended from the furthest to the nearest.
void sort_by_depth(std::vector<const Item*>& items, const glm::mat4& view) {
  const auto blended = std::ranges::stable_partition(
      items, [](const Item* item) { return item->part.material.opacity != Opacity::blended; });
  std::ranges::stable_sort(blended, {}, [&](const Item* item) {
    const float z = (view * (item->world * glm::vec4(item->part.mesh.bounds().center(), 1))).z;
    return std::isnan(z) ? 0 : z;
  });
}

}  // namespace

void Canvas::draw(const Node& tree, const Camera& camera, const SceneOptions& options) {
  // A node's own drawing may use OpenGL, so it comes before any state is set.
  DrawList list;
  tree.draw_tree(list);
  const glm::mat4 view = camera.view();
  std::vector<const Item*> items;
  items.reserve(list.items().size());
  for (const Item& item : list.items()) items.push_back(&item);
  if (options.depth) sort_by_depth(items, view);

  const Rect viewport = state_->begin(options.viewport);
  if (viewport.empty()) return;
  Shader& shader = graphics().state().use(surface_shader);
  shader.set("projection", camera.projection(viewport.aspect()));
  shader.set("in_perspective", std::holds_alternative<Perspective>(camera.lens) ? 1 : 0);
  set_lighting(shader, options.lighting, view);
  if (options.depth) api().Enable(GL_DEPTH_TEST);
  api().DepthFunc(GL_LEQUAL);
  api().BlendFuncSeparate(GL_ONE, GL_ONE_MINUS_SRC_ALPHA, GL_ONE, GL_ONE_MINUS_SRC_ALPHA);

  for (const Item* item : items) {
    const Material& material = item->part.material;
    const Mesh::State& mesh = item->part.mesh.state();
    mesh.vertex_array.check_belongs(graphics(), "a mesh");
    const bool is_blended = material.opacity == Opacity::blended;
    is_blended ? api().Enable(GL_BLEND) : api().Disable(GL_BLEND);
    api().DepthMask(is_blended ? GL_FALSE : GL_TRUE);
    set_material(graphics(), shader, material);
    set_place(shader, view * item->world);
    const bool is_surface = mesh.primitive == Primitive::triangles;
    shader.set("is_surface", is_surface ? 1 : 0);
    // The inside of a clear body lies behind its outside.
    const bool inside_first = material.two_sided && is_blended && is_surface && options.depth;
    if (inside_first) draw_mesh(graphics(), mesh, GL_FRONT);
    draw_mesh(graphics(), mesh,
              material.two_sided && !inside_first ? std::nullopt : std::optional<GLenum>(GL_BACK));
  }
  gl::check("draw a scene");
}

}  // namespace gaso::scene
