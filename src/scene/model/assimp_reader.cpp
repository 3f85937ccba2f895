#include "scene/model/assimp_reader.hpp"

#include <assimp/DefaultIOSystem.h>
#include <assimp/MemoryIOWrapper.h>
#include <assimp/config.h>
#include <assimp/postprocess.h>

#include <assimp/Importer.hpp>
#include <list>
#include <span>

#include "base/error.hpp"
#include "base/files.hpp"
#include "base/text.hpp"

namespace gaso::scene {
namespace {

namespace fs = std::filesystem;

class ModelFiles : public Assimp::DefaultIOSystem {
 public:
  explicit ModelFiles(OpenedFile opened) : opened_(std::move(opened)) {}

  Assimp::IOStream* Open(const char* name, const char* mode) override {
    std::unique_ptr<Assimp::IOStream> stream(DefaultIOSystem::Open(name, mode));
    if (stream && opened_) opened_(stream->FileSize());
    const bool is_materials = extension_of(name) == ".mtl";
    // It tries several names for each library.
    if (is_materials && (stream || missing_materials.empty()))
      missing_materials = stream ? "" : fs::path(name).filename();
    if (!stream || !(is_materials || extension_of(name) == ".obj")) return stream.release();

    // Its reader of OBJ knows no byte-order mark.
    unsigned char first = 0;
    stream->Read(&first, 1, 1);
    stream->Seek(0, aiOrigin_SET);
    if (first < 0xEF) return stream.release();
    const std::string& text = texts_.emplace_back(read_text_file(name, Limit::memory));
    return new Assimp::MemoryIOStream(reinterpret_cast<const std::uint8_t*>(text.data()),
                                      text.size());
  }

  // assimp goes on without them, and says so only in its log.
  std::string missing_materials;

 private:
  OpenedFile opened_;
  std::list<std::string> texts_;
};

// assimp reads a cloud of points as a mesh without faces, which its own later steps refuse.
void give_points_faces(const aiScene& scene) {
  for (aiMesh* mesh : std::span(scene.mMeshes, scene.mNumMeshes)) {
    if (mesh == nullptr || mesh->mFaces != nullptr || !mesh->HasPositions()) continue;
    mesh->mPrimitiveTypes = aiPrimitiveType_POINT;
    mesh->mFaces = new aiFace[mesh->mNumVertices];
    mesh->mNumFaces = mesh->mNumVertices;
    for (unsigned i = 0; i < mesh->mNumFaces; ++i) {
      mesh->mFaces[i].mIndices = new unsigned[1]{i};
      mesh->mFaces[i].mNumIndices = 1;
    }
  }
}

}  // namespace

ReadScene read_with_assimp(const fs::path& file, const OpenedFile& opened) {
  Assimp::Importer importer;
  auto* files = new ModelFiles(opened);  // The importer owns it.
  importer.SetIOHandler(files);
  importer.SetPropertyBool(AI_CONFIG_IMPORT_FBX_PRESERVE_PIVOTS, false);
  importer.SetPropertyBool(AI_CONFIG_IMPORT_NO_SKELETON_MESHES, true);
#ifdef AI_CONFIG_IMPORT_FBX_IGNORE_UP_DIRECTION
  importer.SetPropertyBool(AI_CONFIG_IMPORT_FBX_IGNORE_UP_DIRECTION, true);
#endif
  const aiScene* result = nullptr;
  if (const aiScene* scene = importer.ReadFile(file.string(), 0)) {
    give_points_faces(*scene);
    result = importer.ApplyPostProcessing(aiProcess_ValidateDataStructure | aiProcess_Triangulate |
                                          aiProcess_SortByPType | aiProcess_GenUVCoords);
  }
  if (result == nullptr) fail("it is damaged or incomplete ({})", importer.GetErrorString());
  return {std::unique_ptr<aiScene>(importer.GetOrphanedScene()), files->missing_materials};
}

}  // namespace gaso::scene
