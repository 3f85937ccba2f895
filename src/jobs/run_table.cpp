// Chains that end in histogram, stats or integral, written as CSV.
#include <fmt/format.h>

#include <algorithm>

#include <unistd.h>
#include "base/error.hpp"
#include "base/files.hpp"
#include "base/text.hpp"
#include "chain/call.hpp"
#include "engine/clip_runner.hpp"
#include "engine/staging.hpp"
#include "image/layout.hpp"
#include "image/samples.hpp"
#include "jobs/files/file_list.hpp"
#include "jobs/files/file_reports.hpp"
#include "jobs/input.hpp"
#include "jobs/run.hpp"
#include "jobs/video_job.hpp"
#include "jobs/video_options.hpp"

namespace gaso::jobs {
namespace {

// The chain's last filter, if that gives an array.
const filters::Filter* measure_of(const Job& job) {
  const std::vector<chain::Call>& calls = job.pipeline.calls().list;
  return !calls.empty() && calls.back().filter->array ? calls.back().filter : nullptr;
}

bool names_csv(const std::string& output) { return extension_of(output) == ".csv"; }

std::string as_field(std::string text) {
  // A spreadsheet would take it for a formula, even in quotes. It still names the same file.
  if (text.find_first_of("=+-@\t\r\n ") == 0) text.insert(0, "./");
  if (text.find_first_of(",;\t\"\r\n") == std::string::npos) return text;
  std::string field;
  for (const char letter : text) field.append(letter == '"' ? 2 : 1, letter);
  return '"' + field + '"';
}

class Table {
 public:
  Table(const Request& request, const Job& job, bool has_files)
      : request_(request),
        job_(job),
        array_(*measure_of(job)->array),
        has_files_(has_files),
        programs_(job.programs()),
        file_(request.output == "-" ? "/dev/stdout" : request.output,
              {.replace = request.replace}) {}

  void add_file(const std::string& path, const std::string& name, bool is_video) {
    const bool on_terminal = request_.output == "-" && isatty(STDOUT_FILENO) != 0;
    prefix_ = has_files_ ? as_field(on_terminal ? printable(name) : name) + "," : "";
    frame_ = 0;
    runner_.reset();  // With what it remembers of earlier frames.
    if (is_video) return add_video(path);
    Input input(path, job_.axes);
    request_.note(input.notes());
    add_frames(input.samples());
  }

  void finish() { file_.commit(); }

 private:
  void add_video(const std::string& path) {
    const auto reader = video::open_reader(path, VideoOptions(request_).read);
    const video::Stream& stream = reader->stream();
    const Pipeline pipeline = (request_.upright ? upright(stream) : Pipeline()) | job_.pipeline;
    std::optional<engine::ClipRunner> runner;
    const auto add_result = [&](const video::Frame& frame) {
      Image result(frame.view.layout);
      runner->copy_out(frame.view, result);
      write(result);
    };
    while (const std::optional<video::Frame> frame = reader->read()) {
      if (request_.is_stopped()) fail("interrupted");
      if (const Layout layout = with_guessed_tags(frame->view.layout);
          !runner || runner->input() != layout) {
        if (runner) runner->flush(add_result);
        engine::ClipOptions options = engine::options_for_clip(stream, {path});
        options.compile = job_.options;
        const Device device =
            job_.device ? *job_.device
                        : engine::choose_device(pipeline, layout, job_.options,
                                                {engine::Workload::Data::streamed,
                                                 std::max<std::int64_t>(stream.frames, 1)})
                              .device;
        const std::vector<Variable> variables = job_.variables();
        runner.emplace(pipeline, layout, device, std::move(options)).set(variables);
      }
      runner->push(*frame, add_result);
    }
    if (runner) runner->flush(add_result);
    if (reader->problems().cut_off || reader->problems().damage_count > 0) {
      fail("'{}' is {}, so its frames cannot all be measured", path,
           reader->problems().cut_off ? "cut off" : "damaged");
    }
    if (frame_ == 0) fail("'{}' has no frame to measure", path);
  }

