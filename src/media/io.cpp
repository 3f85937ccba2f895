#include "gaso/io.hpp"

#include <algorithm>
#include <array>

#include "base/text.hpp"
#include "image/layout.hpp"
#include "media/codec.hpp"
#include "media/picture.hpp"

namespace gaso {
namespace {

using namespace std::string_view_literals;
using media::Codec;
using Path = std::filesystem::path;

constexpr std::array codecs{&media::png_codec, &media::jpeg_codec, &media::npy_codec};
constexpr std::size_t signature_bytes = 16;

// Formats that are recognised only to say what they are.
struct Unsupported {
  std::string_view name;
  std::string_view signature;
  std::size_t offset = 0;
};

constexpr std::array<Unsupported, 12> unsupported{{
    {"a TIFF picture", "II*\0"sv},
    {"a TIFF picture", "MM\0*"sv},
    {"a GIF picture", "GIF8"},
    {"a WebP picture", "WEBP", 8},
    {"a BMP picture", "BM"},
    {"a PNM picture", "P5"},
    {"a PNM picture", "P6"},
    {"an MP4 video or a HEIF picture", "ftyp", 4},
    {"a Matroska video", "\x1A\x45\xDF\xA3"},
    {"an AVI video", "AVI ", 8},
    {"a Y4M video", "YUV4MPEG2"},
    {"a zip or .npz archive", "PK\3\4"},
}};

// Runs `work`, and puts the file's name before the cause of any failure.
template <class Work>
auto naming_file(std::string_view verb, const Path& path, Work work) {
  const auto message = [&](const Error& error) {
    return fmt::format("cannot {} '{}': {}", verb, path.string(), error.what());
  };
  try {
    return work();
  } catch (const InternalError&) {
    throw;
  } catch (const UsageError& error) {
    throw UsageError(message(error));
  } catch (const Error& error) {
    throw Error(message(error));
  }
}

const Codec& codec_for_content(std::string_view start) {
  if (start.empty()) fail("the file is empty");
  for (const Codec* codec : codecs) {
    if (start.starts_with(codec->signature)) return *codec;
    if (codec->signature.starts_with(start)) media::fail_cut_off();
  }
  for (const auto& [name, signature, offset] : unsupported) {
    if (start.size() > offset && start.substr(offset).starts_with(signature)) {
      fail("it is {}, which gaso cannot read yet; convert it to PNG, JPEG or .npy", name);
    }
  }
  fail("it is not a PNG, JPEG or .npy file");
}

const Codec& codec_for_name(const Path& path) {
  const std::string extension = lower_case(path.extension().string());
  if (extension.empty() && is_stream(path)) return media::png_codec;
  for (const Codec* codec : codecs) {
    if (std::ranges::count(codec->extensions, extension) > 0) return *codec;
  }
  fail<UsageError>("{}; end the name in .png, .jpg or .npy",
                   extension.empty() ? "no extension says which format to write"
                                     : fmt::format("gaso does not write {} files", extension));
}

struct SavePlan {
  const Codec* codec = nullptr;
  media::Storage storage;
};

SavePlan plan_save(const Layout& layout, const Path& path, const SaveOptions& options) {
  return naming_file("write", path, [&] {
    check_layout(layout);
    if (options.quality < 1 || options.quality > 100) {
      fail<UsageError>("the quality is {}, and must be from 1 to 100", options.quality);
    }
    const Codec& codec = codec_for_name(path);
    return SavePlan{&codec, codec.storage_for(layout)};
  });
}

}  // namespace

Image load(const Path& path, const LoadOptions& options) {
  InputFile file(path);
  std::string bytes;
  // The start comes first, so that a large file of another kind is not read in vain.
  file.append_to(bytes, signature_bytes);
  const Codec* codec = naming_file("read", path, [&] { return &codec_for_content(bytes); });
  file.append_to(bytes);
  media::Decoded decoded = naming_file("read", path, [&] { return codec->decode(bytes, options); });
  if (options.axes != Axes::hwc && codec != &media::npy_codec) {
    decoded.notes.emplace_back("is a picture and not a .npy array, so its layout cannot be chosen");
  }
  if (options.notes != nullptr) {
    for (const std::string& note : decoded.notes) {
      options.notes->push_back(fmt::format("'{}' {}", path.string(), note));
    }
  }
  return std::move(decoded.image);
}

std::vector<std::string> check_save(const Layout& layout, const Path& path,
                                    const SaveOptions& options) {
  SavePlan plan = plan_save(layout, path, options);
  check_output(path, {.replace = options.replace});
  return std::move(plan.storage.notes);
}

std::vector<std::string> save(const ConstView& image, const Path& path,
                              const SaveOptions& options) {
  naming_file("write", path, [&] {
    check_view(image, "the image");
    if (image.device.kind != Device::Kind::cpu) {
      fail<UsageError>("the image is on {}; fetch it with copy_to(Device::cpu(), image)",
                       image.device.name());
    }
  });
  SavePlan plan = plan_save(image.layout, path, options);
  OutputFile file(path, {.replace = options.replace});
  if (plan.storage.format == image.layout.format) {
    plan.codec->encode(image, file, options);
  } else {
    plan.codec->encode(media::convert_picture(image, plan.storage.format), file, options);
  }
  file.commit();
  return std::move(plan.storage.notes);
}

}  // namespace gaso
