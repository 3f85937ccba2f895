#pragma once

#include <functional>

#include "library.hpp"
#include "log.hpp"
#include "video/byte_source.hpp"

namespace gaso::ffmpeg {

// No clock has run for much over a century. A few such times can be added without overflow.
bool is_believable(std::int64_t time, AVRational unit);

// The packets of one file. FFmpeg never sees its name, and can open nothing that it refers to.
class Demuxer {
 public:
  // Reads no more than the header. `bytes` must outlive it.
  explicit Demuxer(video::ByteSource& bytes);

  // Reads on until each stream's parameters are known.
  void study();
  AVFormatContext& format() const { return *format_; }
  // Not a cover picture. Throws if there is none.
  AVStream& main_video() const;
  // Whether it is like a broadcast, which starts anywhere and has a clock that can jump.
  bool is_broadcast() const { return (format_->iformat->flags & AVFMT_TS_DISCONT) != 0; }
  bool has_jumped() const { return clock_shift_ != 0; }
  // In microseconds, as is `target`.
  std::int64_t start_time() const;
  // Skips ahead if it can, to the last key frame up to `target`, or near it.
  // Returns whether it did. `beforehand` is called if it is going to try, and may read.
  bool skip_towards(std::int64_t target, const std::function<void()>& beforehand);

  // Null at the end.
  Owned<AVPacket> read(video::Problems& problems);
  // Such as "near 12.34 s", for where it has got to.
  std::string place() const;

 private:
  bool is_shorter_than_stated() const;
  void smooth_clock(AVPacket& packet);

  video::ByteSource& bytes_;
  Log log_;
  Io io_;
  Owned<AVFormatContext> format_;
  std::optional<std::int64_t> reached_;
  std::int64_t clock_shift_ = 0;
  // For each stream: where its next packet is expected, before the shift.
  std::vector<std::optional<std::int64_t>> expected_;
  std::vector<std::int64_t> shifts_;
};

}  // namespace gaso::ffmpeg
