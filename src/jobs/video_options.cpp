#include "jobs/video_options.hpp"

#include <fmt/ranges.h>

#include <algorithm>
#include <array>
#include <optional>
#include <string_view>

#include "base/error.hpp"
#include "base/in_place.hpp"
#include "base/privacy.hpp"
#include "jobs/job.hpp"
#include "jobs/video_job.hpp"
#include "pictures/cover.hpp"

namespace gaso::jobs {
namespace {

std::optional<Rational> checked_ratio(std::optional<Rational> ratio, std::string_view option) {
  if (!ratio) return ratio;
  if (ratio->num <= 0 || ratio->den <= 0) fail<UsageError>("{} must be above 0", option);
  return Rational::of(ratio->num, ratio->den);
}

std::optional<double> end_of(const Request& request) {
  if (request.end && request.duration) fail<UsageError>("give --end or --duration, and not both");
  if (request.duration && !(*request.duration > 0 && *request.duration < 1e9)) {
    fail<UsageError>("--duration is {}, and must be more than 0 seconds", *request.duration);
  }
  if (request.end && !(*request.end > request.start && *request.end < 1e9)) {
    fail<UsageError>("--end is {}, and must come after the start, at {} s", *request.end,
                     request.start);
  }
  return request.duration ? request.start + *request.duration : request.end;
}

video::WriteOptions write_options(const Request& request) {
  video::WriteOptions options{
      .codec = request.codec, .audio = request.audio, .replace = request.replace};
  options.in_place = is_in_place(request.input, request.output);
  options.policy = policy_for(request.metadata, options.in_place);
  options.rewrite_cover = pictures::cover_under_policy;
  if (writes_animated_png(request)) options.type = ".apng";
  constexpr std::array kinds{"audio", "subtitles", "attachments", "chapters", "data", "video"};
  for (const std::string& kind : options.drop = request.drop) {
    if (std::ranges::count(kinds, kind) > 0) continue;
    fail<UsageError>(
        "cannot --drop '{}'; use audio, subtitles, attachments, chapters, data or video", kind);
  }
  if (request.crf) options.options.emplace_back("crf", fmt::format("{}", *request.crf));
  if (!request.preset.empty()) options.options.emplace_back("preset", request.preset);
  for (const std::string& option : request.encoder_options) {
    const std::size_t equals = option.find('=');
    if (equals == 0 || equals == std::string::npos) {
      fail<UsageError>("an encoder's option is KEY=VALUE, not '{}'", option);
    }
    options.options.emplace_back(option.substr(0, equals), option.substr(equals + 1));
  }
  return options;
}

}  // namespace

VideoOptions::VideoOptions(const Request& request) : write(write_options(request)) {
  read.start = request.start;
  if (!(read.start >= 0 && read.start < 1e9)) {
    fail<UsageError>("--start is {}, and must be 0 seconds or more", read.start);
  }
  read.end = end_of(request);
  read.frames = request.frames;
  if (read.frames && *read.frames < 1) {
    fail<UsageError>("--frames is {}, and must be at least 1", *read.frames);
  }
  chain.upright = request.upright;
  chain.pixel_aspect = checked_ratio(request.pixel_aspect, "--pixel-aspect");
  rate = checked_ratio(request.rate, "--rate");
}

void note_idle_video_options(const Request& request) {
  std::vector<std::string> names = request.encoder_options;
  const auto add = [&](bool given, const char* name) {
    if (given) names.emplace_back(name);
  };
  add(!request.codec.empty(), "--codec");
  add(request.crf.has_value(), "--crf");
  add(!request.preset.empty(), "--preset");
  add(request.start != 0, "--start");
  add(request.end.has_value(), "--end");
  add(request.duration.has_value(), "--duration");
  add(!request.audio.empty(), "--audio");
  add(request.frames.has_value(), "--frames");
  add(request.rate.has_value(), "--rate");
  add(request.pixel_aspect.has_value(), "--pixel-aspect");
  add(!request.drop.empty(), "--drop");
  add(!request.upright, "--no-upright");
  add(!request.nvdec, "--no-nvdec");
  if (names.empty()) return;
  request.note({fmt::format("what is for video has no effect here: {}", fmt::join(names, ", "))});
}

}  // namespace gaso::jobs
