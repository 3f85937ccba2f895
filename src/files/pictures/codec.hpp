// One file format. To add one, write its Codec in a file of its own and list it in formats.cpp.
#pragma once

#include <array>
#include <span>
#include <string>
#include <string_view>
#include <vector>

#include <algorithm>
#include "base/error.hpp"
#include "base/file_bytes.hpp"
#include "base/files.hpp"
#include "gaso/io.hpp"
#include "image/medium.hpp"
#include "pictures/metadata.hpp"
#include "pictures/rows.hpp"

namespace gaso::pictures {

// How a format would hold an image.
struct Storage {
  Medium medium;  // Samples are converted to its format before they are encoded.
  std::vector<std::string> notes;
  MetadataRoom room;
};

// The picture as it is stored. load.cpp turns it upright, and tags it with its profile.
struct Decoded {
  Image image;
  // Each of these follows the file's name, as "has layers, which are not read" does.
  std::vector<std::string> left_out;  // What writing the picture again would not bring back.
  std::vector<std::string> notes;
  Metadata::Content metadata;
  int orientation = 0;      // As in EXIF, which decides if this is 0.
  bool is_upright = false;  // The decoder has turned it already.
};

// A picture whose samples have yet to be read. Its image has only a layout.
struct Opened {
  Decoded decoded;
  std::unique_ptr<RowReader> rows;  // Null for a kind that can only be decoded whole.
};

inline Image without_samples(const Layout& layout) { return {View{layout}, nullptr}; }

struct Encoding {
  int quality = 0;
  Metadata::Content metadata;  // All of it fits.
  MetadataPolicy policy = MetadataPolicy::safe;
  bool is_bilevel = false;    // The samples are gray8, and each is stored as one bit.
  bool saves_memory = false;  // It matters more than the file's last few percent.
  bool can_seek = false;
  InParallel in_parallel = in_turn;
};

// Notes what follows the picture in its file, unless that is only padding.
void note_trailing_data(std::string_view rest, Decoded& decoded);
inline constexpr std::string_view animation_note =
    "is animated; only its first picture is read, and the other frames are lost";

// Errors of `decode` and `storage_for` give the cause and the way out; their callers name the file.
struct Codec {
  std::string_view name;
  std::span<const std::string_view> extensions;  // In lower case, with the dot.
  bool lossy = false;
  bool can_be_lossless = false;  // Although it is lossy, at quality 100.
  bool can_be_bilevel = false;
  bool (*recognises)(std::string_view start) = nullptr;
  Decoded (*decode)(std::string_view bytes, const LoadOptions& options) = nullptr;
  // May be null. The file outlives what it returns. JPEG has `open_jpeg`, which can also shrink.
  Opened (*open)(const FileBytes& file, const LoadOptions& options,
                 InParallel in_parallel) = nullptr;
  // These two are null for a format that is only read.
  Storage (*storage_for)(const Layout& layout) = nullptr;
  void (*encode)(const ConstView& image, OutputFile& file, const Encoding& encoding) = nullptr;
  // May be null. The file and the encoding outlive what it returns.
  std::unique_ptr<RowWriter> (*start)(const Layout& layout, OutputFile& file,
                                      const Encoding& encoding) = nullptr;
};

// A codec's `start` and `encode`, from its RowWriter.
template <class Writer>
std::unique_ptr<RowWriter> start_with(const Layout& layout, OutputFile& file,
                                      const Encoding& encoding) {
  return std::make_unique<Writer>(layout, file, encoding);
}
template <class Writer>
void encode_with(const ConstView& image, OutputFile& file, const Encoding& encoding) {
  Writer writer(image.layout, file, encoding);
  writer.write(image);
  writer.finish();
}

// By the number of channels, less one.
inline constexpr std::array channels_by_count{Channels::gray, Channels::graya, Channels::rgb,
                                              Channels::rgba};

extern const Codec png_codec;
extern const Codec jpeg_codec;
extern const Codec tiff_codec;
extern const Codec webp_codec;
extern const Codec avif_codec;
extern const Codec heic_codec;
extern const std::array<Codec, 5> pnm_codecs;
extern const Codec pfm_codec;
extern const Codec exr_codec;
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

// For formats that can compress a plain picture to almost nothing.
inline void check_is_long_enough(std::string_view file, std::int64_t width, std::int64_t height) {
  constexpr double harmless_pixels = 1 << 22;
  constexpr double most_pixels_a_byte = 4096;
  if (1.0 * width * height > std::max(harmless_pixels, most_pixels_a_byte * file.size())) {
    fail_too_short_for(width, height);
  }
}

}  // namespace gaso::pictures
