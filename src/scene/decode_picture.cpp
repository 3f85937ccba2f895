// gaso's own formats, and TGA, which only models still use.
#include <stb_image.h>

#include <limits>

#include "pictures/formats.hpp"
#include "pictures/picture.hpp"
#include "scene/texture_state.hpp"

namespace gaso::scene {
namespace {

bool is_tga(std::string_view bytes, const std::filesystem::path& name) {
  // No format with a signature has these as its second and third bytes.
  return extension_of(name) == ".tga" && bytes.size() > 18 &&
         static_cast<unsigned char>(bytes[1]) <= 1 && static_cast<unsigned char>(bytes[2]) <= 11 &&
         bytes.size() <= std::numeric_limits<int>::max();
}

Image decode_tga(std::string_view bytes) {
  const auto* data = reinterpret_cast<const stbi_uc*>(bytes.data());
  int width = 0;
  int height = 0;
  int channels = 0;
  // A run stands for at most 128 pixels.
  if (stbi_info_from_memory(data, bytes.size(), &width, &height, &channels) != 0 &&
      std::int64_t{width} * height > 128 * std::ssize(bytes)) {
    pictures::fail_too_short_for(width, height);
  }
  stbi_uc* samples = stbi_load_from_memory(data, bytes.size(), &width, &height, &channels, 0);
  if (samples == nullptr) fail("the TGA file is damaged ({})", stbi_failure_reason());
  const std::shared_ptr<void> owner(samples, stbi_image_free);
  return {packed_view(samples, pictures::picture_layout(width, height, channels, SampleType::u8)),
          owner};
}

}  // namespace

Image decode_picture(std::string_view bytes, const std::filesystem::path& name) {
  if (is_tga(bytes, name)) return decode_tga(bytes);
  return pictures::codec_for_content(bytes).decode(bytes, {}).image;
}

}  // namespace gaso::scene
