#include "video/video.hpp"

#include <fmt/ranges.h>

#include <algorithm>
#include <cmath>

#include "base/error.hpp"
#include "base/naming_file.hpp"
#include "image/layout.hpp"
#include "video/module.hpp"
#include "video/webp_reader.hpp"
#include "video/y4m.hpp"

namespace gaso::video {
namespace {

using Path = std::filesystem::path;

const Container& container_for(const Path& path, const WriteOptions& options) {
  if (const Container* container =
          find_container(options.type.empty() ? path : Path("name" + options.type)))
    return *container;
  fail<UsageError>(
      "its extension names no type of video; end it in .mkv, .mp4, .mov, .webm, .y4m or .gif, or "
      "number pictures as in 'frame%04d.png'");
}

}  // namespace

void Problems::add_damage(std::string description) {
  constexpr std::size_t most_described = 10;
  ++damage_count;
  if (damage.size() < most_described) damage.push_back(std::move(description));
}

std::int64_t ReadOptions::most_frames(Rational frame_rate) const {
  const std::int64_t before_end =
      end ? frames_before(*end, frame_rate) - frames_before(start, frame_rate) : INT64_MAX;
  return std::min(before_end, frames.value_or(INT64_MAX));
}

Index Reader::index() {
  Index index;
  while (const std::optional<Frame> frame = read()) index.times.push_back(frame->time);
  index.can_seek =
      std::ranges::adjacent_find(index.times, std::greater_equal()) == index.times.end();
  return index;
}

std::shared_ptr<ByteSource> Source::open() const {
  if (!bytes) return std::make_shared<ByteSource>(name);
  // The deleter keeps the bytes alive.
  return {new ByteSource(std::string_view(*bytes)),
          [held = bytes](ByteSource* source) { delete source; }};
}

std::unique_ptr<Reader> open_reader(const Path& path, const ReadOptions& options) {
  return open_reader(Source{path}, options);
}

std::unique_ptr<Reader> open_reader(const Source& source, const ReadOptions& options) {
  return naming_file("read", source.name, [&] {
    if (!(options.start >= 0 && options.start < 1e9) || options.frames.value_or(1) < 1) {
      fail<UsageError>("the start cannot be before 0, nor the number of frames less than 1");
    }
    std::shared_ptr<ByteSource> bytes = source.open();
    if (bytes->start().empty()) fail("it is empty");
    if (is_animated_webp(bytes->start())) return open_webp_reader(*bytes, options);
    return is_plain_y4m(bytes->start()) ? open_y4m_reader(std::move(bytes), options)
                                        : ffmpeg().open_reader(std::move(bytes), options);
  });
}

Medium medium_for(const Path& path, const Stream& stream, const WriteOptions& options) {
  return naming_file("write", path, [&] {
    const Container& container = container_for(path, options);
    return container.muxer == nullptr ? Medium{.format = y4m_format(stream.layout.format),
                                               .is_viewed = false,
                                               .holds_pixel_aspect = true,
                                               .timing = Medium::Timing::constant}
                                      : ffmpeg().medium_for(container, stream, options);
  });
}

std::unique_ptr<Writer> open_writer(const Path& path, const Stream& stream,
                                    const WriteOptions& options) {
  return naming_file("write", path, [&] {
    check_layout(stream.layout, "the video");
    const Container& container = container_for(path, options);
    const Path file = path == "-" ? "/dev/stdout" : path;
    return container.muxer == nullptr ? open_y4m_writer(file, stream, options)
                                      : ffmpeg().open_writer(file, container, stream, options);
  });
}

bool is_video_file(const Path& path) { return is_video({path}); }

bool is_video(const Source& source) {
  if (!source.bytes && !is_file(source.name)) return false;
  const std::shared_ptr<ByteSource> bytes = source.open();
  if (bytes->start().starts_with(y4m_signature) || is_animated_webp(bytes->start())) return true;
  return why_no_ffmpeg() ? names_video(source.name) : ffmpeg().is_video(*bytes);
}

bool names_video(const Path& path) {
  const Container* container = find_container(path);
  return path == "-" || (container != nullptr && !container->also_still && path.has_extension());
}

bool can_hold_video(const Path& path) { return find_container(path) != nullptr; }

std::optional<std::string> companions_note(const Stream& stream, const WriteOptions& options,
                                           const std::string& container) {
  std::vector<std::string> lost = stream.companions;
  for (const std::string& kind : options.drop) std::erase(lost, kind);
  if (lost.empty()) return std::nullopt;
  return fmt::format("{} holds only frames, so this is left out: {}", container,
                     fmt::join(lost, ", "));
}

std::int64_t frames_before(double seconds, Rational frame_rate) {
  // A time that was typed with a few digits still means the frame that it was rounded from.
  constexpr double tolerance = 0.0005;
  const double frames = std::ceil(std::max(seconds - tolerance, 0.0) * frame_rate.value());
  return static_cast<std::int64_t>(frames);
}

}  // namespace gaso::video
