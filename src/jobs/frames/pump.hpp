#pragma once

#include <cstdint>
#include <functional>
#include <string>

#include "jobs/frames/lane.hpp"
#include "jobs/frames/video_chain.hpp"

namespace gaso::jobs {

// Every function may be left empty. All but `should_stop` are called on the pump's own threads.
struct PumpOptions {
  CompileOptions compile;
  std::vector<Variable> variables;
  std::string input;  // The name of its file, for filters that ask.
  AddTime add_time;
  std::function<void()> frame_written;
  std::function<void(const std::string&)> note;
  // Asked several times a second. Once it says so, no more is read; what has been is still written.
  std::function<bool()> should_stop;
};

// Reads, filters and writes at once, with a few frames between each. It does not finish the writer.
// If reading or filtering fails, earlier frames are written before the failure is thrown.
void pump(video::Reader& reader, const VideoChain& chain, Lane& lane, video::Writer& writer,
          const PumpOptions& options = {});

}  // namespace gaso::jobs
