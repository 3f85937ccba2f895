#pragma once

#include "pictures/codec.hpp"

namespace gaso::pictures {

// Plain TIFF's offsets end at 4 GiB.
inline bool needs_big_tiff(const Layout& layout) {
  return packed_size(layout) > std::size_t{3} << 30;
}

// The file is a head, which has every directory, and then the strips. libtiff makes each of those
// as a small file in memory, so that threads can compress strips at once. The head is written again
// at the end, with the places of the strips.
class TiffWriter final : public RowWriter {
 public:
  TiffWriter(const Layout& layout, OutputFile& file, const Encoding& encoding);

  void write(const ConstView& rows) override;
  void finish() override;

 private:
  std::string compressed(std::string& samples) const;
  void write_strips();

  const Layout layout_;
  OutputFile& file_;
  const Encoding& encoding_;
  const std::int64_t row_bytes_;
  const int strip_rows_;
  std::string head_;
  int next_row_ = 0;                  // Of the page.
  std::vector<std::string> waiting_;  // Samples, of which only the last strip may lack some.
  std::vector<std::size_t> strip_sizes_;
  std::string held_;  // The strips, if the file cannot seek.
};

}  // namespace gaso::pictures
