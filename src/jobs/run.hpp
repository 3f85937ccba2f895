// From a source, through a chain, to a sink. Each kind of run has a file of its own, and throws if
// it fails.
#pragma once

#include <functional>

#include "jobs/input.hpp"
#include "jobs/job.hpp"
#include "video/video.hpp"

namespace gaso::jobs {

// Chooses among the kinds below.
void run(const Request& request, const Pipeline& pipeline);

// `make`, if given, stands in for the input.
void run_still(const Request& request, const Job& job, const std::function<Input()>& make = {});

// From a video, or into one; see video_job.hpp. It has one output.
// `frames`, if given, stands in for the input. `take_notes` gets those that are known at the start.
using TakeNotes = std::function<void(const std::vector<std::string>&)>;
void run_video(const Request& request, const Job& job,
               std::unique_ptr<video::Reader> frames = nullptr, const TakeNotes& take_notes = {});

// A folder, a glob or numbered files, or one file into a folder.
bool is_files_job(const Request& request);
void run_files(const Request& request, const Job& job);

// Whether the result is arrays of numbers, to be written as text. It has one output.
bool is_table_job(const Request& request, const Job& job);
void run_table(const Request& request, const Job& job);

}  // namespace gaso::jobs