  void add_frames(const ConstView& input) {
    if (!runner_ || input.layout != input_.layout()) {
      const Program program = programs_->get(input.layout);
      runner_ = program.runner();
      const std::vector<Variable> variables = job_.variables();
      staging_.emplace(program, variables);
      input_ = allocate(input.layout, program.device());
      result_ = allocate(program.output_layout(), program.device());
    }
    const bool on_host = input_.device() == input.device;
    if (!on_host) copy(input, input_);
    runner_->run(on_host ? input : input_, result_, staging_->variables());
    runner_->wait();
    write(on_host ? result_ : copy_to(input.device, result_).view());
  }

  void write_heading(const Layout& layout) {
    std::string line = has_files_ ? "file,frame,channel" : "frame,channel";
    if (array_.is_image) line += ",row";
    if (!array_.columns.empty()) line += fmt::format(",{}", array_.columns);
    for (int x = 0; array_.columns.empty() && x < layout.width; ++x) line += fmt::format(",{}", x);
    file_.write(line + '\n');
  }

  void write(const ConstView& array) {
    const Layout& layout = array.layout;
    if (!std::exchange(has_heading_, true)) write_heading(layout);
    for (int frame = 0; frame < layout.frames; ++frame, ++frame_) {
      for (int c = 0; c < layout.format.channel_count(); ++c) {
        for (int y = 0; y < layout.height; ++y) {
          std::string line = fmt::format("{}{},", prefix_, frame_);
          line += array_.is_image ? fmt::format("{},{}", c, y) : std::to_string(y);
          for (int x = 0; x < layout.width; ++x) {
            line += fmt::format(",{}", read_sample(array, x, y, c, frame));
          }
          file_.write(line + '\n');
        }
      }
    }
  }

  const Request& request_;
  const Job& job_;
  filters::Array array_;
  bool has_files_;
  std::unique_ptr<engine::ProgramCache> programs_;
  OutputFile file_;
  bool has_heading_ = false;
  std::string prefix_;
  std::int64_t frame_ = 0;
  std::optional<engine::Staging> staging_;
  std::optional<Runner> runner_;
  Image input_;  // On the runner's device, like the result.
  Image result_;
};

}  // namespace

bool is_table_job(const Request& request, const Job& job) {
  if (measure_of(job) == nullptr) return names_csv(request.output);
  return request.output == "-" || names_csv(request.output) || is_video_job(request, job);
}

void run_table(const Request& request, const Job& job) {
  const filters::Filter* measure = measure_of(job);
  if (measure == nullptr) {
    fail<UsageError>("CSV is for a chain that ends in histogram, stats or integral");
  }
  if (request.output != "-") {
    if (!names_csv(request.output)) {
      fail<UsageError>("{} gives an array for each frame; write to a .csv file, or to -",
                       measure->name);
    }
    if (keeps_existing_output(request, request.output)) return;
  }
  const bool has_files = !is_noise(request.input) && names_many_files(request.input);
  Table table(request, job, has_files);
  FileReports reports(request);
  const FileList list = has_files ? list_files(request.input) : FileList{};
  const std::size_t count = list.files.size();
  if (has_files) {
    if (!list.errors.empty()) throw Error(list.errors.front());
    request.note(list.notes);
    for (const ListedFile& file : list.files) {
      if (request.is_stopped()) fail("interrupted");
      const std::string path = as_file_name(list.root / file.name);
      try {
        table.add_file(path, file.name, file.is_video);
      } catch (const std::exception& error) {
        reports.add_failure(path, error);
      }
    }
  } else {
    table.add_file(request.input, "", reads_video(request));
  }
  if (reports.failures() == 0 || reports.failures() < count) table.finish();
  reports.throw_if_any_failed(count, list);
}

}  // namespace gaso::jobs
