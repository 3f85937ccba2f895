#include <cmath>
#include <glm/trigonometric.hpp>

#include "base/error.hpp"
#include "base/read_number.hpp"
#include "base/text.hpp"
#include "console.hpp"
#include "job_request.hpp"
#include "jobs/files/numbered_name.hpp"
#include "jobs/run.hpp"
#include "jobs/video_job.hpp"
#include "jobs/video_options.hpp"
#include "scene/commands.hpp"
#include "viewer/turntable.hpp"

namespace gaso::cli {
namespace {

scene::Color background_in(const Request& request) {
  std::string text = lower_case(request.scene.background);
  if (text.empty()) return viewer::backdrop;
  if (text == "none") return scene::Color(0);
  if (text.starts_with('#')) text.erase(0, 1);
  const int rgb = text.size() == 6 ? read_digits(text, 16).value_or(-1) : -1;
  if (rgb < 0) {
    fail<UsageError>("--background takes RRGGBB in hexadecimal, such as ffffff, or none, not '{}'",
                     request.scene.background);
  }
  return scene::Color(rgb >> 16, (rgb >> 8) & 255, rgb & 255, 255) / 255.0F;
}

viewer::Pose pose_in(const Request& request) {
  if (!std::isfinite(request.scene.angle)) fail<UsageError>("--angle must be a number of degrees");
  if (!(std::abs(request.scene.elevation) <= 90)) {
    fail<UsageError>("--elevation is from -90 to 90 degrees, not {}", request.scene.elevation);
  }
  return {.yaw = static_cast<float>(glm::radians(std::fmod(request.scene.angle, 360))),
          .pitch = static_cast<float>(glm::radians(request.scene.elevation))};
}

class Shoot {
 public:
  explicit Shoot(const Request& request)
      : size_(size_in(request)),
        pose_(pose_in(request)),
        background_(background_in(request)),
        turntable_(graphics_, request.job.input) {
    for (const std::string& note : turntable_.notes()) print_message(MessageKind::note, note);
  }

  // `turned` is in whole turns. Any thread may call it next.
  Image take(double turned) {
    viewer::Pose pose = pose_;
    pose.yaw -= static_cast<float>(glm::radians(360 * turned));
    Image image = turntable_.shoot(size_, pose, background_);
    graphics_.release();
    return image;
  }

 private:
  glm::ivec2 size_;
  viewer::Pose pose_;
  scene::Color background_;
  scene::Graphics graphics_;
  viewer::Turntable turntable_;
};

class OneTurn final : public video::Reader {
 public:
  OneTurn(const Request& request, const jobs::VideoOptions& options)
      : shoot_(request), first_(shoot_.take(0)) {
    stream_.layout = first_.layout();
    stream_.frame_rate = options.rate.value_or(stream_.frame_rate);
    stream_.time_base = {stream_.frame_rate.den, stream_.frame_rate.num};
    stream_.frames = options.read.frames.value_or(100);
  }

  std::optional<video::Frame> read() override {
    if (next_ == stream_.frames) return std::nullopt;
    Image image =
        next_ == 0 ? std::move(first_) : shoot_.take(static_cast<double>(next_) / stream_.frames);
    return video::frame_of(std::move(image), next_++);
  }

 private:
  Shoot shoot_;
  Image first_;
  std::int64_t next_ = 0;
};

}  // namespace

void render(const Request& request) {
  const jobs::Request asked = job_request(request);
  const jobs::Job job(asked, read_chain(request));
  if (jobs::writes_video(asked) || jobs::NumberedName::parse(asked.output)) {
    return jobs::run_video(asked, job,
                           std::make_unique<OneTurn>(request, jobs::VideoOptions(asked)));
  }
  jobs::run_still(asked, job, [&] { return jobs::Input(Shoot(request).take(0)); });
}

}  // namespace gaso::cli
