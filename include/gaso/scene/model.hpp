#pragma once

#include <filesystem>
#include <memory>
#include <string>
#include <vector>

#include "gaso/scene/node.hpp"

namespace gaso::scene {

// A file of glTF, OBJ, FBX or DirectX, with its textures. Cheap to copy.
class Model {
 public:
  // Throws if the file is damaged, or has nothing to draw.
  Model(const Graphics& graphics, const std::filesystem::path& file);
  // Whether its extension is that of a format of models.
  static bool is_named_by(const std::filesystem::path& file);

  // A tree of its own, with the file's names and materials. All share the meshes and textures.
  std::unique_ptr<Node> instance() const;
  // What the file has or names that will not be drawn, such as a texture that was not found.
  const std::vector<std::string>& notes() const { return notes_; }

 private:
  std::vector<std::string> notes_;
  std::shared_ptr<const Node> tree_;
};

}  // namespace gaso::scene
