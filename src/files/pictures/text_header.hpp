// The words and numbers at the start of PNM, PAM and PFM files.
#pragma once

#include <cstdint>
#include <string_view>

#include "pictures/codec.hpp"

namespace gaso::pictures {

// Whether the file starts with P, one of `kinds` and a space.
bool has_text_header(std::string_view start, std::string_view kinds);

class TextHeader {
 public:
  explicit TextHeader(std::string_view file) : rest_(file) {}

  // These skip spaces and comments first, and throw at the end of the file.
  std::string_view word();
  char letter();
  // `what` names it in the error.
  int number(std::string_view what, int least, int most);

  // What follows the one space that ends the header. It is enough for the picture.
  std::string_view take_samples(const Layout& layout, std::int64_t row_bytes);
  std::size_t bytes_left() const { return rest_.size(); }
  // Keeps the comments, and notes anything else but spaces after the picture.
  void finish(Decoded& decoded);

 private:
  void skip_spaces();
  void skip_comment();

  std::string_view rest_;
  std::string comments_;
};

std::string comment_lines(const Metadata::Content& metadata);

}  // namespace gaso::pictures
