#pragma once

#include <assimp/scene.h>

#include <filesystem>
#include <functional>
#include <memory>
#include <string>

namespace gaso::scene {

struct ReadScene {
  std::unique_ptr<aiScene> scene;
  std::string missing_materials;  // The name of a file of materials that was not found.
};

// Is told the size of each file before it is read.
using OpenedFile = std::function<void(std::size_t bytes)>;

// Only for the helper: some damage makes this write out of bounds, or take all memory.
ReadScene read_with_assimp(const std::filesystem::path& file, const OpenedFile& opened);

}  // namespace gaso::scene
