#include "engine/devices.hpp"

#include "base/error.hpp"
#include "engine/backends.hpp"
#include "engine/build_graph.hpp"
#include "engine/program_state.hpp"
#include "gaso/cuda/compile.hpp"
#include "lower/summary.hpp"

namespace gaso::engine {
namespace {

DeviceReport report_gpu(int index) {
  DeviceReport report{Device::cuda(index)};
  try {
    const cuda::Properties card = cuda::Device(index).properties();
    report.description =
        fmt::format("{}, {}, {} multiprocessors, {} GiB", card.name, card.architecture.name(),
                    card.multiprocessors, (card.memory + (1 << 29)) >> 30);
    report.problem = cuda::why_no_nvrtc().value_or("");
  } catch (const Error& error) {
    report.problem = error.what();
  }
  return report;
}

double operations_in(const graph::Graph& graph) {
  const lower::Analysis analysis(graph, {});
  double operations = 0;
  for (graph::StageId id = 0; id < graph.size(); ++id) {
    double per_pixel = analysis.summaries[id].work;
    for (const lower::Access& access : analysis.summaries[id].accesses) {
      per_pixel += access.points * access.channels;
    }
    operations += per_pixel * graph[id].size.width * graph[id].size.height;
  }
  return operations * graph.output().layout.frames;
}

DeviceChoice device_for(const graph::Graph& graph) {
  // Round figures: starting the driver, copying pageable memory, and a few cores with vectors.
  constexpr double seconds_to_start = 0.4;
  constexpr double bytes_a_second = 5e9;
  constexpr double operations_a_second = 5e10;
  if (!problem_with(Device::cpu()).empty())
    return {Device::cuda(), "this build has no CPU back end"};
  if (graph.external_stage() != nullptr) return {Device::cuda(), "the chain has a CUDA kernel"};
  const double bytes =
      static_cast<double>(packed_size(graph.input().layout) + packed_size(graph.output().layout));
  if (operations_in(graph) / operations_a_second < seconds_to_start + bytes / bytes_a_second) {
    return {Device::cpu(), "the work is too small to repay starting a GPU and copying to it"};
  }
  if (const std::string problem = problem_with(Device::cuda()); !problem.empty()) {
    return {Device::cpu(), problem};
  }
  return {Device::cuda(), "the work is large enough to repay starting the GPU and copying to it"};
}

}  // namespace

std::vector<DeviceReport> list_devices() {
  std::vector reports{report_cpu()};
  for (int index = 0; index < std::max(1, cuda::device_count()); ++index) {
    reports.push_back(report_gpu(index));
  }
  return reports;
}

std::string problem_with(Device device) {
  return (device.kind == Device::Kind::cpu ? report_cpu() : report_gpu(device.index)).problem;
}

DeviceChoice choose_device(const Pipeline& pipeline, const Layout& input,
                           const CompileOptions& options) {
  return device_for(build_graph(pipeline, input, DiskCache::from_environment(), options.inputs));
}

Program compile_for_chosen_device(const Pipeline& pipeline, const Layout& input,
                                  const CompileOptions& options) {
  const DiskCache cache = DiskCache::from_environment();
  const graph::Graph graph = build_graph(pipeline, input, cache, options.inputs);
  return compile(graph, device_for(graph).device, options, cache);
}

}  // namespace gaso::engine
