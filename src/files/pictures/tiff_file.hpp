#pragma once

#include <tiffio.h>

#include <cstdint>
#include <memory>
#include <string>
#include <string_view>

#include "base/file_bytes.hpp"

namespace gaso::pictures {

// libtiff's state for a file. libtiff carries on after much that it reports, so its
// reports are kept until `check`.
class TiffFile {
 public:
  enum class Use : std::uint8_t {
    first_look,
    blocks,  // One long strip that is not compressed is cut up, by what the header claims.
    rows,    // libtiff reads through the file's view, and does not copy a whole strip.
  };

  // The file outlives this.
  explicit TiffFile(const FileBytes& input, Use use = Use::first_look);
  // The file is little-endian.
  TiffFile(std::string& output, bool big);
  TiffFile(const TiffFile&) = delete;
  TiffFile& operator=(const TiffFile&) = delete;

  TIFF* get() const { return tiff_.get(); }
  // Throws if a call has failed, or has read past the end.
  void check(bool succeeded) const;
  // For a call that decodes samples. Their decoders warn, and then invent what is missing.
  template <class Decode>
  void check_decoding(Decode decode) {
    problem_.clear();
    decoding_ = true;
    const bool succeeded = decode();
    decoding_ = false;
    check(succeeded && problem_.empty());
  }

  // `Value` must be the type that libtiff has for the tag.
  template <class Value>
  Value field(std::uint32_t tag, Value absent = {}) const {
    TIFFGetField(get(), tag, &absent);
    return absent;
  }
  std::string_view bytes_field(std::uint32_t tag) const;

 private:
  void open(const char* mode);
  std::string_view content() const { return output_ != nullptr ? *output_ : input_->view(); }

  static tmsize_t read(thandle_t handle, void* data, tmsize_t size);
  static tmsize_t write(thandle_t handle, void* data, tmsize_t size);
  static toff_t seek(thandle_t handle, toff_t offset, int origin);
  static int map(thandle_t handle, void** data, toff_t* size);
  static int on_error(TIFF* tiff, void* handle, const char* place, const char* format,
                      va_list values);
  static int on_warning(TIFF* tiff, void* handle, const char* place, const char* format,
                        va_list values);

  const FileBytes* input_ = nullptr;
  std::string* output_ = nullptr;
  std::uint64_t position_ = 0;
  bool cut_off_ = false;
  bool decoding_ = false;
  std::string problem_;
  // Last, since closing it uses the rest.
  std::unique_ptr<TIFF, decltype(&TIFFCleanup)> tiff_{nullptr, TIFFCleanup};
};

}  // namespace gaso::pictures
