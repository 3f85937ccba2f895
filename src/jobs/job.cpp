#include "jobs/job.hpp"

#include "base/error.hpp"
#include "base/files.hpp"

namespace gaso::jobs {

Job::Job(const Request& request, Pipeline chain)
    : pipeline(std::move(chain)),
      settings(request.values, request.inputs, request.axes),
      axes(request.axes),
      device(request.device),
      options{.fuse = request.fuse, .inputs = settings.input_layouts()} {
  request.note(settings.notes());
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

std::unique_ptr<engine::ProgramCache> Job::programs(std::int64_t pictures) const {
  return std::make_unique<engine::ProgramCache>(
      pipeline, engine::ProgramCache::Options{device, options, {.runs = pictures}, false});
}

SaveOptions save_options(const Request& request) {
  if (request.quality && (*request.quality < 1 || *request.quality > 100)) {
    fail<UsageError>("--quality is {}, and must be from 1 to 100", *request.quality);
  }
  return {.quality = request.quality,
          .replace = request.replace && !request.skip_existing,
          .policy = request.metadata,
          .accept_loss = request.accept_loss};
}

bool keeps_existing_output(const Request& request) {
  if (!would_replace(request.output)) return false;
  if (request.skip_existing) {
    request.note({fmt::format("'{}' already exists, and is kept", request.output)});
  } else if (!request.replace) {
    fail("'{}' already exists; add -y to replace it", request.output);
  }
  return request.skip_existing;
}

}  // namespace gaso::jobs
