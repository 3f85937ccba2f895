#include <assimp/GltfMaterial.h>
#include <assimp/material.h>

#include <algorithm>
#include <glm/common.hpp>

#include "base/error.hpp"
#include "base/read_number.hpp"
#include "base/text.hpp"
#include "scene/model/import.hpp"
#include "scene/texture_state.hpp"

namespace gaso::scene {
namespace {

namespace fs = std::filesystem;

// Models often hold a path from their maker's machine, where letter case did not matter.
std::optional<fs::path> find_picture(const fs::path& folder, std::string name) {
  std::ranges::replace(name, '\\', '/');
  std::error_code unknown;
  if (fs::is_regular_file(folder / name, unknown)) return folder / name;
  const std::string wanted = lower_case(fs::path(name).filename().string());
  for (const fs::path& place : {(folder / name).parent_path(), folder, folder / "textures"}) {
    for (const auto& entry : fs::directory_iterator(place.empty() ? "." : place, unknown)) {
      if (lower_case(entry.path().filename().string()) == wanted &&
          entry.is_regular_file(unknown)) {
        return entry.path();
      }
    }
  }
  return std::nullopt;
}

// glTF writes names as addresses, with %20 for a space.
std::string unescaped(std::string_view address) {
  std::string name;
  for (std::size_t i = 0; i < address.size(); ++i) {
    const bool may_escape = address[i] == '%' && i + 2 < address.size();
    const auto byte = may_escape ? read_digits(address.substr(i + 1, 2), 16) : std::nullopt;
    name += static_cast<char>(byte.value_or(address[i]));
    if (byte) i += 2;
  }
  return name;
}

Texture read_texture(const Import& import, const std::string& name) {
  if (const aiTexture* inside = import.scene->GetEmbeddedTexture(name.c_str())) {
    if (inside->mHeight != 0) {
      const Layout layout{
          static_cast<int>(inside->mWidth), static_cast<int>(inside->mHeight), {Channels::bgra}};
      return {import.graphics, packed_view(inside->pcData, layout)};
    }
    const std::string_view bytes(reinterpret_cast<const char*>(inside->pcData), inside->mWidth);
    return {import.graphics, decode_picture(bytes, std::string("inside.") + inside->achFormatHint)};
  }
  for (const std::string& spelling : {name, unescaped(name)}) {
    if (const auto file = find_picture(import.file.parent_path(), spelling)) {
      return Texture::load(import.graphics, *file);
    }
  }
  fail("it was not found; put it beside the model");
}

Texture texture_named(Import& import, const std::string& name) {
  const auto [found, is_new] = import.textures.try_emplace(name);
  try {
    if (is_new) found->second = read_texture(import, name);
  } catch (const Error& error) {
    import.note(fmt::format("is drawn without its texture '{}': {}", name, error.what()));
  }
  return found->second;
}

// assimp has v going up, and turns about the middle. Its own step for this misplaces glTF's turns.
glm::mat3x2 uv_matrix_of(const aiUVTransform& transform) {
  const float sine = std::sin(-transform.mRotation);
  const float cosine = std::cos(transform.mRotation);
  const glm::vec2 scale(transform.mScaling.x, transform.mScaling.y);
  return {scale.x * glm::vec2(cosine, -sine), scale.y * glm::vec2(sine, cosine),
          glm::vec2(transform.mTranslation.x - scale.x * (1 + sine - cosine) / 2,
                    1 - transform.mTranslation.y - scale.y * (3 - sine - cosine) / 2)};
}

class MaterialReader {
 public:
  MaterialReader(Import& import, const aiMaterial& source) : import_(import), source_(source) {}

  ImportedMaterial read() {
    Material material;
    material.color_map = map(aiTextureType_BASE_COLOR);
    if (!material.color_map.texture) material.color_map = map(aiTextureType_DIFFUSE);
    material.normal_map = map(aiTextureType_NORMALS);
    material.emissive_map = map(aiTextureType_EMISSIVE);
    material.emissive = color(AI_MATKEY_COLOR_EMISSIVE, Color(0));
    // Without its map, a surface would glow all over.
    if (!material.emissive_map.texture && has(aiTextureType_EMISSIVE)) material.emissive = {};
    material.color = color(AI_MATKEY_COLOR_DIFFUSE, {0.8F, 0.8F, 0.8F, 1});
    import_.format == ModelFormat::gltf ? read_physical(material) : read_phong(material);
    note_other_maps();
    return {material, mapping_.value_or(Mapping())};
  }

