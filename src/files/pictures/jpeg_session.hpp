// libjpeg's state as an object, whose errors and serious warnings are thrown.
#pragma once

#include <cstdio>
#include <string_view>

// This needs <cstdio> before it.
#include <jpeglib.h>

#include "pictures/jpeg_geometry.hpp"

namespace gaso::pictures {

jpeg_error_mgr* throwing_errors(jpeg_error_mgr& errors);

// Owns libjpeg's state for compressing or decompressing.
template <class State>
struct JpegSession {
  JpegSession() { jpeg.err = throwing_errors(errors); }
  JpegSession(const JpegSession&) = delete;
  JpegSession& operator=(const JpegSession&) = delete;
  ~JpegSession() { jpeg_destroy(reinterpret_cast<j_common_ptr>(&jpeg)); }

  jpeg_error_mgr errors{};
  State jpeg{};
};

// A file that is being read, and what the callbacks learn of it.
struct JpegReading : JpegSession<jpeg_decompress_struct> {
  // Reads up to the first scan's data, and throws if that shows the file to be unreadable.
  explicit JpegReading(std::string_view bytes, int shrink = 1);

  // After it is shrunk. With `upright`, as its EXIF orientation turns it.
  JpegShape shape(bool upright) const;
  // What libjpeg has not yet taken. Not after `ran_out`.
  std::string_view unread() const;

  std::string_view file;
  bool ran_out = false;  // libjpeg then makes up an end marker, and complains if it needed more.
  bool has_stray_bytes = false;
  bool lost_step = false;
  std::int64_t kept_markers = 0;
};

}  // namespace gaso::pictures
