#include "m2ts.hpp"

#include <algorithm>

namespace gaso::ffmpeg {

std::string ArrivalStamper::stamped(std::string_view bytes) {
  constexpr std::size_t packet_bytes = 188;
  constexpr std::uint64_t least_ticks = 256;  // Between packets, which allows 150 Mb/s.
  pending_ += bytes;
  std::string result;
  std::size_t at = 0;
  for (; at + packet_bytes <= pending_.size(); at += packet_bytes) {
    const auto byte = [&](std::size_t index) {
      return std::uint64_t{std::uint8_t(pending_[at + index])};
    };
    clock_ += least_ticks;
    // Some packets carry the program's clock, in 33 bits at 90 kHz.
    if ((byte(3) & 0x20) != 0 && byte(4) >= 7 && (byte(5) & 0x10) != 0) {
      const std::uint64_t base =
          byte(6) << 25 | byte(7) << 17 | byte(8) << 9 | byte(9) << 1 | byte(10) >> 7;
      clock_ = std::max(clock_, 300 * base);
    }
    for (const int shift : {24, 16, 8, 0})
      result += static_cast<char>((clock_ & 0x3FFFFFFF) >> shift);
    result.append(pending_, at, packet_bytes);
  }
  pending_.erase(0, at);
  return result;
}

}  // namespace gaso::ffmpeg
