// Video as frames. Y4M is handled here, and the rest by a module that links FFmpeg.
#pragma once

#include <cstdint>
#include <filesystem>
#include <functional>
#include <memory>
#include <optional>
#include <string>
#include <utility>
#include <vector>

#include "gaso/image.hpp"
#include "image/medium.hpp"
#include "video/memory_pool.hpp"

struct CUctx_st;     // NOLINT(readability-identifier-naming)
struct CUstream_st;  // NOLINT(readability-identifier-naming)

namespace gaso::video {

// The file that a stream comes from, with all else that it holds. Only the FFmpeg module sees
// inside.
struct Origin;
class ByteSource;

struct Stream {
  Layout layout;                // Of the first frame. Later ones may differ.
  Rational time_base{1, 25};    // The seconds in one unit of time.
  Rational frame_rate{25, 1};   // The usual one, if it varies.
  bool mirrored = false;        // A player swaps left and right,
  double rotation = 0;          // and then turns it this many degrees anticlockwise.
  std::int64_t frames = 0;      // An estimate, or 0.
  std::int64_t start_time = 0;  // The time that a writer makes 0.
  // In seconds of the file's clock: where the file begins, and the time that is 0 in this stream.
  // The second is 0 unless a filter has given the frames a new clock.
  double file_start = 0;
  double shift = 0;

  // A writer given these copies audio and the like as the reader comes upon it.
  std::shared_ptr<Origin> origin;
  std::vector<std::string> companions;  // What `origin` has: "audio", "chapters" and so on.
  bool filtered = false;                // Whether the pixels are other than those decoded.
  bool is_film = false;  // Its first frames repeat fields by flags, which makes their times uneven.
  bool is_lossless_webp = false;
  int plays = 0;  // How often an animation is shown, with 0 for ever.
};

struct Frame {
  ConstView view;
  std::shared_ptr<const void> owner;  // Of the samples.
  std::int64_t time = 0;
  std::int64_t duration = 1;
  std::shared_ptr<const void> native;  // What else the decoder gave, such as captions.
  bool is_film = false;                // See graph::film_variable.
};

// A frame that owns the image.
inline Frame frame_of(Image image, std::int64_t time = 0) {
  const auto owner = std::make_shared<const Image>(std::move(image));
  return {owner->view(), owner, time};
}

// What was wrong with an input of which something could still be read.
struct Problems {
  std::vector<std::string> damage;  // The first few, each with its place.
  std::int64_t damage_count = 0;
  bool cut_off = false;

  void add_damage(std::string description);
};

struct GpuQueue {
  int device = 0;
  CUctx_st* context = nullptr;
  CUstream_st* stream = nullptr;  // Frames are ready in its order.
};

struct ReadOptions {
  bool has_limit() const { return end || frames; }
  // How many frames are wanted of a video that has this constant rate.
  std::int64_t most_frames(Rational frame_rate) const;

  double start = 0;           // In seconds.
  std::optional<double> end;  // Frames from this time on are not read.
  std::optional<std::int64_t> frames;
  std::optional<double> key_frame;  // The last one up to the start, if it is known.
  // By their times. Others may be left out, if no frame leans on them.
  std::function<bool(std::int64_t)> is_wanted;
  // Where NVDEC can decode the video, its frames stay on this GPU, and are semi-planar.
  std::optional<GpuQueue> gpu;
};

// The times of a video's frames, in the order of showing.
struct Index {
  std::vector<std::int64_t> times;
  std::vector<std::int64_t> key_times;  // Empty if they are not known.
  bool can_seek = true;                 // If not, only counting from the start finds a frame.
};

class Reader {
 public:
  virtual ~Reader() = default;

  const Stream& stream() const { return stream_; }
  const Problems& problems() const { return problems_; }
  // What the file holds that the frames do not.
  const std::vector<std::string>& notes() const { return notes_; }
  // Those that writing over the file would lose for good.
  const std::vector<std::string>& losses() const { return losses_; }
  virtual bool decodes_on_gpu() const { return false; }

