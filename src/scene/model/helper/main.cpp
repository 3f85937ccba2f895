// gaso-read-model FILE reads a model with limits on its memory and time, so that no other program
// parses the file. It is no sandbox.
//
// If it survives, it prints a CBOR map. That has either an "error", or the "scene" in assimp's own
// binary format, beside what that format leaves out.
#include <sys/resource.h>
#include <unistd.h>

#include <algorithm>
#include <assimp/Exporter.hpp>
#include <fstream>
#include <iostream>
#include <nlohmann/json.hpp>
#include <span>

#include "base/error.hpp"
#include "scene/model/assimp_reader.hpp"

namespace {

using nlohmann::json;

void limit(decltype(RLIMIT_AS) resource, rlim_t most) {
  rlimit limits{};
  getrlimit(resource, &limits);
  limits.rlim_cur = std::min(most, limits.rlim_max);
  setrlimit(resource, &limits);
}

// The format cannot hold every kind, and gaso reads none.
void drop_metadata(aiNode& node) {
  delete std::exchange(node.mMetaData, nullptr);
  for (aiNode* child : std::span(node.mChildren, node.mNumChildren)) drop_metadata(*child);
}

json answer_for(const gaso::scene::ReadScene& read) {
  const aiScene& scene = *read.scene;
  int up_axis = 1;
  int up_sign = 1;
  if (scene.mMetaData != nullptr) {
    scene.mMetaData->Get("UpAxis", up_axis);
    scene.mMetaData->Get("UpAxisSign", up_sign);
  }
  std::vector<std::string> texture_names;
  for (const aiTexture* texture : std::span(scene.mTextures, scene.mNumTextures))
    texture_names.emplace_back(texture->mFilename.C_Str());

  if (scene.mRootNode == nullptr) gaso::fail("it has nothing to draw");
  drop_metadata(*scene.mRootNode);
  Assimp::Exporter exporter;
  const aiExportDataBlob* blob = exporter.ExportToBlob(&scene, "assbin");
  if (blob == nullptr) gaso::fail("{}", exporter.GetErrorString());
  const auto* bytes = static_cast<const std::uint8_t*>(blob->data);
  return {{"scene", json::binary(std::vector(bytes, bytes + blob->size))},
          {"texture_names", texture_names},
          {"missing_materials", read.missing_materials},
          {"up_axis", up_axis},
          {"up_sign", up_sign}};
}

json read_within_limits(const char* file) {
  limit(RLIMIT_CORE, 0);
  std::size_t pages_at_start = 0;
  std::ifstream("/proc/self/statm") >> pages_at_start;
  std::size_t input_bytes = 0;
  try {
    return answer_for(gaso::scene::read_with_assimp(file, [&](std::size_t bytes) {
      input_bytes += bytes;
      // Compressed geometry can grow a hundredfold.
      if (pages_at_start != 0)
        limit(RLIMIT_AS, pages_at_start * getpagesize() + (1 << 30) + 256 * input_bytes);
      limit(RLIMIT_CPU, 30 + input_bytes / 100'000);
    }));
  } catch (const std::exception& error) {
    return {{"error", error.what()}};
  }
}

}  // namespace

// NOLINTNEXTLINE(bugprone-exception-escape): its caller takes any crash for damage.
int main(int count, char** words) {
  if (count != 2) return 2;
  json::to_cbor(read_within_limits(words[1]), std::cout);
}
