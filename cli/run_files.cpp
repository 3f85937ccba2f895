#include <sched.h>

#include <algorithm>
#include <atomic>
#include <cstdio>
#include <thread>
#include <vector>

#include "base/error.hpp"
#include "file_plan.hpp"
#include "file_reports.hpp"
#include "input.hpp"
#include "run.hpp"
#include "still_filter.hpp"

namespace gaso::cli {
namespace {

int core_count() {
  cpu_set_t cores;
  if (sched_getaffinity(0, sizeof cores, &cores) == 0) return CPU_COUNT(&cores);
  return std::max(1U, std::thread::hardware_concurrency());
}

// Each thread takes whole files, since decoding and encoding one use a single core.
void run_pictures(const FilePlan& plan, std::size_t jobs, StillFilter& filter,
                  FileReports& reports) {
  const std::vector<std::size_t>& pending = plan.pending();
  Progress progress("files", pending.size());
  std::atomic<std::size_t> next = 0;
  const auto work = [&] {
    for (std::size_t at = 0; (at = next++) < pending.size(); progress.advance()) {
      const std::string input = as_file_name(plan.input(pending[at]));
      try {
        const StillNotes notes = filter.run(input, plan.output(pending[at]), true);
        for (const std::string& note : notes.input) progress.print("note: " + note);
        reports.add_notes(input, notes.output);
      } catch (const std::exception& error) {
        reports.add_failure(input, error, progress);
      }
    }
  };
  std::vector<std::jthread> helpers;
  while (helpers.size() + 1 < std::min(jobs, pending.size())) helpers.emplace_back(work);
  work();
}

void check_device(const Job& job) {
  if (!job.device) return;
  const std::string problem = engine::problem_with(*job.device);
  if (!problem.empty()) throw Error(problem);
}

}  // namespace

bool is_files_job(const Request& request) {
  if (is_noise(request.input) || request.input == "-" || request.input.empty()) return false;
  return names_many_files(request.input) || names_a_folder(request.output);
}

void run_files(const Request& request, const Job& job) {
  if (request.jobs && *request.jobs < 1) {
    fail<UsageError>("--jobs is {}, and must be at least 1", *request.jobs);
  }
  StillFilter filter(request, job);
  const FilePlan plan(request);
  check_device(job);
  const FileList& list = plan.list();
  const std::size_t count = plan.pending().size();
  print_notes(list.notes);
  if (count < list.files.size()) {
    print_notes({fmt::format("skipped {} of {}, whose outputs exist", list.files.size() - count,
                             list.files.size())});
  }
  for (const std::string& error : list.errors) std::fprintf(stderr, "error: %s\n", error.c_str());

  FileReports reports;
  run_pictures(plan, request.jobs.value_or(core_count()), filter, reports);
  print_notes(reports.notes());
  const auto lossy = [&](std::size_t index) { return is_lossy(plan.output(index)); };
  if (count > 0) print_notes(filter.idle_options(std::ranges::any_of(plan.pending(), lossy)));
  if (request.stats) {
    std::fputs(filter.times().report(count - reports.failures(), "file").c_str(), stderr);
  }

  if (reports.failures() > 0) {
    const std::string summary = fmt::format("{} of {} failed", reports.failures(), count);
    // Then it is the command that is wrong, and not the files.
    if (reports.failures() == count && reports.only_usage()) throw UsageError(summary);
    throw Error(summary);
  }
  if (!list.errors.empty()) fail("not every folder could be read");
}

}  // namespace gaso::cli
