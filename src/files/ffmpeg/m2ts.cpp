#include "m2ts.hpp"

#include <algorithm>

#include "base/bytes.hpp"

namespace gaso::ffmpeg {

std::string ArrivalStamper::stamped(std::string_view bytes) {
  constexpr std::size_t packet_bytes = 188;
  constexpr std::uint64_t least_ticks = 256;  // Between packets, which allows 150 Mb/s.
  pending_ += bytes;
  std::string result;
  std::size_t at = 0;
  for (; at + packet_bytes <= pending_.size(); at += packet_bytes) {
    const auto byte = [&](std::size_t index) { return number_at(pending_, at + index, 1); };
    clock_ += least_ticks;
    // Some packets carry the program's clock, in 33 bits at 90 kHz.
    if ((byte(3) & 0x20) != 0 && byte(4) >= 7 && (byte(5) & 0x10) != 0) {
      clock_ = std::max(clock_, 300 * (number_at(pending_, at + 6, 5) >> 7));
    }
    result += bytes_of(clock_ & 0x3FFFFFFF, 4);
    result.append(pending_, at, packet_bytes);
  }
  pending_.erase(0, at);
  return result;
}

}  // namespace gaso::ffmpeg
