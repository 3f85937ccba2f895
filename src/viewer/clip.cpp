#include "viewer/clip.hpp"

#include <algorithm>

#include "base/error.hpp"

namespace gaso::viewer {

Clip::Clip(Footage footage) : footage_(std::move(footage)) {
  if (!open_at(0)) fail("the input has no frame that can be read");
  stream_ = reader_->stream();
  stream_.origin.reset();
  first_time_ = frame_.time;
  is_still_ = !ahead_;
  if (stream_.frame_rate.num > 0) length_ = stream_.frames / stream_.frame_rate.value();
}

double Clip::time_of(const video::Frame& frame) const {
  return static_cast<double>(frame.time - first_time_) * stream_.time_base.value();
}

double Clip::frame_seconds() const {
  return std::max<std::int64_t>(ahead_ ? ahead_->time - frame_.time : frame_.duration, 1) *
         stream_.time_base.value();
}

std::string Clip::caption() const {
  if (frame_.time >= std::ssize(footage_.names)) return "";
  return fmt::format("{}  ({} of {})", footage_.names[frame_.time], frame_.time + 1,
                     footage_.names.size());
}

std::vector<std::string> Clip::notes() const {
  std::vector<std::string> notes = reader_->notes();
  if (const auto& damage = reader_->problems().damage; !damage.empty())
    notes.push_back("the input is damaged " + damage.front());
  if (reader_->problems().cut_off) notes.emplace_back("the input is cut off");
  return notes;
}

bool Clip::open_at(double seconds) {
  std::unique_ptr<video::Reader> reader = footage_.open({.start = seconds});
  std::optional<video::Frame> first = reader->read();
  if (!first) return false;
  frame_ = std::move(*first);
  ahead_ = reader->read();
  reader_ = std::move(reader);
  return true;
}

void Clip::advance() {
  frame_ = *std::exchange(ahead_, std::nullopt);
  ahead_ = reader_->read();
  const double end = time() + frame_seconds();
  length_ = ahead_ ? std::max(length_, end) : end;
}

bool Clip::next() {
  if (ahead_) {
    advance();
    return true;
  }
  if (footage_.can_reopen && !is_still_) open_at(0);
  return false;
}

void Clip::seek(double seconds) {
  const double wanted = std::clamp(seconds, 0.0, std::max(length_, time())) + 1e-7;
  const bool is_near = wanted >= time() && wanted - time() < 8 * frame_seconds();
  // A reader starts at the first frame after a time, and this wants the last one before it.
  for (double margin = 1.5 * frame_seconds(); footage_.can_reopen && !is_near; margin *= 4) {
    const double start = std::max(wanted - margin, 0.0);
    try {
      if ((open_at(start) && time() <= wanted) || start == 0) break;
    } catch (const Error&) {
      if (start == 0) throw;
    }
  }
  while (ahead_ && time_of(*ahead_) <= wanted) advance();
}

void Clip::stop() {
  if (!footage_.can_reopen) reader_->stop();
}

}  // namespace gaso::viewer
