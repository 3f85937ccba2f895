#include "gaso/video.hpp"
#include "jobs/frames/frame_picker.hpp"

namespace gaso {

struct Video::State {
  explicit State(video::Source source) : picker(std::move(source)) {}

  jobs::FramePicker picker;
};

Video::Video(std::unique_ptr<State> state) : state_(std::move(state)) {}
Video::Video(const std::filesystem::path& path)
    : Video(std::make_unique<State>(video::Source{path})) {}

Video Video::from_bytes(std::string bytes) {
  return Video(std::make_unique<State>(
      video::Source{"the bytes", std::make_shared<const std::string>(std::move(bytes))}));
}

Video::Video(Video&& other) noexcept = default;
Video& Video::operator=(Video&& other) noexcept = default;
Video::~Video() = default;

std::int64_t Video::size() const { return state_->picker.finder().size(); }
Rational Video::rate() const { return state_->picker.finder().stream().frame_rate; }
double Video::time(std::int64_t index) const { return state_->picker.finder().seconds_of(index); }
std::vector<std::string> Video::take_problems() { return state_->picker.finder().take_problems(); }

Image Video::operator[](std::int64_t index) { return read({&index, 1}); }

Image Video::read(std::span<const std::int64_t> indices, const Pipeline& pipeline, Device device,
                  Variables variables) {
  Image batch = allocate(state_->picker.prepare(indices, pipeline, device, variables), device);
  state_->picker.fill(batch);
  return batch;
}

}  // namespace gaso
