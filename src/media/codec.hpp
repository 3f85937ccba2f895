// One file format. To add one, write its Codec in a file of its own and list it in io.cpp.
#pragma once

#include <array>
#include <span>
#include <string>
#include <string_view>
#include <vector>

#include "base/error.hpp"
#include "base/files.hpp"
#include "gaso/io.hpp"

namespace gaso::media {

// How a format would hold an image.
struct Storage {
  Format format;  // What the samples are converted to before they are encoded.
  std::vector<std::string> notes;
};

struct Decoded {
  Image image;
  std::vector<std::string> notes;  // What was left out, each to follow the file's name.
};

inline constexpr std::string_view profile_note =
    "has an ICC colour profile, which is neither applied nor kept; unless it is sRGB, colours will "
    "look different";

// Errors of `decode` and `storage_for` give the cause and the way out; io.cpp names the file.
struct Codec {
  std::string_view signature;                    // What every such file starts with.
  std::span<const std::string_view> extensions;  // In lower case, with the dot.
  Decoded (*decode)(std::string_view bytes, const LoadOptions& options);
  Storage (*storage_for)(const Layout& layout);
  void (*encode)(const ConstView& image, OutputFile& file, const SaveOptions& options);
};

// By the number of channels, less one.
inline constexpr std::array channels_by_count{Channels::gray, Channels::graya, Channels::rgb,
                                              Channels::rgba};

extern const Codec png_codec;
extern const Codec jpeg_codec;
extern const Codec npy_codec;

[[noreturn]] inline void fail_cut_off() { fail("the file is cut off; fetch or write it again"); }

// Decoders check this before allocating, so that a few bytes cannot ask for terabytes.
[[noreturn]] inline void fail_too_short_for(std::int64_t width, std::int64_t height) {
  fail("the file is cut off or damaged: it is too short for the {}x{} pixels that it claims", width,
       height);
}

}  // namespace gaso::media
