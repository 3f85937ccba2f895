#pragma once

#include <filesystem>
#include <map>
#include <string>
#include <vector>

#include "jobs/gpu_decoding.hpp"
#include "jobs/input.hpp"
#include "jobs/job.hpp"
#include "jobs/stage_times.hpp"

namespace gaso::jobs {

struct StillNotes {
  std::vector<std::string> input;  // Each names the file.
  std::vector<std::string> output;
};

// Takes pictures from file to file through a job's chain, on any number of threads.
class StillFilter {
 public:
  // So many `pictures` share the start of a GPU.
  StillFilter(const Request& request, const Job& job, std::int64_t pictures = 1, int threads = 1);

  // Missing folders are made if `make_folders`, once there is something to put in them.
  // The picture's draws follow from its `index` in the job.
  StillNotes run(const std::string& name, const OutputFiles& outputs, bool make_folders = false,
                 std::size_t index = 0);
  StillNotes run(Input given, const OutputFiles& outputs, bool make_folders = false,
                 std::size_t index = 0);

  // For what was asked for and had no effect.
  std::vector<std::string> idle_options(bool any_output_is_lossy) const;
  const StageTimes& times() const { return times_; }

 private:
  const Request& request_;
  const Job& job_;
  SaveOptions saving_;
  std::unique_ptr<engine::ProgramCache> programs_;
  GpuDecoding decoding_;
  StageTimes times_;
};

bool has_a_lossy_file(const OutputFiles& outputs);
void make_folder_of(const std::filesystem::path& file);

}  // namespace gaso::jobs
