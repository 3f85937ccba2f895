#pragma once

#include <string_view>

#include "library.hpp"
#include "log.hpp"

namespace gaso::ffmpeg {

Io::Move sink_into(std::string& bytes);

// Writes the packets of one file. Errors give only the cause, unless they are the sink's.
class Muxer {
 public:
  // Unless it can seek, the sink's position is always the end.
  Muxer(const char* name, Io::Move sink, bool can_seek = true);

  AVFormatContext& format() const { return *format_; }
  AVStream& add_stream(AVRational time_base);
  // Options that this muxer lacks are passed over.
  void set(const char* option, const std::string& value);
  // For a user's option. Throws UsageError for a wrong value.
  void set_checked(const std::string& option, const std::string& value);
  // Has an MP4 move its index to the front at the end, for which it reads what it has written.
  void put_index_first(Io::Move source);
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

  // A format has one pointer for all of its callbacks.
  struct Hooks : Log {
    std::optional<Io> written;
  };

  void check_call(int result);

  Hooks log_;
  Io io_;
  Owned<AVFormatContext> format_;
  std::vector<Clock> clocks_;
};

const AVOutputFormat& find_muxer(const char* name);
bool is_muxer_option(const char* muxer, const std::string& name);
// MP4 and its relatives, which cannot be played until their index has been written at the end.
bool is_quicktime(std::string_view muxer);

}  // namespace gaso::ffmpeg
