// What the parts of a model's loading share.
#pragma once

#include <assimp/scene.h>

#include <filesystem>
#include <glm/mat3x2.hpp>
#include <glm/mat4x4.hpp>
#include <map>
#include <memory>
#include <optional>
#include <string>
#include <vector>

#include "gaso/scene/mesh.hpp"

namespace gaso::scene {

enum class ModelFormat : std::uint8_t { gltf, obj, fbx, directx };

std::optional<ModelFormat> format_of(const std::filesystem::path& file);

struct Import {
  // Each is kept once.
  void note(const std::string& text);

  Graphics graphics;
  std::filesystem::path file;
  ModelFormat format;
  const aiScene* scene = nullptr;
  int up_axis = 1;  // Only FBX names another.
  int up_sign = 1;
  std::vector<std::string> notes;
  std::map<std::string, Texture> textures;  // By the file's name for them; empty if unreadable.
};

// Which of a mesh's sets of texture coordinates a material uses, and how it moves them.
struct Mapping {
  unsigned set = 0;
  glm::mat3x2 transform{1};

  bool operator==(const Mapping&) const = default;
};

struct ImportedMaterial {
  Material material;
  Mapping mapping;
};

// With faces of one kind in each mesh, and none of over three corners.
std::unique_ptr<aiScene> read_scene(Import& import);
ImportedMaterial import_material(Import& import, const aiMaterial& source);
// Bones bend the mesh to the pose in which the file has them.
Mesh import_mesh(const Import& import, const aiMesh& source, const aiNode& node,
                 const Mapping& mapping);

glm::mat4 matrix_of(const aiMatrix4x4& matrix);
// glTF gives colours in linear light, and the others in sRGB.
Color color_of(const Import& import, const aiColor4D& color);

}  // namespace gaso::scene
