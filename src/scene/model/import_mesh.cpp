#include <glm/gtc/color_space.hpp>
#include <glm/gtc/type_ptr.hpp>
#include <span>

#include "scene/model/import.hpp"

namespace gaso::scene {
namespace {

glm::vec3 vector_of(const aiVector3D& v) { return {v.x, v.y, v.z}; }

glm::mat4 world_of(const aiNode* node) {
  glm::mat4 world(1);
  for (; node != nullptr; node = node->mParent) world = matrix_of(node->mTransformation) * world;
  return world;
}

void bend(std::vector<Vertex>& vertices, const aiMesh& mesh, const aiNode& node,
          const aiNode& root) {
  std::vector<glm::mat4> sums(vertices.size(), glm::mat4(0));
  const glm::mat4 to_node = glm::inverse(world_of(&node));
  for (const aiBone* bone : std::span(mesh.mBones, mesh.mNumBones)) {
    const aiNode* joint = root.FindNode(bone->mName);
    if (joint == nullptr) continue;
    const glm::mat4 pose = to_node * world_of(joint) * matrix_of(bone->mOffsetMatrix);
    for (const aiVertexWeight& weight : std::span(bone->mWeights, bone->mNumWeights)) {
      sums.at(weight.mVertexId) += weight.mWeight * pose;
    }
  }
  for (std::size_t i = 0; i < vertices.size(); ++i) {
    const float weight = sums[i][3][3];
    if (!(weight > 0)) continue;
    vertices[i].position = sums[i] * glm::vec4(vertices[i].position, 1) / weight;
    vertices[i].normal = glm::mat3(sums[i]) * vertices[i].normal;
  }
}

}  // namespace

glm::mat4 matrix_of(const aiMatrix4x4& matrix) {
  return glm::transpose(glm::make_mat4(&matrix.a1));
}

Color color_of(const Import& import, const aiColor4D& color) {
  const glm::vec3 rgb(color.r, color.g, color.b);
  return {import.format == ModelFormat::gltf ? glm::convertLinearToSRGB(rgb, 2.4F) : rgb, color.a};
}

Mesh import_mesh(const Import& import, const aiMesh& source, const aiNode& node,
                 const Mapping& mapping) {
  const aiVector3D* uvs =
      source.mTextureCoords[source.HasTextureCoords(mapping.set) ? mapping.set : 0];
  std::vector<Vertex> vertices(source.mNumVertices);
  for (std::size_t i = 0; i < vertices.size(); ++i) {
    vertices[i].position = vector_of(source.mVertices[i]);
    if (source.HasNormals()) vertices[i].normal = vector_of(source.mNormals[i]);
    if (!std::isfinite(glm::length(vertices[i].normal))) vertices[i].normal = {};
    if (uvs != nullptr) vertices[i].uv = mapping.transform * glm::vec3(uvs[i].x, 1 - uvs[i].y, 1);
    if (source.HasVertexColors(0)) vertices[i].color = color_of(import, source.mColors[0][i]);
  }
  if (source.HasBones()) bend(vertices, source, node, *import.scene->mRootNode);

  // The faces of one mesh have been made all alike.
  const unsigned corners = source.mFaces[0].mNumIndices;
  std::vector<std::uint32_t> indices;
  for (const aiFace& face : std::span(source.mFaces, source.mNumFaces)) {
    indices.insert(indices.end(), face.mIndices, face.mIndices + face.mNumIndices);
  }
  return {import.graphics, vertices, indices,
          corners == 1   ? Primitive::points
          : corners == 2 ? Primitive::lines
                         : Primitive::triangles};
}

}  // namespace gaso::scene
