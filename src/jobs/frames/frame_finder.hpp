#pragma once

#include <optional>
#include <span>

#include "video/video.hpp"

namespace gaso::jobs {

// Gives a video's frames by their numbers: the very ones that reading it from the start would.
class FrameFinder {
 public:
  // Goes through the file once, without decoding it if its type allows.
  explicit FrameFinder(video::Source source);
  FrameFinder(const FrameFinder&) = delete;
  FrameFinder& operator=(const FrameFinder&) = delete;

  const video::Source& source() const { return source_; }
  const video::Stream& stream() const { return stream_; }
  std::int64_t size() const { return std::ssize(index_.times); }
  // On the file's clock.
  double seconds_of(std::int64_t number) const;
  // What has been found wrong with the file since the last call.
  std::vector<std::string> take_problems() { return std::exchange(problems_, {}); }

  // Frames from now on are decoded there, if they can be.
  void decode_on(std::optional<video::GpuQueue> gpu);
  // Says which frames will be asked for next, so that those between them need not all be decoded.
  void expect(std::span<const std::int64_t> numbers);
  const video::Frame& frame(std::int64_t number);

 private:
  void check_number(std::int64_t number) const;
  std::optional<std::int64_t> key_frame_of(std::int64_t number) const;
  void open_near(std::int64_t number);
  bool read_up_to(std::int64_t number);
  void note_problems(const video::Problems& found);

  video::Source source_;
  video::Stream stream_;
  video::Index index_;
  std::vector<std::string> problems_;
  std::vector<std::int64_t> expected_times_;  // In order.
  std::optional<video::GpuQueue> gpu_;
  std::unique_ptr<video::Reader> reader_;
  std::size_t damage_told_ = 0;
  std::int64_t latest_number_ = -1;
  video::Frame latest_;
};

}  // namespace gaso::jobs
