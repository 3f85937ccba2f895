#pragma once

#include "pictures/codec.hpp"

namespace gaso::pictures {

// libpng's writer is several times slower; see docs/performance.md.
class PngWriter final : public RowWriter {
 public:
  PngWriter(const Layout& layout, OutputFile& file, const Encoding& encoding);

  void write(const ConstView& rows) override;
  void finish() override;

 private:
  void write_pieces();
  void write_data(std::string_view stream);

  OutputFile& file_;
  const Encoding& encoding_;
  std::size_t row_bytes_;
  std::size_t pixel_bytes_;
  bool is_in_pieces_;  // If not, all rows are compressed at once.
  std::vector<std::uint8_t> row_, above_;
  std::string filtered_;
  std::uint32_t checksum_ = 1;
};

}  // namespace gaso::pictures
