#include <fmt/format.h>
#include <sched.h>

#include <algorithm>
#include <atomic>
#include <cstdio>
#include <span>
#include <thread>
#include <vector>

#include "base/error.hpp"
#include "base/text.hpp"
#include "file_plan.hpp"
#include "file_reports.hpp"
#include "input.hpp"
#include "run.hpp"
#include "still_filter.hpp"
#include "video_job.hpp"
#include "video_options.hpp"

namespace gaso::cli {
namespace {

int core_count() {
  cpu_set_t cores;
  if (sched_getaffinity(0, sizeof cores, &cores) == 0) return CPU_COUNT(&cores);
  return std::max(1U, std::thread::hardware_concurrency());
}

// Each thread takes whole files, since decoding and encoding one use a single core.
void run_pictures(const FilePlan& plan, std::span<const std::size_t> pending, std::size_t jobs,
                  StillFilter& filter, FileReports& reports) {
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

// One after another, since each keeps every core busy.
void run_videos(const FilePlan& plan, std::span<const std::size_t> pending, Request request,
                const Job& job, FileReports& reports) {
  request.extension.clear();
  Progress unseen("videos", pending.size());
  for (std::size_t done = 0; const std::size_t index : pending) {
    request.input = as_file_name(plan.input(index));
    request.output = as_file_name(plan.output(index));
    // Its bar and statistics do not name it.
    unseen.print(fmt::format("video {} of {}: '{}'", ++done, pending.size(), request.input));
    try {
      make_folder_of(request.output);
      run_video(request, job, nullptr,
                [&](const auto& notes) { reports.add_notes(request.input, notes); });
    } catch (const std::exception& error) {
      reports.add_failure(request.input, error, unseen);
    }
  }
}

// An animated PNG or WebP is listed as a picture, and is one unless its output can move too.
bool stays_animated(const FilePlan& plan, std::size_t index) {
  const std::string extension = lower_case(plan.input(index).extension().string());
  if (extension != ".png" && extension != ".webp") return false;
  const Request request{.input = as_file_name(plan.input(index)),
                        .output = as_file_name(plan.output(index))};
  try {
    return writes_video(request) && reads_video(request);
  } catch (const Error&) {
    return false;  // Reading it as a picture will say why.
  }
}

void print_plan(const FilePlan& plan) {
  const FileList& list = plan.list();
  print_notes(list.notes);
  if (const std::size_t skipped = list.files.size() - plan.pending().size(); skipped > 0) {
    print_notes({fmt::format("skipped {} of {}, whose outputs exist", skipped, list.files.size())});
  }
  if (plan.extension_is_idle()) {
    print_notes({"--ext has no effect, since pictures stay pictures and videos stay videos"});
  }
  for (const std::string& error : list.errors) print_error(error);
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
  const VideoOptions checked(request);
  StillFilter filter(request, job);
  const FilePlan plan(request);
  job.check_device();
  const FileList& list = plan.list();
  const std::size_t count = plan.pending().size();
  std::vector<std::size_t> pictures;
  std::vector<std::size_t> videos;
  for (const std::size_t index : plan.pending()) {
    (list.files[index].is_video || stays_animated(plan, index) ? videos : pictures)
        .push_back(index);
  }
  print_plan(plan);
  if (videos.empty()) note_idle_video_options(request);

  FileReports reports;
  if (!pictures.empty()) {
    filter.expect(std::ssize(pictures));
    run_pictures(plan, pictures, request.jobs.value_or(core_count()), filter, reports);
    const auto lossy = [&](std::size_t index) { return is_lossy(plan.output(index)); };
    print_notes(filter.idle_options(std::ranges::any_of(pictures, lossy)));
    const std::size_t done = pictures.size() - reports.failures();
    if (request.stats) std::fputs(filter.times().report(done, "file").c_str(), stderr);
  }
  run_videos(plan, videos, request, job, reports);
  print_notes(reports.notes());

  reports.throw_if_any_failed(count);
  if (!list.errors.empty()) fail("not every folder could be read");
}

}  // namespace gaso::cli
