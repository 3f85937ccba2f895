#pragma once

#include <optional>
#include <string>
#include <vector>

#include "command_line.hpp"
#include "engine/devices.hpp"
#include "gaso/io.hpp"
#include "gaso/pipeline.hpp"
#include "messages.hpp"
#include "settings.hpp"

namespace gaso::cli {

Pipeline read_chain(const Request& request);

// What the commands with a chain share, checked as far as it can be without the input.
struct Job {
  explicit Job(const Request& request);

  // Throws if a device was named that cannot be used.
  void check_device() const;
  engine::DeviceChoice device_for(const Layout& input, const engine::Workload& workload = {}) const;
  // For that device. See engine::for_many_sizes.
  Program compile(const Layout& input, bool for_many_sizes = false, std::int64_t runs = 1) const;

  Pipeline pipeline;
  Settings settings;
  Axes axes;
  std::optional<Device> device;
  CompileOptions options;
};

// From --quality, -y, --metadata and --accept-loss.
SaveOptions save_options(const Request& request);
// Whether --skip-existing leaves nothing to do, which it then says. Throws if a file is in the way.
bool keeps_existing_output(const Request& request);

}  // namespace gaso::cli
