// What a PNG file holds beside its still picture.
#pragma once

#include <string>
#include <string_view>
#include <vector>

namespace gaso::media {

// Looks through the file's bytes, unpacking nothing and checking nothing.
class PngChunks {
 public:
  explicit PngChunks(std::string_view file) : file_(file) {}

  // Of the first chunk with this name; empty if there is none.
  std::string_view data(std::string_view name) const;
  // As Decoded::notes.
  std::vector<std::string> losses() const;

 private:
  std::string_view file_;
};

}  // namespace gaso::media
