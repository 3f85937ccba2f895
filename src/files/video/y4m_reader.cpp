#include <algorithm>
#include <numeric>

#include "base/error.hpp"
#include "video/y4m.hpp"

namespace gaso::video {
namespace {

constexpr std::string_view frame_mark = "FRAME";

class Y4mReader final : public Reader {
 public:
  Y4mReader(std::shared_ptr<ByteSource> bytes, const ReadOptions& options)
      : bytes_(std::move(bytes)) {
    const std::optional<std::string> header = read_line();
    if (!header) fail("it is cut off in its header");
    stream_ = parse_y4m_header(*header);
    layout_ = stream_.layout;
    if (const std::optional<std::int64_t> size = bytes_->size()) {
      stream_.frames = (*size - position_) / (packed_size(layout_) + frame_mark.size() + 1);
      if (stream_.frames == 0) fail("it is cut off before the end of its first frame");
    }
    stream_.start_time = frames_before(options.start, stream_.frame_rate);
    wanted_ = options.most_frames(stream_.frame_rate);
    stream_.frames = std::clamp<std::int64_t>(stream_.frames - stream_.start_time, 0, wanted_);
  }

  std::optional<Frame> read() override {
    while (wanted_ > 0 && find_frame()) {
      const auto size = static_cast<std::int64_t>(packed_size(layout_));
      const std::int64_t time = next_time_++;
      const std::int64_t position = std::exchange(position_, position_ + size);
      const bool skipped = time < stream_.start_time;
      if (skipped && position_ <= bytes_->size().value_or(0)) continue;
      const std::shared_ptr<void> samples = memory_.take(size);
      const std::span into(static_cast<char*>(samples.get()), size);
      problems_.cut_off = bytes_->read(position, into) < into.size();
      if (problems_.cut_off) break;
      if (skipped) continue;
      --wanted_;
      return Frame{packed_view(samples.get(), layout_), samples, time};
    }
    wanted_ = 0;
    return std::nullopt;
  }

  Index index() override {
    stream_.start_time = INT64_MAX;  // Every frame is skipped, and none is read.
    read();
    Index index{std::vector<std::int64_t>(next_time_ - (position_ > bytes_->size() ? 1 : 0))};
    std::iota(index.times.begin(), index.times.end(), 0);
    return index;
  }

  void stop() override { bytes_->stop(); }

 private:
  // Nothing past the line is taken from a pipe. Gives nothing if the bytes end first.
  std::optional<std::string> read_line() {
    constexpr std::size_t longest = 4096;
    std::string line(frame_mark.size() + 1, '\0');
    line.resize(bytes_->read(position_, line));
    position_ += std::ssize(line);
    while (!line.ends_with('\n') && line.size() < longest) {
      char letter = 0;
      if (bytes_->read(position_, {&letter, 1}) == 0) return std::nullopt;
      line += letter;
      ++position_;
    }
    line.pop_back();
    return line;
  }

  // Moves to the next frame's samples, if there are any.
  bool find_frame() {
    const std::int64_t start = position_;
    std::optional<std::string> line = read_line();
    // Streams that were joined end to end.
    while (line && is_plain_y4m(*line)) {
      layout_ = parse_y4m_header(*line).layout;
      line = read_line();
    }
    if (line && line->starts_with(frame_mark)) return true;
    if (line) problems_.add_damage(fmt::format("frame {} does not start with FRAME", next_time_));
    problems_.cut_off = position_ > start;
    return false;
  }

  std::shared_ptr<ByteSource> bytes_;
  Layout layout_;
  std::int64_t position_ = 0;
  std::int64_t next_time_ = 0;
  std::int64_t wanted_ = 0;
};

}  // namespace

std::unique_ptr<Reader> open_y4m_reader(std::shared_ptr<ByteSource> bytes,
                                        const ReadOptions& options) {
  return std::make_unique<Y4mReader>(std::move(bytes), options);
}

}  // namespace gaso::video
