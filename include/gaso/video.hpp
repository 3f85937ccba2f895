// Video files from code: any frame by its number, and frames into a file.
#pragma once

#include <cstdint>
#include <filesystem>
#include <memory>
#include <optional>
#include <span>
#include <string>
#include <vector>

#include "gaso/pipeline.hpp"

namespace gaso {

// For one thread at a time. Frames are upright, and YUV that a pipeline leaves becomes RGB.
class Video {
 public:
  // Goes through the file once, to count its frames.
  explicit Video(const std::filesystem::path& path);
  static Video from_bytes(std::string bytes);
  Video(Video&& other) noexcept;
  Video& operator=(Video&& other) noexcept;
  ~Video();

  std::int64_t size() const;
  Rational rate() const;  // The usual one, if it varies.
  // The file's timestamp of a frame, in seconds.
  double time(std::int64_t index) const;

  Image operator[](std::int64_t index);
  // One batch, in that order. The pipeline takes the frames as they were decoded, and as one clip.
  // On a GPU, NVDEC decodes them if it can, and the batch stays there.
  Image read(std::span<const std::int64_t> indices, const Pipeline& pipeline = {},
             Device device = {}, Variables variables = {});
  // What has been found since the last call: damage, and what cannot be read as it was meant.
  std::vector<std::string> take_problems();

 private:
  struct State;
  explicit Video(std::unique_ptr<State> state);

  std::unique_ptr<State> state_;
};

// Each is the option of `gaso run` that has its name.
struct VideoWriterOptions {
  Rational rate{25, 1};
  std::string codec;
  std::optional<double> crf;
  std::string preset;
  std::vector<std::string> encoder_options;
  bool replace = true;
};

// The file grows as NAME.partial.EXT, and gets its name from `close`. A writer that is destroyed
// before that leaves the partial file, ended so that it plays.
class VideoWriter {
 public:
  explicit VideoWriter(const std::filesystem::path& path, const VideoWriterOptions& options = {});
  VideoWriter(VideoWriter&& other) noexcept;
  VideoWriter& operator=(VideoWriter&& other) noexcept;
  ~VideoWriter();

  // One frame or several, on any device. All must be like the first, and are fitted to the file as
  // a run's are.
  void write(const ConstView& frames);
  // Returns the notes.
  std::vector<std::string> close();

 private:
  struct State;

  std::unique_ptr<State> state_;
};

}  // namespace gaso
