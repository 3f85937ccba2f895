#include "gaso/io.hpp"

#include <memory>
#include <utility>

#include "base/naming_file.hpp"
#include "image/layout.hpp"
#include "media/exif.hpp"
#include "media/formats.hpp"
#include "media/orientation.hpp"
#include "media/picture.hpp"

namespace gaso {
namespace {

using media::Codec;
using Path = std::filesystem::path;

struct SavePlan {
  const Codec* codec = nullptr;
  media::Storage storage;
  media::Encoding encoding;
};

SavePlan plan_save(const Layout& layout, const Path& path, const SaveOptions& options) {
  return naming_file("write", path, [&] {
    check_layout(layout);
    if (options.quality < 1 || options.quality > 100) {
      fail<UsageError>("the quality is {}, and must be from 1 to 100", options.quality);
    }
    const Codec& codec = media::codec_for_name(path);
    SavePlan plan{.codec = &codec, .encoding = {.quality = options.quality}};
    plan.storage = codec.storage_for(layout);
    Layout stored = layout;
    stored.format = plan.storage.format;
    const Metadata::Content* given = options.metadata.content();
    plan.encoding.metadata =
        media::fit_metadata(given != nullptr ? *given : Metadata::Content(), stored, codec.name,
                            plan.storage.room, plan.storage.notes);
    return plan;
  });
}

void apply_orientation(media::Decoded& decoded) {
  const int orientation = decoded.orientation != 0 ? decoded.orientation
                                                   : media::exif_orientation(decoded.metadata.exif);
  decoded.image = media::turn_upright(std::move(decoded.image), orientation);
  media::mark_upright(decoded.metadata, orientation);
}

void note_losses(media::Decoded& decoded, const Codec& codec, const LoadOptions& options) {
  if (options.metadata == nullptr && !decoded.metadata.icc.empty()) {
    decoded.notes.emplace_back(
        "has an ICC colour profile, which is not applied; unless it is sRGB, colours will look "
        "different");
  } else if (options.metadata == nullptr && !decoded.metadata.png_colour.empty()) {
    decoded.notes.emplace_back(
        "declares a gamma or colour space other than sRGB, which is not applied, so colours will "
        "look different");
  }
  if (decoded.metadata.animated) {
    decoded.notes.emplace_back(
        "is animated; only its first picture is read, and the other frames are lost");
  }
  if (options.axes != Axes::hwc && &codec != &media::npy_codec) {
    decoded.notes.emplace_back("is a picture and not a .npy array, so its layout cannot be chosen");
  }
}

}  // namespace

Image load(const Path& path, const LoadOptions& options) {
  InputFile file(path);
  std::string bytes;
  // The start comes first, so that a large file of another kind is not read in vain.
  file.append_to(bytes, media::signature_bytes);
  const Codec* codec = naming_file("read", path, [&] { return &media::codec_for_content(bytes); });
  file.append_to(bytes);
  media::Decoded decoded = naming_file("read", path, [&] { return codec->decode(bytes, options); });
  apply_orientation(decoded);
  note_losses(decoded, *codec, options);
  if (options.metadata != nullptr) {
    decoded.metadata.tags = decoded.image.tags();
    *options.metadata = Metadata(std::make_shared<Metadata::Content>(std::move(decoded.metadata)));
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
    plan.codec->encode(image, file, plan.encoding);
  } else {
    plan.codec->encode(media::convert_picture(image, plan.storage.format), file, plan.encoding);
  }
  file.commit();
  return std::move(plan.storage.notes);
}

}  // namespace gaso
