#include "commands.hpp"

#include <algorithm>

#include "base/error.hpp"
#include "filters/registry.hpp"
#include "job_request.hpp"
#include "jobs/input.hpp"
#include "jobs/job.hpp"
#include "jobs/run.hpp"
#include "reports.hpp"

namespace gaso::cli {
namespace {

std::optional<engine::Code> named_code(const std::string& name) {
  if (name.empty()) return std::nullopt;
  if (name == "ir") return engine::Code::ir;
  if (name == "cuda") return engine::Code::cuda;
  if (name == "llvm") return engine::Code::llvm;
  if (name == "glsl") return engine::Code::glsl;
  fail<UsageError>("cannot emit '{}'; use ir, cuda, llvm or glsl", name);
}

PlanReport explain(const Request& request) {
  jobs::Job job(job_request(request), read_chain(request));
  const std::optional<engine::Code> code = named_code(request.emit);
  if (code == engine::Code::cuda) job.device = Device::cuda();
  if (code == engine::Code::llvm) job.device = Device::cpu();
  if (code == engine::Code::glsl) job.device = Device::gl();
  const Layout layout = jobs::Input(request.job.input, job.axes).layout();
  const engine::DeviceChoice choice = job.device_for(layout);
  const Device device = choice.device;
  PlanReport report{.reason = choice.reason};
  if (code) report.code = engine::emit(job.pipeline, layout, device, job.options, *code);
  // Explaining a GPU's kernels compiles them, which is wasted if only the code is shown.
  if (!code || request.json)
    report.plan = engine::explain(job.pipeline, layout, device, job.options);
  return report;
}

BenchReport bench(const Request& request) {
  const jobs::Job job(job_request(request), read_chain(request));
  jobs::Input input(request.job.input, job.axes);
  const Device device = job.device_for(input.layout(), {engine::Workload::Data::on_device}).device;
  const std::vector<Variable> variables = job.variables();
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
      jobs::run(job_request(request), read_chain(request));
      return "";
    case Command::explain:
      return shown(explain(request));
    case Command::bench:
      return shown(bench(request));
    case Command::filters:
      return request.filter.empty() ? list_filters()
                                    : filters::help(filters::find_filter(request.filter));
    case Command::devices:
      return shown(engine::list_devices());
    case Command::view:
    case Command::render:
      break;  // See SceneCommands.
  }
  broken_invariant("unknown command");
}

}  // namespace gaso::cli
