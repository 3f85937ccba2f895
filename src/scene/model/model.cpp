#include "gaso/scene/model.hpp"

#include <glm/ext/matrix_transform.hpp>
#include <numbers>
#include <span>

#include "base/error.hpp"
#include "base/files.hpp"
#include "base/lists.hpp"
#include "scene/model/import.hpp"

namespace gaso::scene {
namespace {

namespace fs = std::filesystem;

// What scale, rotation and translation cannot express stays in the offset.
void place(Node& node, const aiMatrix4x4& source) {
  aiVector3D scale;
  aiQuaternion rotation;
  aiVector3D translation;
  source.Decompose(scale, rotation, translation);
  node.translation = {translation.x, translation.y, translation.z};
  const glm::mat4 linear = glm::mat3(matrix_of(source));
  const glm::quat turn(rotation.w, rotation.x, rotation.y, rotation.z);
  if (!std::isnormal(scale.x * scale.y * scale.z) || !std::isnormal(glm::length(turn))) {
    node.offset = linear;
    return;
  }
  node.rotation = glm::normalize(turn);
  node.scale = {scale.x, scale.y, scale.z};
  node.offset = glm::scale(glm::mat4(1), 1.0F / node.scale) *
                glm::mat4_cast(glm::conjugate(node.rotation)) * linear;
}

class TreeBuilder {
 public:
  explicit TreeBuilder(Import& import) : import_(import) {}

  void fill(Node& node, const aiNode& source) {
    node.name = source.mName.C_Str();
    place(node, source.mTransformation);
    for (const unsigned index : std::span(source.mMeshes, source.mNumMeshes)) {
      node.parts.push_back(part(index, source));
    }
    for (const aiNode* child : std::span(source.mChildren, source.mNumChildren))
      fill(node.add(), *child);
  }

 private:
  Part part(unsigned index, const aiNode& node) {
    const aiMesh& mesh = *import_.scene->mMeshes[index];
    if (const auto found = parts_.find(index); found != parts_.end() && !mesh.HasBones()) {
      return found->second;
    }
    const auto [material, mapping] =
        import_material(import_, *import_.scene->mMaterials[mesh.mMaterialIndex]);
    Part made{import_mesh(import_, mesh, node, mapping), material};
    parts_.insert_or_assign(index, made);
    return made;
  }

  Import& import_;
  std::map<unsigned, Part> parts_;
};

glm::quat standing_up(int axis, int sign) {
  const float quarter = (sign < 0 ? -0.5F : 0.5F) * std::numbers::pi_v<float>;
  if (axis == 0) return glm::angleAxis(quarter, glm::vec3(0, 0, 1));
  return glm::angleAxis(axis == 2 ? -quarter : sign < 0 ? 2 * quarter : 0, glm::vec3(1, 0, 0));
}

std::unique_ptr<Node> read_tree(Import& import) {
  const std::unique_ptr<aiScene> scene = read_scene(import);
  import.scene = scene.get();
  if (import.scene->HasAnimations()) import.note("has animations, which are not played");

  // The root is the user's to move, so the file's own is below it.
  auto tree = std::make_unique<Node>();
  tree->offset = glm::mat4_cast(standing_up(import.up_axis, import.up_sign));
  TreeBuilder(import).fill(tree->add(), *import.scene->mRootNode);
  if (tree->bounds().empty()) fail("it has nothing to draw");
  return tree;
}

void copy_into(Node& to, const Node& from) {
  to.name = from.name;
  to.offset = from.offset;
  to.scale = from.scale;
  to.rotation = from.rotation;
  to.translation = from.translation;
  to.parts = from.parts;
  for (const auto& child : from.children()) copy_into(to.add(), *child);
}

}  // namespace

std::optional<ModelFormat> format_of(const fs::path& file) {
  const std::string extension = extension_of(file);
  if (extension == ".gltf" || extension == ".glb") return ModelFormat::gltf;
  if (extension == ".obj") return ModelFormat::obj;
  if (extension == ".fbx") return ModelFormat::fbx;
  if (extension == ".x") return ModelFormat::directx;
  return std::nullopt;
}

void Import::note(const std::string& text) {
  find_or_add(notes, fmt::format("'{}' {}", file.string(), text));
}

Model::Model(const Graphics& graphics, const fs::path& file) {
  const std::optional<ModelFormat> format = format_of(file);
  if (!format) {
    fail<UsageError>("'{}' is not named as a model; use .gltf, .glb, .obj, .fbx or .x",
                     file.string());
  }
  const std::string start = read_file(file, 1);  // For the usual message if it cannot be read.
  Import import{graphics, file, *format};
  try {
    if (start.empty()) fail("the file is empty");
    tree_ = read_tree(import);
  } catch (const Error& error) {
    fail("cannot read the model '{}': {}", file.string(), error.what());
  }
  notes_ = std::move(import.notes);
}

bool Model::is_named_by(const fs::path& file) { return format_of(file).has_value(); }

std::unique_ptr<Node> Model::instance() const {
  auto tree = std::make_unique<Node>();
  copy_into(*tree, *tree_);
  return tree;
}

}  // namespace gaso::scene
