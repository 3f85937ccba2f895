#include "jobs/run.hpp"

#include <algorithm>

#include "base/error.hpp"
#include "jobs/branches.hpp"
#include "jobs/video_job.hpp"

namespace gaso::jobs {
namespace {

// Frames and rows of text go to their file as they come.
bool is_streamed(const Branch& branch) {
  return is_table_job(branch.request, branch.job) || is_video_job(branch.request, branch.job);
}

void run_together(const Request& request, const Job& job) {
  const bool is_table = is_table_job(request, job);
  const bool is_video = !is_table && is_video_job(request, job);
  if (!is_table && !is_video && is_files_job(request)) return run_files(request, job);
  if (!request.extension.empty()) {
    fail<UsageError>("--ext is for an OUTPUT that is a folder; end its name in / if it is one");
  }
  if (is_table) return run_table(request, job);
  is_video ? run_video(request, job) : run_still(request, job);
}

}  // namespace

void run(const Request& request, const Pipeline& pipeline) {
  const Job job(request, pipeline);
  check_further_outputs(request, job);
  if (request.outputs.empty()) return run_together(request, job);
  const std::vector<Branch> branches = branches_of(request, job);
  if (std::ranges::none_of(branches, is_streamed)) return run_together(request, job);
  check_can_run_apart(branches);
  for (const Branch& branch : branches) run_together(branch.request, branch.job);
}

}  // namespace gaso::jobs
