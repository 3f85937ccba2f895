// One file format. To add one, write its Codec in a file of its own and list it in formats.cpp.
#pragma once

#include <array>
#include <span>
#include <string>
#include <string_view>
#include <vector>

#include "base/error.hpp"
#include "base/files.hpp"
#include "gaso/io.hpp"
#include "media/metadata.hpp"

namespace gaso::media {

// How a format would hold an image.
struct Storage {
  Format format;  // What the samples are converted to before they are encoded.
  std::vector<std::string> notes;
  MetadataRoom room;
};

// The picture as it is stored. io.cpp turns it upright.
struct Decoded {
  Image image;
  std::vector<std::string> notes;  // What was left out, each to follow the file's name.
  Metadata::Content metadata;
  int orientation = 0;  // As in EXIF, which decides if this is 0.
};

struct Encoding {
  int quality = 0;
  Metadata::Content metadata;  // All of it fits.
};

// Errors of `decode` and `storage_for` give the cause and the way out; io.cpp names the file.
struct Codec {
  std::string_view name;
  std::span<const std::string_view> extensions;  // In lower case, with the dot.
  bool lossy = false;
  bool (*recognises)(std::string_view start) = nullptr;
  Decoded (*decode)(std::string_view bytes, const LoadOptions& options) = nullptr;
  // These two are null for a format that is only read.
  Storage (*storage_for)(const Layout& layout) = nullptr;
  void (*encode)(const ConstView& image, OutputFile& file, const Encoding& encoding) = nullptr;
};

// By the number of channels, less one.
inline constexpr std::array channels_by_count{Channels::gray, Channels::graya, Channels::rgb,
                                              Channels::rgba};

extern const Codec png_codec;
extern const Codec jpeg_codec;
extern const Codec tiff_codec;
extern const Codec webp_codec;
extern const std::array<Codec, 5> pnm_codecs;
extern const Codec pfm_codec;
extern const Codec npy_codec;
extern const std::span<const Codec> ffmpeg_codecs;

// Whether a file that starts so has this signature, or is cut off within it.
inline bool has_signature(std::string_view start, std::string_view signature) {
  return start.starts_with(signature) || signature.starts_with(start);
}

[[noreturn]] inline void fail_cut_off() { fail("the file is cut off; fetch or write it again"); }

// Decoders check this before allocating, so that a few bytes cannot ask for terabytes.
[[noreturn]] inline void fail_too_short_for(std::int64_t width, std::int64_t height) {
  fail("the file is cut off or damaged: it is too short for the {}x{} pixels that it claims", width,
       height);
}

}  // namespace gaso::media
