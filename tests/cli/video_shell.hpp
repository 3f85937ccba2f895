// The ffmpeg program makes the inputs of these tests, and is the judge of their outputs.
#pragma once

#include <algorithm>
#include <sstream>

#include "shell.hpp"
#include "video/video.hpp"

namespace gaso::test {

class VideoCli : public Cli {
 protected:
  void SetUp() override {
    if (shell("command -v ffmpeg ffprobe").status != 0) GTEST_SKIP() << "ffmpeg is not installed";
    if (const auto why = video::why_no_ffmpeg()) GTEST_SKIP() << "FFmpeg's libraries: " << *why;
  }

  void ffmpeg(std::string_view arguments) const {
    output_of(fmt::format("ffmpeg -v error -nostdin -y {}", arguments));
  }

  // With moving pictures and a tone, at 25 frames a second.
  void make(std::string_view name, double seconds, std::string_view options = "") const {
    ffmpeg(fmt::format(
        "-f lavfi -i testsrc2=s=96x64:d={0} -f lavfi -i sine=d={0}:r=48000 {1} 'file:{2}'", seconds,
        options, name));
  }

  // Expects success, and returns the notes.
  std::string notes_of(std::string_view script) const {
    const Outcome outcome = shell(script);
    EXPECT_EQ(outcome.status, 0) << script << '\n' << outcome.err;
    return outcome.err;
  }

  std::string probe(std::string_view name, std::string_view streams,
                    std::string_view entries) const {
    return shell(fmt::format("ffprobe -v quiet -select_streams {} -show_entries {} -show_data_hash "
                             "crc32 -of csv=p=0 'file:{}' | sed 's/,*$//; /^$/d'",
                             streams, entries, name))
        .out;
  }

  // A checksum of each frame's samples, as they are decoded.
  std::string samples(std::string_view name, std::string_view options = "") const {
    return shell(
               fmt::format("ffmpeg -v quiet -nostdin -i 'file:{}' -an -sn {} -fps_mode passthrough "
                           "-f framecrc - | grep -v '^#' | cut -d, -f5,6",
                           name, options))
        .out;
  }

  std::ptrdiff_t frame_count(std::string_view name) const {
    return std::ranges::count(samples(name), '\n');
  }

  // In order, in seconds.
  std::vector<double> packet_times(std::string_view name, std::string_view streams) const {
    std::istringstream lines(probe(name, streams, "packet=pts_time"));
    std::vector<double> times;
    for (std::string line; std::getline(lines, line);)
      times.push_back(std::strtod(line.c_str(), nullptr));
    std::ranges::sort(times);
    return times;
  }

  bool exists(std::string_view name) const { return std::filesystem::exists(work / name); }
};

}  // namespace gaso::test
