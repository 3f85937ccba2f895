#include "pictures/load.hpp"

#include "base/limits.hpp"
#include "base/naming_file.hpp"
#include "colour/profiles.hpp"
#include "gaso/io.hpp"
#include "image/layout.hpp"
#include "image/memory.hpp"
#include "pictures/exif.hpp"
#include "pictures/formats.hpp"
#include "pictures/orientation.hpp"
#include "pictures/xmp.hpp"

namespace gaso {
namespace {

void check_metadata_size(const Metadata::Content& metadata) {
  std::size_t bytes =
      metadata.icc.size() + metadata.exif.size() + metadata.xmp.size() + metadata.iptc.size();
  for (const pictures::Text& text : metadata.texts) bytes += text.key.size() + text.value.size();
  check_limit(Limit::metadata_bytes, static_cast<std::int64_t>(bytes), "a picture");
}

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

void pictures::read_picture_file(const std::filesystem::path& path, std::string& bytes) {
  InputFile file(path);
  const std::int64_t size = file.size().value_or(0);
  bytes.clear();
  file.append_to(bytes, signature_bytes);
  const auto check = [&](std::int64_t needed) {
    naming_file("read", path, [&] {
      codec_for_content(bytes);
      check_host_memory(needed);
    });
  };
  check(size);
  // A pipe may never end.
  file.append_to(bytes, limit_of(Limit::memory));
  if (size == 0) check(std::ssize(bytes));
}

Image load(const std::filesystem::path& path, const LoadOptions& options) {
  std::string bytes;
  pictures::read_picture_file(path, bytes);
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
    if (!found) found = codec->decode(bytes, options);
    check_metadata_size(found->metadata);
    return std::move(*found);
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
