#include "video_options.hpp"

#include <fmt/ranges.h>

#include <algorithm>
#include <array>
#include <charconv>
#include <cmath>
#include <optional>
#include <string_view>

#include "base/error.hpp"
#include "base/in_place.hpp"
#include "job.hpp"
#include "video_job.hpp"

namespace gaso::cli {
namespace {

// Empty unless `text` is numbers from 0 up, between any of the separators.
std::vector<double> numbers_between(std::string_view text, std::string_view separators) {
  std::vector<double> numbers;
  const char* next = text.data();
  const char* last = next + text.size();
  while (true) {
    const auto [end, error] = std::from_chars(next, last, numbers.emplace_back());
    if (error != std::errc() || !(numbers.back() >= 0 && numbers.back() < 1e9)) return {};
    if (end == last) return numbers;
    if (separators.find(*end) == std::string_view::npos) return {};
    next = end + 1;
  }
}

double seconds_in(const std::string& text) {
  const std::vector<double> parts = numbers_between(text, ":");
  if (parts.empty() || parts.size() > 3) {
    fail<UsageError>("--start takes seconds or [HOURS:]MINUTES:SECONDS, such as 90.5, not '{}'",
                     text);
  }
  double seconds = 0;
  for (const double part : parts) seconds = 60 * seconds + part;
  return seconds;
}

Rational ratio_in(const std::string& text, std::string_view option, std::string_view example) {
  std::vector<double> parts = numbers_between(text, ":/");
  if (parts.size() == 1) parts.push_back(1);
  const auto whole = [](double part) { return std::llround(part * 1e6); };
  const Rational ratio =
      parts.size() == 2 ? Rational::of(whole(parts[0]), whole(parts[1])) : Rational{};
  if (ratio.num == 0) {
    fail<UsageError>("{} takes a number above 0 or a ratio such as {}, not '{}'", option, example,
                     text);
  }
  return ratio;
}

Rational frame_rate_in(const std::string& text) {
  // Television's rates are known by their roundings.
  if (text == "23.976" || text == "23.98") return {24000, 1001};
  if (text == "29.97") return {30000, 1001};
  if (text == "59.94") return {60000, 1001};
  return ratio_in(text, "--rate", "30000/1001");
}

video::WriteOptions write_options(const Request& request) {
  const VideoRequest& typed = request.video;
  video::WriteOptions options{.codec = typed.codec, .replace = request.replace};
  options.in_place = is_in_place(request.input, request.output);
  options.policy =
      request.metadata.value_or(options.in_place ? MetadataPolicy::all : MetadataPolicy::safe);
  if (writes_animated_png(request)) options.type = ".apng";
  constexpr std::array kinds{"audio", "subtitles", "attachments", "chapters", "data", "video"};
  for (const std::string& kind : options.drop = typed.drop) {
    if (std::ranges::count(kinds, kind) > 0) continue;
    fail<UsageError>(
        "cannot --drop '{}'; use audio, subtitles, attachments, chapters, data or video", kind);
  }
  if (!typed.crf.empty()) options.options.emplace_back("crf", typed.crf);
  if (!typed.preset.empty()) options.options.emplace_back("preset", typed.preset);
  for (const std::string& option : typed.encoder_options) {
    const std::size_t equals = option.find('=');
    options.options.emplace_back(option.substr(0, equals), option.substr(equals + 1));
  }
  return options;
}

}  // namespace

VideoOptions::VideoOptions(const Request& request) : write(write_options(request)) {
  const VideoRequest& typed = request.video;
  if (!typed.start.empty()) read.start = seconds_in(typed.start);
  read.frames = typed.frames;
  if (read.frames && *read.frames < 1) {
    fail<UsageError>("--frames is {}, and must be at least 1", *read.frames);
  }
  chain.upright = typed.upright;
  if (!typed.pixel_aspect.empty()) {
    chain.pixel_aspect = ratio_in(typed.pixel_aspect, "--pixel-aspect", "32:27");
  }
  if (!typed.rate.empty()) rate = frame_rate_in(typed.rate);
}

std::vector<std::string> video_options_in(const Request& request) {
  const VideoRequest& typed = request.video;
  std::vector<std::string> names = typed.encoder_options;
  const auto add = [&](bool given, const char* name) {
    if (given) names.emplace_back(name);
  };
  add(!typed.codec.empty(), "--codec");
  add(!typed.crf.empty(), "--crf");
  add(!typed.preset.empty(), "--preset");
  add(!typed.start.empty(), "--start");
  add(typed.frames.has_value(), "--frames");
  add(!typed.rate.empty(), "--rate");
  add(!typed.pixel_aspect.empty(), "--pixel-aspect");
  add(!typed.drop.empty(), "--drop");
  add(!typed.upright, "--no-upright");
  add(typed.no_nvdec, "--no-nvdec");
  return names;
}

void note_idle_video_options(const Request& request) {
  if (const std::vector<std::string> idle = video_options_in(request); !idle.empty()) {
    print_notes({fmt::format("what is for video has no effect here: {}", fmt::join(idle, ", "))});
  }
}

}  // namespace gaso::cli
