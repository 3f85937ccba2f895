#include "engine/explain.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <map>

#include "backend/cuda/compile.hpp"
#include "backend/cuda/inspect.hpp"
#include "backend/cuda/tasks/pass.hpp"
#include "backend/gl/emit.hpp"
#include "backend/gl/probe.hpp"
#include "base/error.hpp"
#include "engine/backends.hpp"
#include "engine/build_graph.hpp"
#include "graph/history.hpp"

namespace gaso::engine {
namespace {

using lower::Buffer;

cuda::Architecture architecture_of(Device device) {
  const bool present = device.index < cuda::device_count();
  return present ? cuda::Device(device.index).properties().architecture : gpu::default_architecture;
}

lower::Plan plan_for(const graph::Graph& graph, Device device, const CompileOptions& options) {
  if (device.kind == Device::Kind::cpu && problem_with(device).empty()) {
    return make_plan_for(graph, backend_for(device)->target(), options.fuse);
  }
  const bool on_gpu = device.kind == Device::Kind::cuda;
  const lower::Target target =
      on_gpu ? gpu::target_for(architecture_of(device)) : usual_target(device.kind);
  return make_plan_for(graph, target, options.fuse);
}

gl::Features gl_features() {
  return problem_with(Device::gl()).empty() ? gl::features_of_driver() : gl::Features{};
}

std::string describe_schedule(const lower::Kernel& kernel, Device device) {
  if (device.kind == Device::Kind::gl) {
    if (kernel.task) return "the whole image, on the host";
    return gl_features().computes ? "a compute shader" : "a fragment shader";
  }
  if (kernel.task && device.kind == Device::Kind::cpu) return "the whole image";
  if (kernel.task) return fmt::format("the whole image: {}", tasks::name_of(kernel.pass.step));
  std::string text =
      fmt::format("blocks of {}x{} pixels",
                  std::min(kernel.block.width, kernel.result().size.width), kernel.block.height);
  if (kernel.threads > 1) text += fmt::format(" on {} threads", kernel.threads);
  if (const lower::Phase& last = kernel.phases.back(); last.slides) {
    return fmt::format("strips {} pixels wide; a thread slides down {} columns", kernel.block.width,
                       last.shape.width);
  }
  text += kernel.threads > 1 ? "; a thread takes " : "; a vector lane takes ";
  for (const lower::Phase& phase : kernel.phases) {
    text += fmt::format("{}{}x{}", &phase == &kernel.phases.front() ? "" : ", then ",
                        phase.shape.width, phase.shape.height);
  }
  return text + (kernel.phases.back().channelwise ? " samples" : " pixels");
}

MachineCodeReport inspect(const lower::Kernel& kernel, cuda::Architecture architecture) {
  const auto [resources, widest_load, widest_store] = gpu::inspect(kernel, architecture);
  const std::int64_t at_launch = kernel.task || kernel.external ? 0 : gpu::shared_bytes(kernel, {});
  MachineCodeReport report{architecture.name(),
                           resources.registers,
                           static_cast<std::int64_t>(resources.spill_store_bytes),
                           static_cast<std::int64_t>(resources.shared_bytes) + at_launch,
                           widest_load,
                           widest_store};
  const int threads = kernel.task ? gpu::pass_kernel(kernel).threads : kernel.threads;
  try {
    report.occupancy = cuda::occupancy(architecture, resources, threads, at_launch).fraction();
  } catch (const Error&) {
    report.occupancy = std::nullopt;  // The card is newer than the table of limits.
  }
  return report;
}

KernelReport report_on(const graph::Graph& graph, const lower::Kernel& kernel, Device device) {
  KernelReport report{.schedule = describe_schedule(kernel, device),
                      .tile_bytes = kernel.tile_bytes};
  const auto add_stage = [&](graph::StageId id, const char* placement) {
    const graph::Stage& stage = graph[id];
    report.stages.push_back({stage.name, stage.size.width, stage.size.height,
                             static_cast<int>(stage.channels.size()), placement});
  };
  for (const lower::Phase& phase : kernel.phases) {
    std::for_each(phase.inlined.rbegin(), phase.inlined.rend(),
                  [&](graph::StageId id) { add_stage(id, "inlined"); });
    const Buffer& buffer = kernel.buffers[phase.buffer];
    add_stage(buffer.stage, lower::name_of(buffer.home));
  }
  for (const Buffer& buffer : kernel.buffers) {
    if (buffer.home == Buffer::Home::tile) continue;
    const graph::Port& port = graph.inputs()[buffer.home == Buffer::Home::input ? buffer.port : 0];
    const bool one_for_all = buffer.image || (port.picture.layout.frames == 1 &&
                                              !port.name.empty() && !graph::is_history(port.name));
    const int frames = one_for_all ? 1 : graph.output().layout.frames;
    (&buffer == &kernel.result() ? report.bytes_written : report.bytes_read) +=
        buffer.frame_bytes() * frames;
  }
  return report;
}

}  // namespace

Explanation explain(const Pipeline& pipeline, const Layout& input, Device device,
                    const CompileOptions& options) {
  ShaderReports reports;
  const graph::Graph graph =
      build_graph(pipeline, input, DiskCache::from_environment(), options.inputs, &reports);
  const lower::Plan plan = plan_for(graph, device, options);
  Explanation explanation{device, plan.input,           plan.output,
                          {},     plan.temporary_bytes, reports.passes};
  for (const lower::Kernel& kernel : plan.kernels)
    explanation.kernels.push_back(report_on(graph, kernel, device));
  if (device.kind == Device::Kind::gl) {
    explanation.temporary_bytes += gl::TexturePlan(plan, gl_features()).bytes();
  }
  if (device.kind != Device::Kind::cuda || !gpu::has_machine_code_for(architecture_of(device)))
    return explanation;
  std::map<std::string, MachineCodeReport> by_source;  // A long chain may repeat its kernels.
  for (std::size_t index = 0; index < plan.kernels.size(); ++index) {
    const auto [known, is_new] = by_source.try_emplace(gpu::source_of(plan.kernels[index]));
    if (is_new) known->second = inspect(plan.kernels[index], architecture_of(device));
    explanation.kernels[index].machine_code = known->second;
  }
  return explanation;
}

std::string emit(const Pipeline& pipeline, const Layout& input, Device device,
                 const CompileOptions& options, Code code) {
  const graph::Graph graph =
      build_graph(pipeline, input, DiskCache::from_environment(), options.inputs);
  if (code == Code::ir) return graph::print(graph) + lower::print(plan_for(graph, device, options));
  if (code == Code::llvm) return emit_llvm(plan_for(graph, Device::cpu(), options));
  if (code == Code::glsl)
    return gl::emit_glsl(plan_for(graph, Device::gl(), options), gl_features());
  std::string text;
  for (const lower::Kernel& kernel : plan_for(graph, Device::cuda(device.index), options).kernels) {
    text +=
        (text.empty() ? "" : "\n// The next kernel, compiled apart.\n") + gpu::source_of(kernel);
  }
  return text;
}

}  // namespace gaso::engine
