#include "commands.hpp"

#include <algorithm>
#include <cstdio>

#include "base/error.hpp"
#include "base/files.hpp"
#include "base/text.hpp"
#include "filters/registry.hpp"
#include "input.hpp"
#include "reports.hpp"
#include "settings.hpp"

namespace gaso::cli {
namespace {

Pipeline read_chain(const Request& request) {
  if (!request.chain) return {};
  const std::string& chain = *request.chain;
  if (chain == "@") fail<UsageError>("-f @FILE needs the file's name straight after the '@'");
  if (chain.starts_with('@')) return Pipeline::from_file(chain.substr(1));
  try {
    return Pipeline::parse(chain);
  } catch (const UsageError&) {
    std::error_code unknown;
    if (!std::filesystem::is_regular_file(chain, unknown)) throw;
    fail<UsageError>(
        "'{0}' is a file, not a chain; read a chain from it with -f @{0}, or run a shader with "
        "-f 'shader(\"{0}\")'",
        chain);
  }
}

std::optional<Device> named_device(const std::string& name) {
  if (name == "auto") return std::nullopt;
  if (name == "gl") fail("this version of gaso has no OpenGL back end; use --device cpu or cuda");
  return Device::parse(name);
}

Axes named_axes(const std::string& typed) {
  const std::string name = lower_case(typed);
  if (name == "hwc" || name == "hw") return Axes::hwc;
  if (name == "chw") return Axes::chw;
  if (name == "nhw") return Axes::nhw;
  if (name == "nhwc") return Axes::nhwc;
  if (name == "nchw") return Axes::nchw;
  fail<UsageError>("unknown layout '{}'; use hwc, chw, nhw, nhwc or nchw", typed);
}

std::optional<engine::Code> named_code(const std::string& name) {
  if (name.empty()) return std::nullopt;
  if (name == "ir") return engine::Code::ir;
  if (name == "cuda") return engine::Code::cuda;
  if (name == "llvm") return engine::Code::llvm;
  if (name == "glsl") fail("this version of gaso has no OpenGL back end; emit ir, cuda or llvm");
  fail<UsageError>("cannot emit '{}'; use ir, cuda or llvm", name);
}

// What run, explain and bench share, checked as far as it can be without the input.
struct Job {
  explicit Job(const Request& request)
      : pipeline(read_chain(request)),
        settings(request.settings),
        axes(named_axes(request.layout)),
        device(named_device(request.device)),
        options{.fuse = !request.no_fuse} {}

  engine::DeviceChoice device_for(const Layout& input) const {
    return device ? engine::DeviceChoice{*device} : engine::choose_device(pipeline, input);
  }

  Pipeline pipeline;
  Settings settings;
  Axes axes;
  std::optional<Device> device;
  CompileOptions options;
};

// Finds what is wrong with the output whatever the image, before the input is even read.
SaveOptions checked_output(const Request& request) {
  SaveOptions options;
  options.quality = request.quality.value_or(options.quality);
  check_names_one_file(request.output);
  check_save({.width = 1, .height = 1}, request.output, options);
  if (!request.replace && would_replace(request.output)) {
    fail("'{}' already exists; add -y to replace it", request.output);
  }
  options.replace = request.replace;
  return options;
}

// For what was asked for and had no effect.
std::vector<std::string> idle_options(const Request& request, const Job& job) {
  std::vector<std::string> notes;
  if (request.chain && job.pipeline.text().empty()) {
    notes.emplace_back("the chain has no filters, so the image is only copied");
  }
  const std::string extension =
      lower_case(std::filesystem::path(request.output).extension().string());
  if (request.quality && extension != ".jpg" && extension != ".jpeg") {
    notes.emplace_back("--quality has no effect, since the output is not a JPEG");
  }
  return notes;
}

void print_notes(const std::vector<std::string>& notes) {
  for (const std::string& note : notes) std::fprintf(stderr, "note: %s\n", note.c_str());
}

std::string run(const Request& request) {
  const Job job(request);
  const SaveOptions saving = checked_output(request);
  Input input(request.input, job.axes);
  const Device device = job.device_for(input.layout()).device;
  const Program program = job.pipeline.compile(input.layout(), device, job.options);
  check_save(program.output_layout(), request.output, saving);

  const std::vector<Variable> variables = job.settings.variables();
  const Image result = program(input.samples(), variables);
  const std::vector<std::string> unsaved = save(result, request.output, saving);
  print_notes(input.notes());
  print_notes(idle_options(request, job));
  print_notes(unsaved);
  return "";
}

PlanReport explain(const Request& request) {
  Job job(request);
  const std::optional<engine::Code> code = named_code(request.emit);
  if (code == engine::Code::cuda) job.device = Device::cuda();
  if (code == engine::Code::llvm) job.device = Device::cpu();
  const Layout layout = Input(request.input, job.axes).layout();
  const auto [device, reason] = job.device_for(layout);
  PlanReport report{.reason = reason};
  if (code) report.code = engine::emit(job.pipeline, layout, device, job.options, *code);
  // Explaining a GPU's kernels compiles them, which is wasted if only the code is shown.
  if (!code || request.json)
    report.plan = engine::explain(job.pipeline, layout, device, job.options);
  return report;
}

BenchReport bench(const Request& request) {
  const Job job(request);
  Input input(request.input, job.axes);
  const Device device = job.device_for(input.layout()).device;
  const std::vector<Variable> variables = job.settings.variables();
  return {device, input.layout(),
          engine::benchmark(job.pipeline, input.samples(), device, job.options, variables)};
}

std::string list_filters() {
  std::size_t width = 0;
  for (const auto& filter : filters::all_filters()) width = std::max(width, filter.name.size());
  std::string text;
  for (const auto& filter : filters::all_filters()) {
    text += fmt::format("{:{}}  {}\n", filter.name, width, filter.summary);
  }
  return text;
}

}  // namespace

std::string perform(const Request& request) {
  const auto shown = [&](const auto& report) {
    return request.json ? as_json(report) : as_text(report);
  };
  switch (request.command) {
    case Command::print:
      return request.text;
    case Command::run:
      return run(request);
    case Command::explain:
      return shown(explain(request));
    case Command::bench:
      return shown(bench(request));
    case Command::filters:
      return request.filter.empty() ? list_filters()
                                    : filters::help(filters::find_filter(request.filter));
    case Command::devices:
      return shown(engine::list_devices());
  }
  broken_invariant("unknown command");
}

}  // namespace gaso::cli
