#pragma once

#include <map>

#include <optional>
#include "base/files.hpp"
#include "companions.hpp"
#include "encoder_choice.hpp"
#include "m2ts.hpp"

namespace gaso::ffmpeg {

// What a file holds, but for the packets.
struct Contents {
  const video::Container* container = nullptr;
  const video::Stream* stream = nullptr;
  const AVCodecContext* encoder = nullptr;
  std::vector<SideData> side_data;
  std::vector<Companion> companions;
  Options muxer_options;
  bool chapters = false;
  MetadataPolicy policy = MetadataPolicy::safe;
  std::int64_t zero = 0;  // The origin's time, in microseconds, at which the file starts.
};

// A muxer and the file that it writes.
class Output {
 public:
  // An MP4 in `fragments` is playable however it ends. Writes the header.
  Output(const std::filesystem::path& path, const OutputOptions& options, const Contents& contents,
         bool fragments);

  void write_video(const AVPacket& packet);
  // Passes over the packets of a stream that it does not hold.
  void write_companion(const AVPacket& packet, int source_index);
  // Writes the index, once.
  void finish();
  OutputFile& file() { return file_; }
  bool withholds_private_tags() const { return withholds_; }

 private:
  std::size_t write_bytes(std::int64_t position, std::span<char> part);
  void add_video(const Contents& contents);

  OutputFile file_;
  std::int64_t position_ = 0;
  std::optional<ArrivalStamper> stamper_;
  Muxer muxer_;
  std::map<int, int> indices_;  // By the origin's.
  AVRational time_base_;
  bool withholds_ = false;
  bool finishing_ = false;
  bool finished_ = false;
};

}  // namespace gaso::ffmpeg
