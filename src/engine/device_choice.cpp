// `auto`: the CPU's time against a GPU's start, copies and work. It must decide without starting
// the driver, so the GPU's figures are round ones, between a laptop's card and an H100.
#include <fmt/format.h>

#include <algorithm>

#include "engine/backends.hpp"
#include "engine/build_graph.hpp"
#include "engine/program_state.hpp"
#include "graph/history.hpp"
#include "lower/summary.hpp"

namespace gaso::engine {
namespace {

// Of one run.
struct Work {
  double operations = 0;
  double bytes = 0;   // Of its inputs and outputs.
  double pixels = 0;  // Of its largest stage.
  int passes = 1;     // About how many kernels it takes.
};

// For a sample. The host's tasks have few vectors, so this is far more than they really do.
double operations_in(const tasks::Task& task) {
  return std::holds_alternative<tasks::Median>(task.operation) ? 300 : 40;
}

Work work_in(const graph::Graph& graph) {
  const lower::Analysis analysis(graph, lower::cpu_target());
  const double frames = graph.output().layout.frames;
  const auto pixels_of = [&](graph::StageId id) {
    return frames * graph[id].size.width * graph[id].size.height;
  };
  Work work{.passes = std::max(1, analysis.stencils / 2)};
  for (graph::StageId id = 0; id < graph.size(); ++id) {
    if (!analysis.live[id]) continue;
    double for_a_pixel = analysis.summaries[id].work;
    for (const lower::Access& access : analysis.summaries[id].accesses) {
      for_a_pixel += access.points * access.channels;
    }
    work.operations += for_a_pixel * pixels_of(id);
    work.pixels = std::max(work.pixels, pixels_of(id));
    const auto task = graph[id].task();
    if (task && task->network() != nullptr) {
      for (const network::Step& step : task->network()->steps) {
        const Size size = (*task->network())[step.result].size;
        work.operations +=
            frames * size.width * size.height * static_cast<double>(weight_count(step));
        ++work.passes;
      }
    }
    for (const graph::StageId input : graph[id].inputs()) {
      if (task)
        work.operations +=
            operations_in(*task) * pixels_of(input) * std::ssize(graph[input].channels);
      work.passes += 2;
    }
  }
  for (const graph::Port& port : graph.inputs()) {
    if (!graph::is_history(port.name)) work.bytes += packed_size(port.picture.layout);
  }
  for (const graph::Port& port : graph.outputs()) {
    if (!graph::is_history(port.name)) work.bytes += packed_size(port.picture.layout);
  }
  return work;
}

double seconds_on_cpu(const Work& work) {
  // For one thread, and for each byte of its vectors.
  constexpr double operations_a_second = 5e8, bytes_a_second = 1e10, most_bytes_a_second = 8e10;
  constexpr double pixels_for_a_thread = 1 << 14;
  constexpr double cached_bytes = 256 << 10, cached_bytes_a_second = 5e10;
  const CpuWidth cpu = cpu_width();
  const double threads = std::clamp<double>(work.pixels / pixels_for_a_thread, 1, cpu.threads);
  const double rate = work.bytes <= cached_bytes
                          ? cached_bytes_a_second
                          : std::min(bytes_a_second * threads, most_bytes_a_second);
  return work.operations / (operations_a_second * cpu.vector_bytes * threads) + work.bytes / rate;
}

Balance balance_of(const Work& work, const Workload& workload) {
  constexpr double start = 0.4, launch = 4e-6, wait_for_copies = 3e-5;
  constexpr double operations_a_second = 1e13, bytes_a_second = 1e12;
  constexpr double pageable_bytes_a_second = 5e9, pinned_bytes_a_second = 2e10;
  const auto runs = static_cast<double>(workload.runs);
  Balance balance{.on_cpu = runs * seconds_on_cpu(work),
                  .gpu_work = runs * (launch * work.passes + work.bytes / bytes_a_second +
                                      work.operations / operations_a_second)};
  if (workload.data == Workload::Data::on_device) return balance;
  const bool pinned = workload.data == Workload::Data::streamed;
  balance.gpu_start = start;
  balance.gpu_copies = runs * (wait_for_copies + work.bytes / (pinned ? pinned_bytes_a_second
                                                                      : pageable_bytes_a_second));
  return balance;
}

std::string time_text(double seconds) {
  if (seconds < 1e-3) return fmt::format("{:.0f} µs", seconds * 1e6);
  return seconds < 1 ? fmt::format("{:.0f} ms", seconds * 1e3) : fmt::format("{:.1f} s", seconds);
}

std::string in_words(const Balance& balance) {
  const std::string work = time_text(balance.gpu_work);
  return fmt::format("the CPU should take about {}, and a GPU {}", time_text(balance.on_cpu),
                     balance.gpu_start == 0 ? work + " on data that is already there"
                                            : fmt::format("{} to start, {} to copy and {} to work",
                                                          time_text(balance.gpu_start),
                                                          time_text(balance.gpu_copies), work));
}

}  // namespace

DeviceChoice choose_device(const graph::Graph& graph, const Workload& workload) {
  if (cpu_width().threads == 0) return {Device::cuda(), "this build has no CPU back end"};
  if (graph.external_stage() != nullptr) return {Device::cuda(), "the chain has a CUDA kernel"};
  const Balance balance = balance_of(work_in(graph), workload);
  const std::string reason = in_words(balance);
  if (!balance.favours_gpu()) return {Device::cpu(), reason, balance};
  const std::string problem = problem_with(Device::cuda());
  if (!problem.empty()) return {Device::cpu(), reason + "; but " + problem, balance};
  return {Device::cuda(), reason, balance};
}

DeviceChoice choose_device(const Pipeline& pipeline, const Layout& input,
                           const CompileOptions& options, const Workload& workload) {
  const DiskCache cache = DiskCache::from_environment();
  return choose_device(build_graph(pipeline, input, cache, options.inputs), workload);
}

Program compile_for_chosen_device(const Pipeline& pipeline, const Layout& input,
                                  const CompileOptions& options, const Workload& workload) {
  const DiskCache cache = DiskCache::from_environment();
  const graph::Graph graph = build_graph(pipeline, input, cache, options.inputs);
  return compile(pipeline, input, graph, backend_for(choose_device(graph, workload).device),
                 options);
}

}  // namespace gaso::engine
