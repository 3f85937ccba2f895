#pragma once

#include <cstdint>
#include <string>

namespace gaso::ffmpeg {

// Puts the time of its arrival before each packet of a transport stream, as .m2ts files have it.
// FFmpeg's own mode for this marks AAC and other audio as private data, which players pass over.
class ArrivalStamper {
 public:
  // Returns the packets that these bytes complete.
  std::string stamped(std::string_view bytes);

 private:
  std::string pending_;
  std::uint64_t clock_ = 0;  // At 27 MHz.
};

}  // namespace gaso::ffmpeg
