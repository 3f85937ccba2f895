// What a chain does with time, as far as its text shows.
#pragma once

#include <map>
#include <vector>

#include "filters/time.hpp"
#include "gaso/pipeline.hpp"

namespace gaso::engine {

// Whether it looks ahead or retimes, or cannot run on a frame by itself for another reason.
bool needs_clip(const Pipeline& pipeline);
// Whether it looks ahead, retimes, or shows something that changes, such as a video or the time.
bool follows_time(const Pipeline& pipeline);
// Throws UsageError if only a ClipRunner can run it, unless it is a part that one has cut.
void check_runs_frame_by_frame(const Pipeline& pipeline, bool is_part);

// For one picture: tells the filters that ask what its file is called.
Pipeline with_name_of(const std::filesystem::path& file, const Pipeline& pipeline);

struct ChainPart {
  Pipeline pipeline;
  filters::TimeUse time;  // Of its first filter.
};

// Cuts it before each filter that looks ahead or retimes. Nothing comes before the first part,
// which may be empty.
std::vector<ChainPart> parts_of(const Pipeline& pipeline);

// For a part that makes this many frames of each.
filters::Timing multiplied(filters::Timing timing, int frames);
filters::Timing timing_after(const Pipeline& pipeline, Layout input,
                             const std::map<std::string, Layout>& further_inputs,
                             filters::Timing timing);

}  // namespace gaso::engine
