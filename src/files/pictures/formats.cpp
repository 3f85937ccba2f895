#include "pictures/formats.hpp"

#include <algorithm>
#include <array>
#include <vector>

namespace gaso::pictures {
namespace {

const std::vector<const Codec*>& all_codecs() {
  static const std::vector<const Codec*> codecs = [] {
    std::vector<const Codec*> list{&png_codec, &jpeg_codec, &tiff_codec, &webp_codec, &npy_codec};
    for (const Codec& codec : pnm_codecs) list.push_back(&codec);
    list.insert(list.end(), {&pfm_codec, &exr_codec, &avif_codec, &heic_codec});
    for (const Codec& codec : ffmpeg_codecs) list.push_back(&codec);
    return list;
  }();
  return codecs;
}

// Formats that are recognised only to say what they are.
struct Unsupported {
  std::string_view name;
  std::string_view signature;
  std::size_t offset = 0;
};

constexpr std::array<Unsupported, 5> unsupported{{
    {"an MP4 video or a camera's raw file", "ftyp", 4},
    {"a Matroska video", "\x1A\x45\xDF\xA3"},
    {"an AVI video", "AVI ", 8},
    {"a Y4M video", "YUV4MPEG2"},
    {"a zip or .npz archive", "PK\3\4"},
}};

}  // namespace

const Codec* find_codec_for_content(std::string_view bytes) {
  if (bytes.empty()) return nullptr;
  const std::string_view start = bytes.substr(0, signature_bytes);
  for (const Codec* codec : all_codecs()) {
    if (codec->recognises != nullptr && codec->recognises(start)) return codec;
  }
  return nullptr;
}

const Codec* find_codec_for_name(const std::filesystem::path& path) {
  const std::string extension = extension_of(path);
  for (const Codec* codec : all_codecs()) {
    if (std::ranges::count(codec->extensions, extension) > 0) return codec;
  }
  return nullptr;
}

const Codec& codec_for_content(std::string_view bytes) {
  if (bytes.empty()) fail("the file is empty");
  if (const Codec* codec = find_codec_for_content(bytes)) return *codec;
  for (const auto& [name, signature, offset] : unsupported) {
    if (bytes.size() > offset && bytes.substr(offset).starts_with(signature)) {
      fail("it is {}, which gaso cannot read as a picture", name);
    }
  }
  fail("it is not a picture of a kind that gaso reads, such as PNG, JPEG, TIFF, WebP or .npy");
}

const Codec& codec_for_name(const std::filesystem::path& path) {
  const std::string extension = extension_of(path);
  if (extension.empty() && is_stream(path)) return png_codec;
  const Codec* named = find_codec_for_name(path);
  if (named != nullptr && named->encode != nullptr) return *named;
  std::string choices;
  for (const Codec* codec : all_codecs()) {
    if (codec->encode != nullptr) choices += fmt::format(" {}", codec->extensions.front());
  }
  fail<UsageError>("{}; end the name in one of{}",
                   extension.empty() ? "no extension says which format to write"
                                     : fmt::format("gaso does not write {} files", extension),
                   choices);
}

}  // namespace gaso::pictures
