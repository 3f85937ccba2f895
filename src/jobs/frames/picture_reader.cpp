#include "jobs/frames/picture_reader.hpp"

#include <algorithm>
#include <deque>
#include <functional>
#include <future>

#include "base/cores.hpp"
#include "base/error.hpp"
#include "image/samples.hpp"
#include "jobs/files/file_list.hpp"
#include "jobs/input.hpp"

namespace gaso::jobs {
namespace {

struct Pictures {
  std::int64_t count = 0;
  std::function<video::Frame(std::int64_t index)> make;  // On any thread.
  std::vector<std::string> notes;
};

using video::frame_of;

Pictures pictures_in_files(const std::string& input, Axes axes) {
  const auto list = std::make_shared<const FileList>(list_files(input));
  if (!list->errors.empty()) throw Error(list->errors.front());
  for (const ListedFile& file : list->files) {
    if (!file.is_video) continue;
    fail<UsageError>("'{}' is a video, and only pictures are joined into one; write to a folder",
                     (list->root / file.name).string());
  }
  Pictures pictures{.count = std::ssize(list->files), .notes = list->notes};
  pictures.notes.insert(pictures.notes.end(), list->unreadable.begin(), list->unreadable.end());
  pictures.make = [list, axes](std::int64_t index) {
    const std::filesystem::path path = list->root / list->files[index].name;
    Image image = load(path, {.axes = axes});
    if (image.layout().frames > 1) fail("'{}' holds several frames, and not one", path.string());
    return frame_of(std::move(image));
  };
  return pictures;
}

Pictures pictures_in_batch(const std::string& name, Axes axes) {
  const auto input = std::make_shared<Input>(name, axes);
  Pictures pictures{.count = input->layout().frames, .notes = input->notes()};
  if (is_noise(name)) {
    pictures.make = [layout = input->layout()](std::int64_t index) {
      return frame_of(noise_frame(layout, static_cast<int>(index)));
    };
    return pictures;
  }
  pictures.make = [input, batch = input->samples()](std::int64_t index) {
    ConstView view = batch;
    view.layout.frames = 1;
    for (auto& plane : view.planes) plane.data += index * plane.frame_stride;
    return video::Frame{view, input};
  };
  return pictures;
}

class PictureReader final : public video::Reader {
 public:
  PictureReader(Pictures pictures, Rational frame_rate, const video::ReadOptions& options)
      : pictures_(std::move(pictures)), next_(video::frames_before(options.start, frame_rate)) {
    if (next_ >= pictures_.count) fail("the input has no frame from {} s on", options.start);
    notes_ = pictures_.notes;
    stream_.frame_rate = frame_rate;
    stream_.time_base = {frame_rate.den, frame_rate.num};
    stream_.start_time = next_;
    stream_.frames = std::min(pictures_.count - next_, options.most_frames(frame_rate));
    if (stream_.frames < 1) fail("the input has no frame in the time that was asked for");
    end_ = next_ + stream_.frames;
    first_ = pictures_.make(next_);
    first_->time = next_++;
    stream_.layout = first_->view.layout;
  }

  std::optional<video::Frame> read() override {
    if (first_) return std::exchange(first_, std::nullopt);
    while (look_ahead()) {
      std::future<video::Frame> loading = std::move(ahead_.front());
      ahead_.pop_front();
      const std::int64_t time = next_++;
      try {
        video::Frame frame = loading.get();
        frame.time = time;
        return frame;
      } catch (const Error& error) {
        problems_.add_damage(fmt::format("at frame {}: {}", time + 1, error.what()));
      }
    }
    return std::nullopt;
  }

 private:
  // A picture is decoded on one core, so several are under way. Returns whether any is.
  bool look_ahead() {
    const int depth = std::min(core_count(), 8);
    while (std::ssize(ahead_) < std::min<std::int64_t>(depth, end_ - next_)) {
      ahead_.push_back(std::async(std::launch::async, pictures_.make, next_ + std::ssize(ahead_)));
    }
    return !ahead_.empty();
  }

  Pictures pictures_;
  std::int64_t next_;
  std::int64_t end_ = 0;
  std::optional<video::Frame> first_;
  std::deque<std::future<video::Frame>> ahead_;
};

}  // namespace

std::unique_ptr<video::Reader> open_picture_reader(const std::string& input, Axes axes,
                                                   Rational frame_rate,
                                                   const video::ReadOptions& options) {
  const bool many = !is_noise(input) && names_many_files(input);
  return std::make_unique<PictureReader>(
      many ? pictures_in_files(input, axes) : pictures_in_batch(input, axes), frame_rate, options);
}

}  // namespace gaso::jobs
