// Whole jobs, from file to file: what `gaso run` does.
#pragma once

#include <cstdint>
#include <filesystem>
#include <functional>
#include <map>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "gaso/io.hpp"
#include "gaso/pipeline.hpp"

namespace gaso {

enum class MessageKind : std::uint8_t {
  note,    // Something that the caller might not expect, such as alpha that a JPEG cannot hold.
  error,   // One file of many has failed, or a part of a video is damaged. The job goes on.
  status,  // Which video is next, and what `stats` asks for.
};

// A count starts at 0. Its last report is `finished`, whether or not it has reached its total.
struct RunProgress {
  std::string_view unit;  // "files" or "frames".
  std::int64_t done = 0;
  std::optional<std::int64_t> total;  // It may be an estimate.
  bool finished = false;
};

// Each is the option of `gaso run` that has its name, and messages call it by that option.
struct RunOptions {
  std::optional<Device> device;  // If absent, the one that should be faster.
  bool fuse = true;
  // For the chain's `$name`s: numbers, files to read and files to write.
  std::map<std::string, std::vector<double>> values;
  std::map<std::string, std::string> inputs;
  std::map<std::string, std::string> outputs;
  std::optional<std::uint64_t> seed;  // For random filters; by default, a fresh one.
  Axes axes = Axes::hwc;              // Of a .npy input.

  bool replace = false;
  bool skip_existing = false;
  bool accept_loss = false;
  std::optional<MetadataPolicy> metadata;
  std::optional<int> quality;
  bool bilevel = false;
  std::string extension;    // Of the files in an output folder.
  std::optional<int> jobs;  // Pictures at once.

  std::string codec;
  std::optional<double> crf;
  std::string preset;
  std::vector<std::string> encoder_options;  // Such as "tune=film", or the muxer's.
  std::string audio;                         // "copy" or a codec; by default, what players take.
  double start = 0;                          // In seconds, as are the next two.
  std::optional<double> end;
  std::optional<double> duration;
  std::optional<std::int64_t> frames;
  std::optional<Rational> rate;
  std::optional<Rational> pixel_aspect;
  std::vector<std::string> drop;
  bool upright = true;
  bool nvdec = true;

  bool stats = false;
  // These are called on any of the job's threads, one at a time, and must not throw.
  std::function<void(MessageKind kind, const std::string& text)> on_message;
  std::function<void(const RunProgress&)> on_progress;
  // It is asked between pictures and several times a second in a video. True ends the job with an
  // Error.
  std::function<bool()> should_stop;
};

// Filters a picture, a video, or the files of a folder, a glob or a numbered name. Returns the
// notes. If some of many files fail, it does the others and then throws an Error that names them.
std::vector<std::string> run(const std::filesystem::path& input,
                             const std::filesystem::path& output, const Pipeline& pipeline = {},
                             const RunOptions& options = {});

}  // namespace gaso
