#include <fmt/format.h>

#include <algorithm>
#include <atomic>
#include <map>
#include <ranges>
#include <span>
#include <thread>
#include <vector>

#include "base/cores.hpp"
#include "base/error.hpp"
#include "jobs/branches.hpp"
#include "jobs/files/file_plan.hpp"
#include "jobs/files/file_reports.hpp"
#include "jobs/input.hpp"
#include "jobs/progress.hpp"
#include "jobs/run.hpp"
#include "jobs/still_filter.hpp"
#include "jobs/video_job.hpp"
#include "jobs/video_options.hpp"
#include "pictures/formats.hpp"

namespace gaso::jobs {
namespace {

std::int64_t bytes_in(const std::filesystem::path& file) {
  std::error_code unknown;
  const std::uintmax_t bytes = std::filesystem::file_size(file, unknown);
  return unknown ? 0 : static_cast<std::int64_t>(bytes);
}

// A large file at the very end would keep one thread busy while all the others wait.
void end_with_the_smallest(const FilePlan& plan, std::span<std::size_t> pending,
                           std::size_t threads) {
  if (threads == 1) return;
  const std::span last = pending.last(std::min(pending.size(), 3 * threads));
  std::multimap<std::int64_t, std::size_t, std::greater<>> by_size;
  for (const std::size_t index : last) by_size.emplace(bytes_in(plan.input(index)), index);
  std::ranges::copy(by_size | std::views::values, last.begin());
}

// Each thread takes whole files, since decoding and encoding one use a single core.
void run_pictures(const Request& request, const FilePlan& plan,
                  std::span<const std::size_t> pending, std::size_t threads, StillFilter& filter,
                  FileReports& reports) {
  Progress progress(request, "files", pending.size());
  std::atomic<std::size_t> next = 0;
  const auto work = [&] {
    for (std::size_t at = 0; (at = next++) < pending.size() && !request.is_stopped();
         progress.advance()) {
      const std::string input = as_file_name(plan.input(pending[at]));
      try {
        const StillNotes notes = filter.run(input, plan.outputs(pending[at]), true, pending[at]);
        request.note(notes.input);
        reports.add_notes(input, notes.output);
      } catch (const std::exception& error) {
        reports.add_failure(input, error);
      }
    }
  };
  std::vector<std::jthread> helpers;
  while (helpers.size() + 1 < std::min(threads, pending.size())) helpers.emplace_back(work);
  work();
}

StillWork work_in(const FilePlan& plan, std::span<const std::size_t> pending, int threads) {
  StillWork work{std::ssize(pending),
                 static_cast<int>(std::min<std::int64_t>(threads, std::ssize(pending)))};
  for (const std::size_t index : pending) {
    const std::filesystem::path path = plan.input(index);
    if (pictures::find_codec_for_name(path) != &pictures::jpeg_codec) continue;
    work.jpeg_files += 1;
    work.jpeg_bytes += bytes_in(path);
  }
  return work;
}

// One after another, since each keeps every core busy.
void run_videos(const FilePlan& plan, std::span<const std::size_t> pending, Request request,
                const Job& job, FileReports& reports) {
  for (std::size_t done = 0; const std::size_t index : pending) {
    if (request.is_stopped()) return;
    request.input = as_file_name(plan.input(index));
    request.outputs = plan.outputs(index);
    request.output = request.outputs.extract("").mapped();
    // Its progress and statistics do not name it.
    request.say(MessageKind::status,
                fmt::format("video {} of {}: '{}'", ++done, pending.size(), request.input));
    try {
      for (const Branch& branch : branches_of(request, job)) {
        make_folder_of(branch.request.output);
        run_video(branch.request, branch.job, nullptr,
                  [&](const auto& notes) { reports.add_notes(request.input, notes); });
      }
    } catch (const std::exception& error) {
      reports.add_failure(request.input, error);
    }
  }
}

// An animated PNG or WebP is listed as a picture, and is one unless its output can move too.
bool stays_animated(const FilePlan& plan, std::size_t index) {
  const std::string extension = extension_of(plan.input(index));
  if (extension != ".png" && extension != ".webp") return false;
  const Request request{{}, as_file_name(plan.input(index)), plan.outputs(index).at("")};
  try {
    return writes_video(request) && reads_video(request);
  } catch (const Error&) {
    return false;  // Reading it as a picture will say why.
  }
}

void tell_plan(const Request& request, const FilePlan& plan) {
  const FileList& list = plan.list();
  request.note(list.notes);
  if (const std::size_t skipped = list.files.size() - plan.pending().size(); skipped > 0) {
    request.note(
        {fmt::format("skipped {} of {}, whose outputs exist", skipped, list.files.size())});
  }
  if (plan.extension_is_idle()) {
    request.note({"--ext has no effect, since pictures stay pictures and videos stay videos"});
  }
  for (const std::string& error : list.errors) request.say(MessageKind::error, error);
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
  save_options(request);  // Checks them.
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
  tell_plan(request, plan);
  if (videos.empty()) note_idle_video_options(request);

  FileReports reports(request);
  if (!pictures.empty()) {
    const int threads = request.jobs.value_or(core_count());
    StillFilter filter(request, job, work_in(plan, pictures, threads));
    end_with_the_smallest(plan, pictures, threads);
    run_pictures(request, plan, pictures, threads, filter, reports);
    const auto lossy = [&](std::size_t index) { return has_a_lossy_file(plan.outputs(index)); };
    request.note(filter.idle_options(std::ranges::any_of(pictures, lossy)));
    const std::size_t done = pictures.size() - reports.failures();
    if (request.stats) request.say(MessageKind::status, filter.times().report(done, "file"));
  }
  run_videos(plan, videos, request, job, reports);
  request.note(reports.notes());

  if (request.is_stopped()) fail("interrupted");
  reports.throw_if_any_failed(count, list);
}

}  // namespace gaso::jobs
