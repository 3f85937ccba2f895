#include "jobs/job.hpp"

#include "base/error.hpp"
#include "base/files.hpp"
#include "chain/call.hpp"
#include "filters/video/playing.hpp"
#include "jobs/video_job.hpp"

namespace gaso::jobs {

Job::Job(const Request& request, Pipeline chain)
    : pipeline(std::move(chain)),
      values(request.values),
      chance(request.seed ? Chance(*request.seed) : Chance::fresh()),
      axes(request.axes),
      device(request.device),
      options{.fuse = request.fuse} {
  for (const auto& [name, numbers] : values) {
    if (numbers.empty()) fail<UsageError>("${} is given no numbers", name);
  }
  for (const auto& [name, file] : request.inputs) {
    check_names_one_file(file);
    // A video plays, as it does where the chain names its file.
    if (chain::mentions(pipeline.calls().list, name) && filters::names_a_video({}, file) &&
        is_video_job(request, *this)) {
      const auto calls = std::make_shared<Pipeline::Calls>(pipeline.calls());
      chain::replace_variable(calls->list, name, file);
      pipeline = Pipeline(calls);
      continue;
    }
    Input& input = *(inputs[name] = std::make_shared<Input>(file, axes));
    options.inputs[name] = input.samples().layout;  // Noise is made before threads share it.
    request.note(input.notes());
  }
}

std::vector<Variable> Job::variables() const {
  std::vector<Variable> all;
  all.reserve(inputs.size() + values.size());
  for (const auto& [name, input] : inputs) all.emplace_back(name, input->samples());
  for (const auto& [name, numbers] : values) {
    all.push_back(numbers.size() == 1 ? Variable(name, numbers[0]) : Variable(name, numbers));
  }
  all.push_back(chance);
  return all;
}

void Job::check_device() const {
  if (!device) return;
  if (const std::string problem = engine::problem_with(*device); !problem.empty())
    throw Error(problem);
}

engine::DeviceChoice Job::device_for(const Layout& input, const engine::Workload& workload) const {
  return device ? engine::DeviceChoice{*device}
                : engine::choose_device(pipeline, input, options, workload);
}

std::unique_ptr<engine::ProgramCache> Job::programs() const {
  return std::make_unique<engine::ProgramCache>(
      pipeline, engine::ProgramCache::Options{device, options, {}, false});
}

SaveOptions save_options(const Request& request) {
  if (request.quality && (*request.quality < 1 || *request.quality > 100)) {
    fail<UsageError>("--quality is {}, and must be from 1 to 100", *request.quality);
  }
  return {.quality = request.quality,
          .replace = request.replace && !request.skip_existing,
          .policy = request.metadata,
          .accept_loss = request.accept_loss,
          .bilevel = request.bilevel};
}

bool keeps_existing_output(const Request& request, const std::string& output) {
  if (!would_replace(output)) return false;
  if (request.skip_existing) {
    request.note({fmt::format("'{}' already exists, and is kept", output)});
  } else if (!request.replace) {
    fail("'{}' already exists; add -y to replace it", output);
  }
  return request.skip_existing;
}

}  // namespace gaso::jobs
