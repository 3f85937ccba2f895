// The formats that are left to FFmpeg.
#include <algorithm>
#include <array>
#include <cstdint>
#include <cstdlib>
#include <utility>

#include "colour/space.hpp"
#include "pictures/boxes.hpp"
#include "pictures/picture.hpp"
#include "video/module.hpp"
#include "video/video.hpp"

namespace gaso::pictures {
namespace {

using namespace std::string_view_literals;

struct Kind {
  std::string_view name;
  std::array<std::string_view, 1> extension;
  std::array<std::string_view, 2> signatures;
  bool lossy = false;
  video::StillType writer;  // It has no encoder if the format is only read.
};

constexpr auto kinds = std::to_array<Kind>({
    {.name = "JPEG XL",
     .extension = {".jxl"},
     .signatures = {"\xFF\x0A", "\0\0\0\x0CJXL "sv},
     .lossy = true,
     .writer = {.encoder = "libjxl", .deepest = SampleType::u16}},
    {.name = "GIF",
     .extension = {".gif"},
     .signatures = {"GIF87a", "GIF89a"},
     .writer = {"gif", "gif"}},
    {.name = "BMP",
     .extension = {".bmp"},
     .signatures = {"BM"},
     .writer = {.encoder = "bmp", .gray = true}},
    {.name = "QOI", .extension = {".qoi"}, .signatures = {"qoif"}, .writer = {"qoi"}},
    {.name = "DPX",
     .extension = {".dpx"},
     .signatures = {"SDPX", "XPDS"},
     .writer = {.encoder = "dpx", .deepest = SampleType::u16}},
    {"JPEG 2000", {".jp2"}, {"\0\0\0\x0CjP  "sv, "\xFF\x4F\xFF\x51"}},
    {"Photoshop", {".psd"}, {"8BPS"}},
    {"SGI", {".sgi"}, {"\x01\xDA"}},
    {"DDS", {".dds"}, {"DDS |"}},
});

bool has_signature_of(const Kind& kind, std::string_view start) {
  // Two letters alone could start a text, but a bitmap's header has zeros.
  if (kind.name == "BMP" && start.find('\0') == std::string_view::npos) return false;
  return std::ranges::any_of(kind.signatures, [&](auto signature) {
    return !signature.empty() && start.starts_with(signature);
  });
}

// What these formats may hold beside their pixels.
void note_what_is_passed_over(const Kind& kind, std::string_view file, Decoded& decoded) {
  if (kind.name == "JPEG XL" && file.starts_with('\0') &&
      has_any_part(file, {"Exif", "xml ", "brob", "jbrd"})) {
    decoded.left_out.emplace_back(
        "has EXIF, XMP or JPEG data, which FFmpeg does not read from JPEG XL");
  }
  // Every such file has them, so a note would be noise.
  if (kind.name == "DPX") {
    decoded.metadata.source.losses.emplace_back(
        "its header's fields, such as the time code, are not read");
  }
}

// Given part of these, FFmpeg makes up the rest and does not complain.
bool is_cut_off(const Kind& kind, std::string_view file) {
  if (kind.name == "QOI") return file.rfind("\0\0\0\0\0\0\0\1"sv) == std::string_view::npos;
  return kind.name == "JPEG 2000" && file.rfind("\xFF\xD9") == std::string_view::npos;
}

// FFmpeg clears a picture's memory before it looks for the samples.
void check_claimed_size(const Kind& kind, std::string_view file) {
  struct SizeFields {
    std::string_view name;
    std::size_t width_at;
    std::size_t height_at;
    std::size_t bytes;
    std::endian order;
  };
  constexpr auto all_fields =
      std::to_array<SizeFields>({{"BMP", 18, 22, 4, std::endian::little},
                                 {"GIF", 6, 8, 2, std::endian::little},
                                 {"DDS", 16, 12, 4, std::endian::little},
                                 {"QOI", 4, 8, 4, std::endian::big},
                                 {"SGI", 6, 8, 2, std::endian::big},
                                 {"Photoshop", 18, 14, 4, std::endian::big}});
  const auto* fields = std::ranges::find(all_fields, kind.name, &SizeFields::name);
  const bool is_early_bmp = kind.name == "BMP" && number_at(file, 14, 1) == 12;
  if (fields == all_fields.end() || is_early_bmp) return;
  // A bitmap's height is negative if its rows run downwards.
  const auto extent = [&](std::size_t at) {
    return std::abs(
        std::int64_t{static_cast<std::int32_t>(number_at(file, at, fields->bytes, fields->order))});
  };
  check_is_long_enough(file, extent(fields->width_at), extent(fields->height_at));
}

// FFmpeg 5.1 never returns from a JPEG XL file that ends in the first fields of a box.
std::string_view without_stump(const Kind& kind, std::string_view file) {
  if (kind.name != "JPEG XL" || !file.starts_with('\0')) return file;
  std::size_t end = 0;
  for_each_box(file, [&](std::string_view /*type*/, std::string_view content) {
    if (content.size() >= 4) end = content.end() - file.begin();
  });
  if (end == 0) fail_cut_off();
  return file.substr(0, end);
}

Decoded decode_as(const Kind& kind, std::string_view bytes) {
  if (is_cut_off(kind, bytes)) fail_cut_off();
  check_claimed_size(kind, bytes);
  video::Still still = video::ffmpeg().decode_still(without_stump(kind, bytes));
  Decoded decoded{std::move(still.image)};
  decoded.metadata.icc = std::move(still.icc);
  decoded.metadata.source.is_lossless = still.is_lossless;
  if (still.more_frames) decoded.left_out.emplace_back(animation_note);
  note_what_is_passed_over(kind, bytes, decoded);
  // Common writers mark every file as linear.
  if (kind.name == "QOI") decoded.image.tags().transfer = Transfer::unspecified;
  if (!decoded.metadata.icc.empty())
    decoded.image.tags() = colour::with_colours_of(decoded.image.tags(), {});
  return decoded;
}

Storage storage_in(const Kind& kind, const Layout& layout) {
  Format held;
  if (layout.format.has_alpha() && kind.writer.alpha) held.channels = Channels::rgba;
  if (layout.format.channels == Channels::gray && kind.writer.gray) held.channels = Channels::gray;
  if (layout.format.type != SampleType::u8) held.type = kind.writer.deepest;
  Storage storage =
      picture_storage(layout, {.name = kind.name, .deepest = held.type, .alpha = held.has_alpha()});
  if (const auto why = video::why_no_ffmpeg()) fail("{} needs FFmpeg: {}", kind.name, *why);
  storage.medium.format = held;
  storage.medium.holds_colour_tags = kind.name == "JPEG XL";
  if (kind.name == "GIF") {
    storage.notes.emplace_back("GIF holds 256 colours and no partial alpha; a .png file keeps all");
  }
  return storage;
}

template <std::size_t index>
constexpr Codec codec_of() {
  Codec codec{.name = kinds[index].name,
              .extensions = kinds[index].extension,
              .lossy = kinds[index].lossy,
              .can_be_lossless = kinds[index].name == "JPEG XL"};
  codec.recognises = [](std::string_view start) { return has_signature_of(kinds[index], start); };
  codec.decode = [](std::string_view bytes, const LoadOptions&) {
    return decode_as(kinds[index], bytes);
  };
  if (kinds[index].writer.encoder == nullptr) return codec;
  codec.storage_for = [](const Layout& layout) { return storage_in(kinds[index], layout); };
  codec.encode = [](const ConstView& image, OutputFile& file, const Encoding& encoding) {
    file.write(video::ffmpeg().encode_still(image, kinds[index].writer, encoding.quality));
  };
  return codec;
}

constexpr auto codecs_of_kinds = []<std::size_t... index>(std::index_sequence<index...>) {
  return std::array{codec_of<index>()...};
}(std::make_index_sequence<kinds.size()>());

}  // namespace

constinit const std::span<const Codec> ffmpeg_codecs = codecs_of_kinds;

}  // namespace gaso::pictures
