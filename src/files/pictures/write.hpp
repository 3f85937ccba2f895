// Writing a picture whose colours and alpha suit its file; see engine/fit.hpp. Errors name the
// file.
#pragma once

#include "pictures/codec.hpp"

namespace gaso::pictures {

// For the format that the extension names.
Medium medium_for(const Layout& layout, const std::filesystem::path& path);

struct WritePlan {
  const Codec* codec = nullptr;
  Format format;
  Encoding encoding;
  bool replace = true;
  std::vector<std::string> notes;
  bool withholds = false;  // The policy keeps back a place or a serial number.
};

// Refuses to write over the picture's own file if part of that would be lost. `losses` are those
// that fitting the picture has already cost.
WritePlan plan_write(const Layout& layout, const std::filesystem::path& path,
                     const SaveOptions& options, std::vector<std::string> losses);
std::string encode(const ConstView& image, const WritePlan& plan);

// It appears whole at `commit`, or leaves no trace.
class PictureFile {
 public:
  PictureFile(const Layout& layout, std::filesystem::path path, WritePlan plan);

  // The next rows, or all of them. YUV and several frames must come all at once.
  void write(const ConstView& rows);
  void commit() { file_.commit(); }

 private:
  // For an encoder that needs the whole picture.
  void gather(const ConstView& rows);

  const std::filesystem::path path_;
  WritePlan plan_;
  const Layout layout_;
  OutputFile file_;
  std::unique_ptr<RowWriter> writer_;
  Image gathered_;
  int next_row_ = 0;
};

}  // namespace gaso::pictures
