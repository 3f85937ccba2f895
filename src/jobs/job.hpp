#pragma once

#include <memory>
#include <optional>
#include <string>
#include <vector>

#include "engine/devices.hpp"
#include "engine/program_cache.hpp"
#include "gaso/io.hpp"
#include "gaso/pipeline.hpp"
#include "jobs/input.hpp"
#include "jobs/request.hpp"

namespace gaso::jobs {

// A chain with its values and device, checked as far as it can be without the input.
struct Job {
  Job(const Request& request, Pipeline chain);

  // Throws if a device was named that cannot be used.
  void check_device() const;
  engine::DeviceChoice device_for(const Layout& input, const engine::Workload& workload = {}) const;
  // For pictures of any size.
  std::unique_ptr<engine::ProgramCache> programs() const;

  // These refer to this object. Their images are in host memory, and the last is the chance.
  std::vector<Variable> variables() const;

  Pipeline pipeline;
  std::map<std::string, std::vector<double>> values;     // Of --set.
  std::map<std::string, std::shared_ptr<Input>> inputs;  // Of --input.
  Chance chance;                                         // Of --seed, for the first picture.
  Axes axes;
  std::optional<Device> device;
  CompileOptions options;
};

// From --quality, --bilevel, -y, --metadata and --accept-loss.
SaveOptions save_options(const Request& request);
// Whether --skip-existing leaves nothing to do, which it then says. Throws if a file is in the way.
bool keeps_existing_output(const Request& request, const std::string& output);

}  // namespace gaso::jobs
