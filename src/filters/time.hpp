// What a filter may do with time, beyond reading earlier frames. A graph makes a fixed number of
// frames from each that it is given, so all of this is the work of engine::ClipRunner: it cuts the
// chain before a filter that looks ahead or retimes, and passes frames between the parts.
#pragma once

#include <cmath>
#include <functional>
#include <memory>
#include <optional>
#include <string>
#include <vector>

#include "filters/literal.hpp"
#include "video/video.hpp"

namespace gaso::filters {

struct Filter;
using ClipFrame = gaso::video::Frame;

// The clock of the frames at one point of a chain.
struct Timing {
  double seconds(std::int64_t time) const {
    return static_cast<double>(time - start_time) * time_base.value();
  }

  Rational time_base{1, 25};
  Rational frame_rate{25, 1};
  std::int64_t start_time = 0;
  bool is_film = false;  // See video::Stream.
  // If so, a frame's number follows from its time, and the first to come may be any of the clip.
  bool is_counted_from_start = false;
};

// A unit of about a tenth of a millisecond or less, in which each frame lasts a whole number.
inline Rational fine_time_base(Rational frame_rate) {
  return {1, frame_rate.num * std::max(1, 120000 / frame_rate.num)};
}

using EmitFrame = std::function<void(const ClipFrame&)>;

// Runs filters for a retimer, on the device that its frames are on.
struct Workshop {
  // A filter that takes an image gets `other` for it.
  using Tool = std::function<ClipFrame(const ClipFrame& input, const ClipFrame* other)>;

  std::function<Tool(const Filter& filter, std::vector<Argument> arguments)> tool;
  std::function<ClipFrame(const ClipFrame&)> to_host;
  static constexpr const char* other = "@other";
};

// Drops, repeats or replaces frames, and gives them a clock that starts at 0.
class Retimer {
 public:
  virtual ~Retimer() = default;

  virtual Timing result() const = 0;
  // Of a clip that has so many frames at the input's rate.
  virtual std::int64_t count_for(std::int64_t frames) const = 0;
  // How many frames of its input on either side of a result's time may decide that result.
  virtual int memory() const = 0;
  // This comes before the first frame of each clip.
  virtual void start(const Workshop& workshop) = 0;
  virtual void push(ClipFrame frame, const EmitFrame& emit) = 0;
  virtual void flush(const EmitFrame& emit) = 0;
};

struct TimeUse {
  bool cuts_chain() const { return frames_ahead > 0 || retimer; }

  int frames_ahead = 0;  // The filter gets them from Names::later.
  std::function<std::unique_ptr<Retimer>(const Timing& input)> retimer;
  bool has_feed = false;
  bool needs_clip =
      false;  // It must know the input's file, unless a parameter `name` is given that name.
};

struct Moment {
  double seconds = 0;       // Since the first frame of the output.
  double file_seconds = 0;  // Since the start of the input's file.
  std::int64_t frame = 0;
};

// An image that the host makes anew as the clip goes on, such as subtitles.
struct Feed {
  struct Painted {
    ClipFrame frame;
    int top = 0;  // Of a sparse image, the rows outside these are transparent.
    int bottom = 0;
  };
  // Gives nothing while the image stays as it was. Moments may come in any order.
  using Painter = std::function<std::optional<Painted>(const Moment&)>;

  // If the port has only a band of the image, this variable is the band's first row.
  std::string row_variable() const { return name + "_row"; }

  Layout layout;
  std::function<Painter(const gaso::video::Source& input)> open;
  bool is_sparse = false;  // It is rgba8, and most often transparent but for a few rows.
  std::string name;        // Of its port.
};

// Among the further inputs, this says that a ClipRunner runs the graph.
inline constexpr const char* clip_marker = "@clip";
inline std::string name_of_later_frame(int distance) { return "@later" + std::to_string(distance); }

}  // namespace gaso::filters
