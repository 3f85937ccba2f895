#include "run_to_several_files.hpp"

#include <algorithm>
#include <cstdio>
#include <set>

#include "base/error.hpp"
#include "base/files.hpp"
#include "input.hpp"
#include "run.hpp"
#include "still_filter.hpp"
#include "video_job.hpp"
#include "video_options.hpp"

namespace gaso::cli {
namespace {

namespace fs = std::filesystem;

// By `$name`, with "" for OUTPUT.
using Files = std::map<std::string, std::string>;

Files checked_files(const Request& request, const StillFilter& filter) {
  if (is_files_job(request) || reads_video(request) || request.skip_existing ||
      !request.extension.empty()) {
    fail<UsageError>(
        "--output is for one picture at a time, without video, folders, --ext or --skip-existing");
  }
  check_names_one_file(request.output);
  Files files = named_files(request.further_outputs, "--output");
  files[""] = request.output;
  std::set<fs::path> seen;
  for (const auto& [name, file] : files) {
    filter.check(file);
    std::error_code unknown;
    if (seen.insert(fs::weakly_canonical(fs::absolute(file), unknown)).second || unknown) continue;
    fail<UsageError>("'{}' is named for two outputs; give each a file of its own", file);
  }
  return files;
}

const Layout& layout_of(const Program& program, const std::string& name) {
  if (name.empty()) return program.output_layout();
  const auto found = program.further_outputs().find(name);
  if (found != program.further_outputs().end()) return found->second;
  fail<UsageError>("--output names ${0}, but the chain has no output(${0})", name);
}

}  // namespace

void run_to_several_files(const Request& request) {
  const Job job(request);
  const StillFilter filter(request, job);
  const Files files = checked_files(request, filter);
  StageTimes times;
  Input input = times.time("read", [&] { return Input(request.input, job.axes); });
  const Program program = times.time("compile", [&] { return job.compile(input.layout()); });
  SaveOptions saving = filter.saving();
  saving.metadata = input.metadata();

  std::map<std::string, Image> results;
  std::vector<Variable> variables = job.settings.variables();
  for (const auto& [name, file] : files) {
    check_save(layout_of(program, name), file, saving);
    if (!name.empty())
      variables.emplace_back(name, results[name] = Image(layout_of(program, name)));
  }
  results[""] = times.time("filter", [&] { return program(input.samples(), variables); });

  print_notes(input.notes());
  note_idle_video_options(request);
  const auto is_a_lossy_file = [](const auto& entry) { return is_lossy(entry.second); };
  print_notes(filter.idle_options(std::ranges::any_of(files, is_a_lossy_file)));
  std::set<std::string> notes;
  for (const auto& entry : files) {
    const auto more =
        times.time("write", [&] { return save(results[entry.first], entry.second, saving); });
    notes.insert(more.begin(), more.end());
  }
  print_notes({notes.begin(), notes.end()});
  if (request.stats) std::fputs(times.report(1, "file").c_str(), stderr);
}

}  // namespace gaso::cli
