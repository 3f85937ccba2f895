#pragma once

#include <exception>
#include <functional>
#include <string_view>

#include "library.hpp"
#include "log.hpp"

namespace gaso::ffmpeg {

// Takes the bytes for a position. Unless it can seek, that is always the end.
struct ByteSink {
  std::function<void(std::int64_t position, std::string_view bytes)> write;
  bool can_seek = true;
};

ByteSink sink_into(std::string& bytes);

// Writes the packets of one file. Errors give only the cause, unless they are the sink's.
class Muxer {
 public:
  Muxer(const char* name, ByteSink sink);

  AVFormatContext& format() const { return *format_; }
  AVStream& add_stream(AVRational time_base);
  // Options that this muxer lacks are passed over.
  void set(const char* option, const std::string& value);
  void start();
  // Times are in the time base that the stream was added with.
  void write(const AVPacket& packet, int stream);
  void finish();

 private:
  struct Clock {
    AVRational unit{};
    std::optional<std::int64_t> last;
    std::int64_t next = 0;
  };

  static int write_bytes(void* user, WrittenByte* bytes, int count);
  static std::int64_t seek(void* user, std::int64_t offset, int whence);
  void check_call(int result);

  ByteSink sink_;
  std::int64_t position_ = 0;
  std::int64_t size_ = 0;
  std::exception_ptr failure_;
  Log log_;
  Owned<AVIOContext> io_;
  Owned<AVFormatContext> format_;
  std::vector<Clock> clocks_;
};

const AVOutputFormat& find_muxer(const char* name);
// MP4 and its relatives, which cannot be played until their index has been written at the end.
bool is_quicktime(std::string_view muxer);

}  // namespace gaso::ffmpeg
