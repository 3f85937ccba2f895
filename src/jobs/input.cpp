#include "jobs/input.hpp"

#include <vector>

#include "base/error.hpp"
#include "base/files.hpp"
#include "base/read_number.hpp"
#include "base/text.hpp"
#include "chain/call.hpp"
#include "engine/devices.hpp"
#include "image/layout.hpp"
#include "image/samples.hpp"
#include "jobs/frames/video_chain.hpp"
#include "jobs/video_job.hpp"
#include "video/video.hpp"

namespace gaso::jobs {
namespace {

constexpr std::string_view noise_prefix = "noise:";

Layout noise_layout(std::string_view name) {
  const std::string_view rest = name.substr(noise_prefix.size());
  const std::size_t colon = rest.find(':');
  std::vector<int> extents;
  for (const std::string_view part : split(rest.substr(0, colon), "x")) {
    extents.push_back(read_digits(part).value_or(-1));
  }
  if (extents.size() == 2) extents.push_back(1);
  if (colon == std::string_view::npos || extents.size() != 3 || std::ranges::min(extents) < 0) {
    fail<UsageError>("'{}' is not noise:WxH[xFRAMES]:FORMAT, such as noise:1920x1080:rgb8", name);
  }
  const Layout layout{extents[0], extents[1], Format::parse(rest.substr(colon + 1)), extents[2]};
  check_layout(layout, "the input");
  return layout;
}

}  // namespace

Input::Input(const std::string& name, Axes axes, const Load& other) {
  if (is_noise(name)) {
    layout_ = noise_layout(name);
    return;
  }
  if (name == "-" || holds_video(name, false)) {
    const auto reader = video::open_reader(name);
    const std::optional<video::Frame> first = reader->read();
    if (!first) fail("'{}' has no frame", name);
    const Pipeline turn = upright(reader->stream());
    image_ = turn.calls().list.empty()
                 ? copy_to(Device::cpu(), first->view)
                 : engine::compile_for_chosen_device(turn, first->view.layout)(first->view);
    if (reader->read())
      notes_.push_back(fmt::format("'{}' is a video, and only its first frame is used", name));
  } else {
    check_names_one_file(name);
    const LoadOptions options{axes, &notes_};
    image_ = other && is_file(name) ? other(name, options) : load(name, options);
  }
  layout_ = image_->layout();
}

ConstView Input::samples() {
  if (!image_) image_ = noise_image(layout_);
  return *image_;
}

bool is_noise(const std::string& name) {
  std::error_code unknown;
  return name.starts_with(noise_prefix) && !std::filesystem::exists(name, unknown);
}

std::string as_file_name(const std::filesystem::path& path) {
  return path == "-" || is_noise(path.string()) ? "./" + path.string() : path.string();
}

void check_names_one_file(const std::string& name) {
  if (name.empty()) fail<UsageError>("a file's name is empty");
  if (name == "-") {
    fail("'-' stands for Y4M video; for a picture, use /dev/stdin or /dev/stdout");
  }
  if (is_folder(name)) fail("'{}' is a folder, and one file is needed here", name);
}

}  // namespace gaso::jobs
