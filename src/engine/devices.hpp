#pragma once

#include <optional>
#include <string>
#include <vector>

#include "gaso/pipeline.hpp"

namespace gaso::graph {
class Graph;
}

namespace gaso::engine {

struct DeviceReport {
  Device device;
  std::string description;  // The processor or card, and what code is made for it.
  std::string problem;      // Why it cannot be used; empty if it can.
};

// The CPU; every CUDA device or, if there is none, one CUDA entry that says why; and gl.
std::vector<DeviceReport> list_devices();
// Empty if programs can run on `device`.
std::string problem_with(Device device);

// What a program is wanted for.
struct Workload {
  enum class Data : std::uint8_t {
    on_host,    // It is copied to a GPU, and the result back.
    streamed,   // Likewise, but through pinned memory and beside the work, as video is.
    on_device,  // It is already wherever the work is done, and that device has started.
  };

  Data data = Data::on_host;
  std::int64_t runs = 1;  // They share one start.
};

// Estimated seconds, for all the runs.
struct Balance {
  double on_cpu = 0;
  double gpu_start = 0;
  double gpu_copies = 0;
  double gpu_work = 0;

  bool favours_gpu() const { return gpu_start + gpu_copies + gpu_work < on_cpu; }
};

struct DeviceChoice {
  Device device;
  std::string reason;
  Balance balance;
};

// What `auto` means: the CPU or CUDA, which is started only if the balance favours it.
DeviceChoice choose_device(const Pipeline& pipeline, const Layout& input,
                           const CompileOptions& options = {}, const Workload& workload = {});
DeviceChoice choose_device(const graph::Graph& graph, const Workload& workload);
// Compiles for that device, applying the filters only once.
Program compile_for_chosen_device(const Pipeline& pipeline, const Layout& input,
                                  const CompileOptions& options = {},
                                  const Workload& workload = {});

}  // namespace gaso::engine
