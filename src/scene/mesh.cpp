#include <array>
#include <cmath>
#include <glm/geometric.hpp>
#include <numbers>
#include <vector>

#include "base/error.hpp"
#include "scene/mesh_state.hpp"

namespace gaso::scene {
namespace {

using gl::api;

void check_corners(std::size_t vertices, std::span<const std::uint32_t> indices,
                   Primitive primitive) {
  const std::size_t count = indices.empty() ? vertices : indices.size();
  const std::size_t each = 3 - static_cast<int>(primitive);
  if (count % each != 0 || count > std::numeric_limits<int>::max()) {
    fail<UsageError>("a mesh cannot have {} corners, at {} for each primitive", count, each);
  }
  for (const std::uint32_t index : indices) {
    if (index >= vertices)
      fail<UsageError>("a mesh of {} vertices has no vertex {}", vertices, index);
  }
}

// Of a grid of vertices whose rows go down and whose columns go right, seen from the front.
void add_cell(std::vector<std::uint32_t>& indices, std::uint32_t top_left, std::uint32_t row) {
  const std::uint32_t bottom_left = top_left + row;
  indices.insert(indices.end(),
                 {top_left, bottom_left, top_left + 1, top_left + 1, bottom_left, bottom_left + 1});
}

}  // namespace

Mesh::State::State(const Graphics& graphics)
    : vertex_array(graphics, api().GenVertexArrays, api().DeleteVertexArrays),
      vertices(graphics, api().GenBuffers, api().DeleteBuffers),
      indices(graphics, api().GenBuffers, api().DeleteBuffers) {}

Mesh::Mesh(const Graphics& graphics, std::span<const Vertex> vertices,
           std::span<const std::uint32_t> indices, Primitive primitive) {
  check_corners(vertices.size(), indices, primitive);
  const auto state = std::make_shared<State>(graphics);
  state->primitive = primitive;
  state->is_indexed = !indices.empty();
  state->count = indices.empty() ? vertices.size() : indices.size();
  for (const Vertex& vertex : vertices) state->bounds.include(vertex.position);

  api().BindVertexArray(state->vertex_array.name());
  api().BindBuffer(GL_ARRAY_BUFFER, state->vertices.name());
  api().BufferData(GL_ARRAY_BUFFER, vertices.size_bytes(), vertices.data(), GL_STATIC_DRAW);
  api().BindBuffer(GL_ELEMENT_ARRAY_BUFFER, state->indices.name());
  api().BufferData(GL_ELEMENT_ARRAY_BUFFER, indices.size_bytes(), indices.data(), GL_STATIC_DRAW);
  describe_attribute(0, 3, sizeof(Vertex), offsetof(Vertex, position));
  describe_attribute(1, 3, sizeof(Vertex), offsetof(Vertex, normal));
  describe_attribute(2, 2, sizeof(Vertex), offsetof(Vertex, uv));
  describe_attribute(3, 4, sizeof(Vertex), offsetof(Vertex, color));
  api().BindVertexArray(0);
  gl::check("make a mesh");
  state_ = state;
}

Mesh Mesh::box(const Graphics& graphics, glm::vec3 size) {
  constexpr std::array<glm::vec3, 6> normals{
      {{0, 0, 1}, {0, 0, -1}, {1, 0, 0}, {-1, 0, 0}, {0, 1, 0}, {0, -1, 0}}};
  std::vector<Vertex> vertices;
  std::vector<std::uint32_t> indices;
  for (const glm::vec3 normal : normals) {
    const glm::vec3 up = normal.y == 0 ? glm::vec3(0, 1, 0) : glm::vec3(0, 0, -normal.y);
    const glm::vec3 right = glm::cross(up, normal);
    add_cell(indices, vertices.size(), 2);
    for (const glm::vec2 uv : {glm::vec2(0, 0), {1, 0}, {0, 1}, {1, 1}}) {
      vertices.push_back(
          {size * (0.5F * normal + (uv.x - 0.5F) * right + (0.5F - uv.y) * up), normal, uv});
    }
  }
  return {graphics, vertices, indices};
}

Mesh Mesh::sphere(const Graphics& graphics, float radius) {
  constexpr int rows = 24;
  constexpr int columns = 48;
  std::vector<Vertex> vertices;
  std::vector<std::uint32_t> indices;
  for (int row = 0; row <= rows; ++row) {
    for (int column = 0; column <= columns; ++column) {
      if (row < rows && column < columns) add_cell(indices, vertices.size(), columns + 1);
      const glm::vec2 uv = glm::vec2(column, row) / glm::vec2(columns, rows);
      const float around = (2 * uv.x - 1) * std::numbers::pi_v<float>;
      const float down = uv.y * std::numbers::pi_v<float>;
      const glm::vec3 normal(std::sin(around) * std::sin(down), std::cos(down),
                             std::cos(around) * std::sin(down));
      vertices.push_back({radius * normal, normal, uv});
    }
  }
  return {graphics, vertices, indices};
}

const Box& Mesh::bounds() const { return state_->bounds; }

}  // namespace gaso::scene
