#pragma once

#include <filesystem>
#include <string>
#include <vector>

#include "command_line.hpp"
#include "input.hpp"
#include "job.hpp"
#include "program_cache.hpp"
#include "stage_times.hpp"

namespace gaso::cli {

struct StillNotes {
  std::vector<std::string> input;  // Each names the file.
  std::vector<std::string> output;
};

// Takes pictures from file to file through a job's chain, on any number of threads.
class StillFilter {
 public:
  StillFilter(const Request& request, const Job& job);

  // See ProgramCache::expect.
  void expect(std::int64_t pictures) { programs_.expect(pictures); }
  // Finds what is wrong with an output whatever the image.
  void check(const std::filesystem::path& output) const;
  // A missing folder is made if `make_folder`, once there is something to put in it.
  StillNotes run(const std::string& name, const std::filesystem::path& output,
                 bool make_folder = false);
  StillNotes run(Input given, const std::filesystem::path& output, bool make_folder = false);

  // For what was asked for and had no effect.
  std::vector<std::string> idle_options(bool any_output_is_lossy) const;
  const SaveOptions& saving() const { return saving_; }
  const StageTimes& times() const { return times_; }

 private:
  const Request& request_;
  const Job& job_;
  SaveOptions saving_;
  ProgramCache programs_;
  StageTimes times_;
};

bool is_lossy(const std::filesystem::path& output);
void make_folder_of(const std::filesystem::path& file);

}  // namespace gaso::cli
