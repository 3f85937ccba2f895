#pragma once

#include <optional>
#include <string>
#include <vector>

#include "gaso/pipeline.hpp"

namespace gaso::engine {

struct DeviceReport {
  Device device;
  std::string description;  // The processor or card, and what code is made for it.
  std::string problem;      // Why it cannot be used; empty if it can.
};

// The CPU, then every CUDA device; or, if there is none, one CUDA entry that says why.
std::vector<DeviceReport> list_devices();
// Empty if programs can run on `device`.
std::string problem_with(Device device);

struct DeviceChoice {
  Device device;
  std::string reason;
};

// What `auto` means for an input in host memory.
DeviceChoice choose_device(const Pipeline& pipeline, const Layout& input,
                           const CompileOptions& options = {});
// Compiles for that device, applying the filters only once.
Program compile_for_chosen_device(const Pipeline& pipeline, const Layout& input,
                                  const CompileOptions& options = {});

}  // namespace gaso::engine
