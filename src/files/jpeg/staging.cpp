#include "jpeg/staging.hpp"

#include <algorithm>

#include "jpeg/kernels/find_blocks.hpp"

namespace gaso::jpeg {
namespace {

constexpr int first_restart_marker = 0xD0;
constexpr int end_marker = 0xD9;

// Short shares take more rounds to fall into step, and long ones leave the GPU idle. Between those
// limits, they are as long as fills the file's workgroups.
int share_bytes(const Scan& scan) {
  constexpr int shortest = 32;
  constexpr int longest = 512;
  const int groups = parts_of(scan.most_bytes, longest * shares_in_group);
  return std::max(shortest, parts_of(scan.most_bytes, groups * shares_in_group));
}

// Moves the bytes before the next marker from `data` to `to`, and returns that marker, or 0 if
// there is none. In coded data, a byte of 0xFF is followed by a zero that means nothing.
int unstuff(std::string_view& data, char*& to) {
  while (true) {
    const std::size_t length = data.find('\xFF');
    if (length == std::string_view::npos || length + 1 == data.size()) return 0;
    const int marker = static_cast<u8>(data[length + 1]);
    to = std::copy_n(data.begin(), marker == 0 ? length + 1 : length, to);
    data.remove_prefix(length + 2);
    if (marker != 0) return marker;
  }
}

}  // namespace

int most_shares(const Scan& scan) {
  return scan.most_bytes / share_bytes(scan) + scan.frame.intervals() + 1;
}

int most_words(const Scan& scan) { return scan.most_bytes / 4 + 1 + words_read_ahead; }

int stage_scan(const Scan& scan, std::string_view file, Share* shares, u32* words) {
  const int intervals = scan.frame.intervals();
  const int step = share_bytes(scan);
  std::string_view data = file.substr(scan.offset, scan.most_bytes);
  char* const first = reinterpret_cast<char*>(words);
  char* to = first;
  int count = 0;
  for (int interval = 0; interval < intervals; ++interval) {
    const int start = to - first;
    const int marker = interval + 1 < intervals ? first_restart_marker + interval % 8 : end_marker;
    if (unstuff(data, to) != marker || to == first + start) return 0;
    for (int byte = start; byte < to - first; byte += step) shares[count++] = {8 * byte, interval};
  }
  shares[count] = {8 * static_cast<int>(to - first), intervals};
  std::fill_n(to, sizeof(u32) * words_read_ahead, 0);
  return count;
}

}  // namespace gaso::jpeg