 private:
  template <class T>
  T get(const char* key, unsigned type, unsigned index, const T& fallback) const {
    T value = fallback;
    return source_.Get(key, type, index, value) == aiReturn_SUCCESS ? value : fallback;
  }
  Color color(const char* key, unsigned type, unsigned index, Color fallback) const {
    aiColor4D value;
    return source_.Get(key, type, index, value) == aiReturn_SUCCESS ? color_of(import_, value)
                                                                    : fallback;
  }
  bool has(aiTextureType type) const { return source_.GetTextureCount(type) > 0; }

  Map map(aiTextureType type) {
    const aiString name = get(AI_MATKEY_TEXTURE(type, 0), aiString());
    if (name.length == 0) return {};
    const auto wrap = [](int mode) {
      return mode == aiTextureMapMode_Mirror ? Wrap::mirror
             : mode == aiTextureMapMode_Wrap ? Wrap::repeat
                                             : Wrap::clamp;
    };
    const Mapping mapping{static_cast<unsigned>(get(AI_MATKEY_UVWSRC(type, 0), 0)),
                          uv_matrix_of(get(AI_MATKEY_UVTRANSFORM(type, 0), aiUVTransform()))};
    if (mapping_.value_or(mapping) != mapping) {
      import_.note("is drawn without the maps that need a second set of texture coordinates");
      return {};
    }
    mapping_ = mapping;
    return {texture_named(import_, name.C_Str()), wrap(get(AI_MATKEY_MAPPINGMODE_U(type, 0), 0)),
            wrap(get(AI_MATKEY_MAPPINGMODE_V(type, 0), 0)),
            get(AI_MATKEY_GLTF_MAPPINGFILTER_MAG(type, 0), 0) != GL_NEAREST};
  }

  void read_physical(Material& material) const {
    const float roughness = std::clamp(get(AI_MATKEY_ROUGHNESS_FACTOR, 0.5F), 0.25F, 1.0F);
    const float metal = std::clamp(get(AI_MATKEY_METALLIC_FACTOR, 0.0F), 0.0F, 1.0F);
    // The exponent whose highlight is as wide as that roughness makes it.
    material.shininess = 2 / std::pow(roughness, 4.0F) - 2;
    material.specular =
        (1 - roughness) * glm::mix(glm::vec3(0.6F), glm::vec3(material.color), metal);
    material.two_sided = get(AI_MATKEY_TWOSIDED, false);
    material.lit = get(AI_MATKEY_SHADING_MODEL, 0) != aiShadingMode_Unlit;
    material.cutoff = get(AI_MATKEY_GLTF_ALPHACUTOFF, material.cutoff);
    const std::string mode = get(AI_MATKEY_GLTF_ALPHAMODE, aiString()).C_Str();
    material.opacity = mode == "BLEND"  ? Opacity::blended
                       : mode == "MASK" ? Opacity::cutout
                                        : Opacity::opaque;
  }

  void read_phong(Material& material) const {
    // In FBX a texture takes the colour's place, and elsewhere black beside one is a slip.
    if (material.color_map.texture &&
        (import_.format == ModelFormat::fbx || glm::vec3(material.color) == glm::vec3(0))) {
      material.color = {1, 1, 1, material.color.a};
    }
    material.color.a *= get(AI_MATKEY_OPACITY, 1.0F);
    material.shininess = get(AI_MATKEY_SHININESS, 0.0F);
    material.specular = color(AI_MATKEY_COLOR_SPECULAR, Color(0));
    // A wide highlight is a weak one, since it spreads the same light.
    material.specular *=
        std::clamp(std::sqrt(std::max(material.shininess, 0.0F) / 128), 0.0F, 1.0F);
    material.opacity = material.color.a < 1 ? Opacity::blended : Opacity::cutout;
    // These formats do not say, and their files often have faces either way round.
    material.two_sided = true;
  }

  void note_other_maps() const {
    for (int type = aiTextureType_DIFFUSE; type <= AI_TEXTURE_TYPE_MAX; ++type) {
      const bool is_drawn = type == aiTextureType_DIFFUSE || type == aiTextureType_BASE_COLOR ||
                            type == aiTextureType_NORMALS || type == aiTextureType_EMISSIVE;
      if (is_drawn || !has(static_cast<aiTextureType>(type))) continue;
      import_.note(
          "has maps other than those of colour, normals and emission, which are not drawn");
    }
  }

  Import& import_;
  const aiMaterial& source_;
  std::optional<Mapping> mapping_;
};

}  // namespace

ImportedMaterial import_material(Import& import, const aiMaterial& source) {
  return MaterialReader(import, source).read();
}

}  // namespace gaso::scene
