// What the module for FFmpeg offers. It is loaded when first needed, because FFmpeg brings a
// hundred libraries with it, which would slow every start, and may not be installed at all.
#pragma once

#include "video/byte_source.hpp"
#include "video/containers.hpp"
#include "video/lettering.hpp"
#include "video/still.hpp"
#include "video/video.hpp"

namespace gaso::video {

// Raise it with any change to a type that the functions below pass.
inline constexpr int module_version = 6;

// Errors at opening give only the cause.
struct Module {
  int version = module_version;
  bool (*is_video)(ByteSource& bytes);
  std::unique_ptr<Reader> (*open_reader)(std::shared_ptr<ByteSource> bytes,
                                         const ReadOptions& options);
  Medium (*medium_for)(const Container& container, const Stream& stream,
                       const WriteOptions& options);
  std::unique_ptr<Writer> (*open_writer)(const std::filesystem::path& path,
                                         const Container& container, const Stream& stream,
                                         const WriteOptions& options);
  Script (*read_subtitles)(ByteSource& bytes, int stream);
  Still (*decode_still)(std::string_view bytes);
  // `quality` is from 1 to 100, for lossy formats. At 100, JPEG XL loses nothing.
  std::string (*encode_still)(const ConstView& image, const StillType& type, int quality);
};

// Throws if it cannot be loaded.
const Module& ffmpeg();

}  // namespace gaso::video
