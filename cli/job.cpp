#include "job.hpp"

#include <cstdio>

#include "base/error.hpp"
#include "base/files.hpp"
#include "base/text.hpp"
#include "engine/many_sizes.hpp"

namespace gaso::cli {
namespace {

std::optional<Device> named_device(const std::string& name) {
  if (name == "auto") return std::nullopt;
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

}  // namespace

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

Job::Job(const Request& request)
    : pipeline(read_chain(request)),
      settings(request.settings, request.further_inputs, named_axes(request.layout)),
      axes(named_axes(request.layout)),
      device(named_device(request.device)),
      options{.fuse = !request.no_fuse, .inputs = settings.input_layouts()} {
  print_notes(settings.notes());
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

Program Job::compile(const Layout& input, bool for_many_sizes, std::int64_t runs) const {
  const Pipeline chain = for_many_sizes ? engine::for_many_sizes(pipeline) : pipeline;
  return device ? chain.compile(input, *device, options)
                : engine::compile_for_chosen_device(chain, input, options, {.runs = runs});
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
    print_notes({fmt::format("'{}' already exists, and is kept", request.output)});
  } else if (!request.replace) {
    fail("'{}' already exists; add -y to replace it", request.output);
  }
  return request.skip_existing;
}

}  // namespace gaso::cli
