#include "pictures/load.hpp"

#include "base/naming_file.hpp"
#include "colour/profiles.hpp"
#include "gaso/io.hpp"
#include "image/layout.hpp"
#include "pictures/exif.hpp"
#include "pictures/formats.hpp"
#include "pictures/orientation.hpp"
#include "pictures/xmp.hpp"

namespace gaso {
namespace {

void apply_orientation(pictures::Decoded& decoded) {
  Metadata::Content& metadata = decoded.metadata;
  const int orientation = pictures::orientation_of(decoded);
  if (!decoded.is_upright)
    decoded.image = pictures::turn_upright(std::move(decoded.image), orientation);
  if (pictures::turn_of(orientation).transposes)
    std::swap(metadata.dots_across, metadata.dots_down);
  pictures::set_exif_upright(metadata.exif);

  pictures::Xmp xmp(metadata.xmp);
  if (xmp.is_damaged())
    decoded.left_out.emplace_back("has XMP data that is damaged, and is not read");
  xmp.set_number("Orientation", 1);
  metadata.xmp = xmp.text();
}

// What a decoder has tagged overrules the profile, as PNG's cICP does.
void tag_with_profile(pictures::Decoded& decoded) {
  Tags& tags = decoded.image.tags();
  const std::string& icc = decoded.metadata.icc;
  if (!colour::says_the_same_of_colours(tags, {})) return;
  if (colour::is_profile_for(icc, true) || colour::is_profile_for(icc, false)) {
    tags.profile = IccProfile(icc);
  } else if (!icc.empty()) {
    decoded.left_out.emplace_back("has an ICC profile for neither gray nor RGB, which is not read");
  } else if (pictures::exif_says_adobe_rgb(decoded.metadata.exif)) {
    tags.profile = colour::make_profile(
        {{{0.64, 0.33}, {0.21, 0.71}, {0.15, 0.06}, {0.3127, 0.329}}}, 563.0 / 256);
  }
  if (!tags.profile || !is_float(decoded.image.layout().format.type)) return;
  const std::optional<colour::Space> space = colour::space_of(tags);
  if (space && space->curves[1].named == Transfer::linear) tags.transfer = Transfer::linear;
}

void describe_source(pictures::Decoded& decoded, const pictures::Codec& codec,
                     const std::filesystem::path& path) {
  pictures::Source& source = decoded.metadata.source;
  std::error_code unknown;
  source.path = std::filesystem::absolute(path, unknown);
  source.format = codec.name;
  source.layout = decoded.image.layout();
  source.is_picture = &codec != &pictures::npy_codec;
  source.is_lossless |= !codec.lossy;
  for (const std::string& note : decoded.left_out) source.losses.push_back("it " + note);
}

}  // namespace

void pictures::note_trailing_data(std::string_view rest, Decoded& decoded) {
  using namespace std::string_view_literals;
  if (rest.find_first_not_of("\0\xFF \r\n\x1A"sv) == std::string_view::npos) return;
  decoded.left_out.push_back(
      has_part(rest, "ftyp")
          ? "has a video after its picture, which is not read"
          : fmt::format("has {} more bytes after its picture, which are not read", rest.size()));
}

int pictures::orientation_of(const Decoded& decoded) {
  return decoded.orientation != 0 ? decoded.orientation : exif_orientation(decoded.metadata.exif);
}

Image load(const std::filesystem::path& path, const LoadOptions& options) {
  InputFile file(path);
  std::string bytes;
  // The start comes first, so that a large file of another kind is not read in vain.
  file.append_to(bytes, pictures::signature_bytes);
  naming_file("read", path, [&] { return &pictures::codec_for_content(bytes); });
  file.append_to(bytes);
  return pictures::load_bytes(bytes, path, options);
}

Image decode(std::string_view bytes, const LoadOptions& options) {
  return pictures::load_bytes(bytes, "the bytes", options);
}

Image pictures::load_bytes(std::string_view bytes, const std::filesystem::path& path,
                           const LoadOptions& options, const OtherDecoder& other) {
  const Codec* codec = naming_file("read", path, [&] { return &codec_for_content(bytes); });
  pictures::Decoded decoded = naming_file("read", path, [&] {
    std::optional<Decoded> found = other ? other(bytes) : std::nullopt;
    return found ? std::move(*found) : codec->decode(bytes, options);
  });
  if (options.palette_indices && codec != &png_codec && codec != &npy_codec &&
      decoded.image.layout().format.channel_count() > 1)
    fail(
        "cannot read '{}' as indices: it is {} in colour, and only a PNG's palette can be left out",
        path.string(), codec->name);
  if (options.upright) apply_orientation(decoded);
  tag_with_profile(decoded);
  describe_source(decoded, *codec, path);
  if (options.axes != Axes::hwc && decoded.metadata.source.is_picture) {
    decoded.notes.emplace_back("is a picture and not a .npy array, so its layout cannot be chosen");
  }

  decoded.image.metadata() =
      Metadata(std::make_shared<Metadata::Content>(std::move(decoded.metadata)));
  if (options.metadata != nullptr) *options.metadata = decoded.image.metadata();
  if (options.notes != nullptr) {
    for (const auto* notes : {&decoded.left_out, &decoded.notes}) {
      for (const std::string& note : *notes)
        options.notes->push_back(fmt::format("'{}' {}", path.string(), note));
    }
  }
  return std::move(decoded.image);
}

}  // namespace gaso
