// YUV4MPEG2: a line of text, and then each frame's planes after a line of its own.
#pragma once

#include "video/byte_source.hpp"
#include "video/video.hpp"

namespace gaso::video {

inline constexpr std::string_view y4m_signature = "YUV4MPEG2";

// Whether a file that starts so is Y4M, and not of the few kinds that gaso has no format for.
bool is_plain_y4m(std::string_view start);
// Neither line has its end.
Stream parse_y4m_header(std::string_view line);
std::string y4m_header(const Stream& stream);
// The nearest that Y4M holds.
Format y4m_format(const Format& format);

std::unique_ptr<Reader> open_y4m_reader(std::shared_ptr<ByteSource> bytes,
                                        const ReadOptions& options);
std::unique_ptr<Writer> open_y4m_writer(const std::filesystem::path& path, const Stream& stream,
                                        const WriteOptions& options);

}  // namespace gaso::video
