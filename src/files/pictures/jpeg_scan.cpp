#include "pictures/jpeg_scan.hpp"

#include <algorithm>
#include <optional>
#include <string>

#include "pictures/bytes.hpp"

namespace gaso::pictures {
namespace {

// The coded bytes since the last restart or the start of the scan, without their stuffing.
std::string last_interval(std::string_view file) {
  std::size_t at = file.size() - 1;
  while (at > 0 && (file[at - 1] != '\xFF' || file[at] == '\0' || file[at] == '\xFF')) --at;
  at += file[at] == '\xDA' ? 1 + number_at(file, at + 1, 2) : 1;
  std::string bytes;
  for (; at < file.size(); at += file[at] == '\xFF' ? 2 : 1) bytes += file[at];
  return bytes;
}

class BlockSkipper {
 public:
  explicit BlockSkipper(std::string bytes) : bytes_(std::move(bytes)) {}

  // A scan is filled to a whole byte with ones.
  bool is_at_padding() const {
    if (at_ > bits() || bits() - at_ >= 8) return false;
    const unsigned ones = (1U << (bits() - at_)) - 1;
    return bytes_.empty() || (bytes_.back() & ones) == ones;
  }

  bool skip_block(const JHUFF_TBL& dc, const JHUFF_TBL& ac) {
    for (int k = 0; k < DCTSIZE2; ++k) {
      const std::optional<int> symbol = read_symbol(k == 0 ? dc : ac);
      if (!symbol) return false;
      at_ += *symbol & 15;
      if (k > 0 && *symbol == 0) break;
      k += *symbol >> 4;
    }
    return true;
  }

 private:
  std::size_t bits() const { return 8 * bytes_.size(); }

  // Codes of each length follow those of the length before, in order.
  std::optional<int> read_symbol(const JHUFF_TBL& table) {
    int offset = 0;
    int first = 0;
    for (int length = 1; length <= 16 && at_ < bits(); ++length, ++at_) {
      offset = 2 * offset + (bytes_[at_ / 8] >> (7 - at_ % 8) & 1);
      if (offset < table.bits[length]) {
        ++at_;
        return table.huffval[(first + offset) & 255];
      }
      offset -= table.bits[length];
      first += table.bits[length];
    }
    return std::nullopt;
  }

  std::string bytes_;
  std::size_t at_ = 0;
};

}  // namespace

bool ends_with_whole_blocks(const jpeg_decompress_struct& jpeg, std::string_view file) {
  BlockSkipper scan(last_interval(file));
  while (!scan.is_at_padding()) {
    for (int block = 0; block < jpeg.blocks_in_MCU; ++block) {
      const jpeg_component_info& part = *jpeg.cur_comp_info[jpeg.MCU_membership[block]];
      if (!scan.skip_block(*jpeg.dc_huff_tbl_ptrs[part.dc_tbl_no],
                           *jpeg.ac_huff_tbl_ptrs[part.ac_tbl_no]))
        return false;
    }
  }
  return true;
}

}  // namespace gaso::pictures
