#include "jobs/frames/frame_finder.hpp"

#include <algorithm>

#include "base/error.hpp"
#include "base/files.hpp"

namespace gaso::jobs {

FrameFinder::FrameFinder(video::Source source) : source_(std::move(source)) {
  if (!source_.bytes && (source_.name == "-" || is_stream(source_.name))) {
    fail<UsageError>("'{}' is a pipe, in which no frame can be looked up; save it to a file",
                     source_.name.string());
  }
  const std::unique_ptr<video::Reader> reader = open_reader(source_);
  stream_ = reader->stream();
  stream_.origin = nullptr;
  index_ = reader->index();
  problems_ = reader->notes();
  note_problems(reader->problems());
  if (reader->problems().cut_off) problems_.emplace_back("it is cut off");
}

void FrameFinder::note_problems(const video::Problems& found) {
  for (; damage_told_ < found.damage.size(); ++damage_told_)
    problems_.push_back("it is damaged " + found.damage[damage_told_]);
}

void FrameFinder::check_number(std::int64_t number) const {
  if (number >= 0 && number < size()) return;
  fail<UsageError>("there is no frame {}; the video has {}, counted from 0", number, size());
}

double FrameFinder::seconds_of(std::int64_t number) const {
  check_number(number);
  return static_cast<double>(index_.times[number]) * stream_.time_base.value();
}

void FrameFinder::decode_on(std::optional<video::GpuQueue> gpu) {
  if ((gpu ? gpu->device : -1) == (gpu_ ? gpu_->device : -1)) return;
  latest_ = {};
  reader_.reset();
  gpu_ = gpu;
}

void FrameFinder::expect(std::span<const std::int64_t> numbers) {
  expected_times_.clear();
  for (const std::int64_t number : numbers) {
    check_number(number);
    expected_times_.push_back(index_.times[number]);
  }
  std::ranges::sort(expected_times_);
}

std::optional<std::int64_t> FrameFinder::key_frame_of(std::int64_t number) const {
  const auto after = std::ranges::upper_bound(index_.key_times, index_.times[number]);
  if (after == index_.key_times.begin()) return std::nullopt;
  return std::ranges::lower_bound(index_.times, after[-1]) - index_.times.begin();
}

void FrameFinder::open_near(std::int64_t number) {
  video::ReadOptions options{.gpu = gpu_};
  // Those after the last are kept, for a caller who goes on from there.
  if (!index_.key_times.empty()) {
    options.is_wanted = [&times = expected_times_](std::int64_t time) {
      const auto next = std::ranges::lower_bound(times, time);
      return next == times.end() || *next == time;
    };
  }
  if (index_.can_seek && number > 0) {
    options.start = std::max(seconds_of(number) - stream_.file_start, 0.0);
    if (const auto key = key_frame_of(number))
      options.key_frame = seconds_of(*key) - stream_.file_start;
  }
  latest_ = {};
  reader_.reset();
  latest_number_ = -1;
  damage_told_ = 0;
  try {
    reader_ = open_reader(source_, options);
  } catch (const Error&) {
    // The GPU cannot decode it, or the jump went too far. The plainest way then tells the cause.
    reader_ = open_reader(source_);
  }
}

bool FrameFinder::read_up_to(std::int64_t number) {
  while (latest_number_ < number) {
    std::optional<video::Frame> frame = reader_->read();
    if (!frame) return false;
    latest_ = std::move(*frame);
    latest_number_ = index_.can_seek ? std::ranges::upper_bound(index_.times, latest_.time) -
                                           index_.times.begin() - 1
                                     : latest_number_ + 1;
  }
  note_problems(reader_->problems());
  return latest_number_ == number && latest_.time == index_.times[number];
}

const video::Frame& FrameFinder::frame(std::int64_t number) {
  check_number(number);
  // Opening the file again costs as much as several frames. Without its key frames, far more.
  const std::int64_t nearest_start = key_frame_of(number).value_or(number - 250);
  const bool is_far = index_.can_seek && nearest_start > latest_number_ + 8;
  if (!reader_ || number < latest_number_ || is_far) open_near(number);
  if (read_up_to(number)) return latest_;
  open_near(0);
  if (read_up_to(number)) return latest_;
  fail("frame {} of '{}' cannot be decoded", number, source_.name.string());
}

}  // namespace gaso::jobs