  // The next frame in the order of showing, or nothing at the end.
  virtual std::optional<Frame> read() = 0;
  // In place of any `read`, for a file that is read from its start.
  virtual Index index();
  // A reader that can put samples anywhere takes its memory from here.
  void prefer_memory(MemoryPool memory) { memory_ = std::move(memory); }
  // From any thread: ends a read that waits on a pipe. Later ones may give nothing.
  virtual void stop() {}

 protected:
  Stream stream_;
  Problems problems_;
  std::vector<std::string> notes_;
  std::vector<std::string> losses_;
  MemoryPool memory_;
};

struct WriteOptions {
  std::string
      codec;  // An encoder or a codec as FFmpeg names it; empty for the container's default.
  std::vector<std::pair<std::string, std::string>> options;  // Such as crf or movflags.
  std::string audio;  // "copy", a codec, or empty to convert only what players would not take.
  std::vector<std::string> drop;  // Companions to leave out.
  bool replace = true;
  MetadataPolicy policy = MetadataPolicy::safe;
  bool in_place = false;  // The file is the stream's origin, so a lossless codec stays.
  std::string type;       // An extension that decides the container in place of the file's own.
  // Frames can then come on this GPU, if the encoder takes them there.
  std::optional<GpuQueue> gpu;
  // Gives other bytes for a cover picture that holds what the policy withholds.
  std::optional<std::string> (*rewrite_cover)(std::string_view, MetadataPolicy) = nullptr;
};

// Until `finish`, the file grows as NAME.partial.EXT; a writer that is destroyed first removes it.
class Writer {
 public:
  virtual ~Writer() = default;

  // If so, frames come on the GPU of its options, and may be written over in the order of its
  // stream.
  virtual bool takes_gpu_frames() const { return false; }
  // With the stream's size and format, and otherwise in host memory.
  virtual void write(const Frame& frame) = 0;
  virtual void finish() = 0;
  // In place of `finish`, and after a failure too: makes the partial file as playable as it can,
  // and returns its name. That is empty if there is no such file.
  virtual std::filesystem::path keep_partial() = 0;

  // What the file cannot hold. Writing may add more.
  const std::vector<std::string>& notes() const { return notes_; }

  // Those on what cannot be had back from it.
  const std::vector<std::string>& losses() const { return losses_; }

 protected:
  void lose(const std::string& note) {
    notes_.push_back(note);
    losses_.push_back(note);
  }

  std::vector<std::string> notes_;
  std::vector<std::string> losses_;
};

// A file, or its bytes in memory. It can be opened any number of times.
struct Source {
  std::shared_ptr<ByteSource> open() const;

  std::filesystem::path name;
  std::shared_ptr<const std::string> bytes;
};

std::unique_ptr<Reader> open_reader(const Source& source, const ReadOptions& options = {});
// The content decides the format. "-" is standard input, and no name is taken for a URL.
std::unique_ptr<Reader> open_reader(const std::filesystem::path& path,
                                    const ReadOptions& options = {});
// The extension decides the container. "-", and a pipe or device without an extension, get Y4M.
// Everything is checked before the file is made. With an origin, call it before the first read.
std::unique_ptr<Writer> open_writer(const std::filesystem::path& path, const Stream& stream,
                                    const WriteOptions& options = {});
// How the file would hold a stream. Its format is what frames should be converted to.
Medium medium_for(const std::filesystem::path& path, const Stream& stream,
                  const WriteOptions& options = {});

// Whether a regular file's content is video, and not one picture or something else.
bool is_video_file(const std::filesystem::path& path);
bool is_video(const Source& source);
// Whether it is "-", or has an extension that only video has.
bool names_video(const std::filesystem::path& path);
// Also true of types such as .gif, which hold one picture or many.
bool can_hold_video(const std::filesystem::path& path);

// Why nothing but Y4M can be read or written, if that is so.
std::optional<std::string> why_no_ffmpeg();

// For a writer that keeps only frames: a note on the companions that `options` do not drop.
std::optional<std::string> companions_note(const Stream& stream, const WriteOptions& options,
                                           const std::string& container);
// How many frames come before `seconds`.
std::int64_t frames_before(double seconds, Rational frame_rate);

}  // namespace gaso::video
