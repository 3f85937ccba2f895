#pragma once

#include <atomic>
#include <filesystem>
#include <map>
#include <string>
#include <vector>

#include "jobs/job.hpp"
#include "jobs/stage_times.hpp"
#include "jobs/still_source.hpp"

namespace gaso::jobs {

struct StillNotes {
  std::vector<std::string> input;  // Each names the file.
  std::vector<std::string> output;
};

// What a job has to do.
struct StillWork {
  std::int64_t pictures = 1;
  int threads = 1;
  std::int64_t jpeg_files = 0;
  std::int64_t jpeg_bytes = 0;
};

// Takes pictures from file to file through a job's chain, on any number of threads.
class StillFilter {
 public:
  StillFilter(const Request& request, const Job& job, const StillWork& work = {});

  // Missing folders are made if `make_folders`, once there is something to put in them.
  // The picture's draws follow from its `index` in the job.
  StillNotes run(const std::string& name, const OutputFiles& outputs, bool make_folders = false,
                 std::size_t index = 0);
  StillNotes run(Input given, const OutputFiles& outputs);

  // For what was asked for and had no effect.
  std::vector<std::string> idle_options(bool any_output_is_lossy) const;
  const StageTimes& times() const { return times_; }

 private:
  struct Picture;

  Program program_for(const Layout& layout, const std::vector<double>& shrunk, std::size_t index,
                      bool on_gpu, const std::string& file);
  bool is_gpu_ready() const;
  void warm_up(const StillSource& source);
  void filter(Picture& picture);
  void filter_in_strips(Picture& picture, const Program& program, Variables variables);
  StillNotes write(Picture& picture);
  bool is_kept(const std::string& file) const;

  const Request& request_;
  const Job& job_;
  const StillWork work_;
  const SaveOptions saving_;
  const Shrinking shrinking_;
  const std::optional<Device> gpu_;  // If JPEG files are to be decoded there.
  // By whether the picture is on that GPU, whether it is shrunk, and its name if the chain writes
  // that.
  Recent<std::tuple<bool, bool, std::string>, std::shared_ptr<engine::ProgramCache>> programs_{4};
  GpuLanes lanes_;
  StageTimes times_;
  std::atomic<bool> is_warm_ = false;  // The GPU has a program, and nothing has failed on it.
  std::atomic<bool> has_advised_ = false;
  std::once_flag warming_starts_;
  std::future<void> warming_;  // Last, since it uses the rest.
};

bool has_a_lossy_file(const OutputFiles& outputs);
void make_folder_of(const std::filesystem::path& file);

}  // namespace gaso::jobs
