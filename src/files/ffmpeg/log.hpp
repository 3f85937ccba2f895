#pragma once

#include <string>
#include <vector>

namespace gaso::ffmpeg {

// The errors that FFmpeg logs, on any thread, for a codec or format whose `opaque` points here.
// Often they are the only word of damage, or of why a call failed. It must outlive that context.
class Log {
 public:
  Log();
  Log(const Log&) = delete;
  Log& operator=(const Log&) = delete;
  ~Log();

  // Those since the last call.
  std::vector<std::string> take();
  // The first of those, or else what the error code means.
  std::string cause(int code);
};

}  // namespace gaso::ffmpeg
