// The functions of video::Module.
#pragma once

#include "video/module.hpp"

namespace gaso::ffmpeg {

bool is_video(video::ByteSource& bytes);
std::unique_ptr<video::Reader> open_reader(std::shared_ptr<video::ByteSource> bytes,
                                           const video::ReadOptions& options);
Medium medium_for(const video::Container& container, const video::Stream& stream,
                  const video::WriteOptions& options);
std::unique_ptr<video::Writer> open_writer(const std::filesystem::path& path,
                                           const video::Container& container,
                                           const video::Stream& stream,
                                           const video::WriteOptions& options);
video::Script read_subtitles(video::ByteSource& bytes, int stream);
video::Still decode_still(std::string_view bytes);
std::string encode_still(const ConstView& image, const video::StillType& type, int quality);

}  // namespace gaso::ffmpeg
