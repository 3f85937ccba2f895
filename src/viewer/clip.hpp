#pragma once

#include <functional>
#include <memory>
#include <optional>

#include "video/video.hpp"

namespace gaso::viewer {

struct Footage {
  std::function<std::unique_ptr<video::Reader>(const video::ReadOptions&)> open;
  bool can_reopen = true;          // Not a pipe.
  std::vector<std::string> names;  // Of the files, if each frame is a picture in its own right.
};

// A place in a video or among pictures, which can move both ways. Times are in seconds.
class Clip {
 public:
  explicit Clip(Footage footage);

  const video::Stream& stream() const { return stream_; }
  const video::Frame& frame() const { return frame_; }
  bool is_still() const { return is_still_; }
  bool is_album() const { return !footage_.names.empty(); }
  // In an album, the present file's name and its place.
  std::string caption() const;
  double time() const { return time_of(frame_); }
  double frame_seconds() const;
  // An estimate, until the end has been seen.
  double length() const { return length_; }
  // What the file has that is not shown, and what is wrong with it.
  std::vector<std::string> notes() const;

  // After the last frame comes the first, if it can. Returns whether it went straight on.
  bool next();
  // To the frame that shows at that time, or as near as it can.
  void seek(double seconds);
  // From any thread: ends a read that waits on a pipe.
  void stop();

 private:
  double time_of(const video::Frame& frame) const;
  // Returns false if there is no frame from there on.
  bool open_at(double seconds);
  void advance();

  Footage footage_;
  std::unique_ptr<video::Reader> reader_;
  video::Stream stream_;
  video::Frame frame_;
  std::optional<video::Frame> ahead_;
  std::int64_t first_time_ = 0;
  double length_ = 0;
  bool is_still_ = false;
};

}  // namespace gaso::viewer
