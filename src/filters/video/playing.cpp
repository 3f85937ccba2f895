#include "filters/video/playing.hpp"

#include "base/error.hpp"
#include "base/files.hpp"
#include "filters/names.hpp"
#include "image/samples.hpp"
#include "pictures/formats.hpp"
#include "video/webp_reader.hpp"

namespace gaso::filters {
namespace {

using ClipSource = gaso::video::Source;

// An animation loops as often as it says. Then it stays on its last frame, as a video does.
class Playback {
 public:
  Playback(ClipSource source, const Layout& layout, bool loops)
      : source_(std::move(source)), layout_(layout), loops_(loops) {}

  std::optional<ClipFrame> at(double seconds) {
    is_new_ = false;
    // A time that was rounded to milliseconds still means its frame.
    seconds = std::max(seconds, 0.0) + 0.0006;
    const bool knew_length = length_.has_value();
    move_to(within_one_play(seconds));
    if (!knew_length && length_) move_to(within_one_play(seconds));
    if (!is_new_) return std::nullopt;
    if (!same_shape(shown_.view.layout, layout_)) {
      fail("'{}' changes from {} to {}, which the other image of a filter cannot",
           source_.name.string(), describe(layout_), describe(shown_.view.layout));
    }
    shown_.view.layout = layout_;
    return shown_;
  }

 private:
  double within_one_play(double seconds) const {
    if (!length_ || !loops_) return seconds;
    const int plays = reader_->stream().plays;
    return plays != 0 && seconds >= plays * *length_ ? *length_ : std::fmod(seconds, *length_);
  }

  double seconds_of(std::int64_t time) const {
    return static_cast<double>(time - first_time_) * reader_->stream().time_base.value();
  }

  void move_to(double seconds) {
    if (!reader_ || seconds < seconds_of(shown_.time)) rewind(seconds);
    while (next_ && seconds_of(next_->time) <= seconds) advance();
  }

  void rewind(double seconds) {
    constexpr double margin = 2;
    const bool from_start = !reader_ || loops_ || seconds <= margin;
    reader_ = open_reader(source_, {.start = from_start ? 0 : seconds - margin});
    next_ = reader_->read();
    if (!next_) fail("'{}' has no frame that can be read", source_.name.string());
    if (from_start) first_time_ = next_->time;
    advance();
    if (seconds < seconds_of(shown_.time)) rewind(0);
  }

  void advance() {
    shown_ = *std::exchange(next_, reader_->read());
    is_new_ = true;
    const gaso::video::Problems& problems = reader_->problems();
    if (problems.cut_off || problems.damage_count > 0)
      fail("'{}' is damaged or cut off", source_.name.string());
    if (!next_) length_ = seconds_of(shown_.time + shown_.duration);
  }

  ClipSource source_;
  Layout layout_;
  bool loops_;
  std::unique_ptr<gaso::video::Reader> reader_;
  std::int64_t first_time_ = 0;
  std::optional<double> length_;
  ClipFrame shown_;
  std::optional<ClipFrame> next_;
  bool is_new_ = false;
};

// Enough to hold a profile, which is all that is ever large before a PNG's pixels.
std::string start_of_file(const Folder& folder, const std::string& name) {
  return folder.read_bytes(name, 1 << 20);
}

bool may_be_animation(std::string_view start) {
  return start.starts_with("GIF8") || gaso::video::is_animated_webp(start) ||
         (start.starts_with("\x89PNG") && start.find("acTL") < start.find("IDAT"));
}

}  // namespace

bool names_a_video(const Folder& folder, const std::string& name) {
  const ClipSource source = folder.source_of(name);
  // A pipe cannot be looked into without taking from it.
  if (!source.bytes && !is_file(source.name)) return false;
  const std::string start = start_of_file(folder, name);
  const bool is_picture = pictures::find_codec_for_content(start) != nullptr &&
                          !may_be_animation(start) && start.find("ftyp") != 4;
  return !is_picture && is_video(source);
}

graph::Picture playing(const Context& context, const std::string& name) {
  const ClipSource source = context.folder.source_of(name);
  const auto reader = open_reader(source);
  const gaso::video::Stream& stream = reader->stream();
  const std::optional<ClipFrame> first = reader->read();
  if (!first) fail("'{}' has no frame that can be read", source.name.string());
  const Layout layout = with_guessed_tags(first->view.layout);
  const bool loops = may_be_animation(start_of_file(context.folder, name));
  const auto open = [=](const ClipSource& /*input*/) -> Feed::Painter {
    return [playback = std::make_shared<Playback>(source, layout, loops)](const Moment& moment) {
      const std::optional<ClipFrame> frame = playback->at(moment.seconds);
      return frame ? std::optional(Feed::Painted{*frame}) : std::nullopt;
    };
  };
  std::optional<graph::Picture> picture = context.names.feed({layout, open});
  if (!picture) {
    const auto image = std::make_shared<Image>(layout);
    copy_on_host(first->view, *image);
    picture = context.graph.add_constant(image);
  }
  picture->layout.frames = context.graph.input().layout.frames;
  if (stream.mirrored)
    picture =
        apply("flip", context, *picture, {{.value = {.kind = Literal::Kind::word, .text = "x"}}});
  if (stream.rotation != 0)
    picture = apply("rotate", context, *picture, {{.value = {.number = stream.rotation}}});
  return *picture;
}

}  // namespace gaso::filters
