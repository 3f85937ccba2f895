#pragma once

#include "gaso/scene/mesh.hpp"
#include "scene/context.hpp"

namespace gaso::scene {

struct Mesh::State {
  explicit State(const Graphics& graphics);

  // Its attributes are numbered in the order of Vertex.
  Object vertex_array;
  Object vertices;
  Object indices;
  Primitive primitive = Primitive::triangles;
  bool is_indexed = false;
  int count = 0;
  Box bounds;
};

}  // namespace gaso::scene
