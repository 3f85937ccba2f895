#include "engine/explain.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <map>

#include "backend/cuda/compile.hpp"
#include "backend/cuda/inspect.hpp"
#include "backend/cuda/network/loaded_network.hpp"
#include "backend/cuda/tasks/pass.hpp"
#include "backend/gl/emit.hpp"
#include "backend/gl/probe.hpp"
#include "base/error.hpp"
#include "engine/backends.hpp"
#include "engine/build_graph.hpp"
#include "graph/history.hpp"
#include "tasks/host.hpp"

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

// One launch, before it is compiled.
struct Launch {
  std::string source;
  std::function<gpu::CompiledKernel()> compile;
  int threads = 0;
  std::int64_t shared_bytes = 0;
};

std::vector<Launch> launches_of(const lower::Plan& plan, cuda::Architecture architecture) {
  std::vector<Launch> launches;
  for (const lower::Kernel& kernel : plan.kernels) {
    if (kernel.network() == nullptr) {
      launches.push_back(
          {gpu::source_of(kernel),
           [&kernel, architecture] { return gpu::compile_kernel(kernel, architecture); },
           kernel.task ? gpu::pass_kernel(kernel).threads : kernel.threads,
           kernel.task || kernel.external
               ? 0
               : static_cast<std::int64_t>(gpu::dynamic_shared_bytes(kernel, {}))});
      continue;
    }
    const gpu::TensorFormats formats(*kernel.network(), gpu::tensor_cores_of(architecture));
    for (const network::Step& step : kernel.network()->steps) {
      const gpu::StepKernel own = gpu::step_kernel(formats, step);
      launches.push_back({own.source,
                          [source = own.source, architecture] {
                            return gpu::compile_kernel(source, architecture);
                          },
                          own.threads, own.shared_bytes});
    }
  }
  return launches;
}

MachineCodeReport inspect(const Launch& launch, cuda::Architecture architecture) {
  const auto [resources, widest_load, widest_store] = gpu::inspect(launch.compile());
  MachineCodeReport report{architecture.name(),
                           resources.registers,
                           static_cast<std::int64_t>(resources.spill_store_bytes),
                           static_cast<std::int64_t>(resources.shared_bytes) + launch.shared_bytes,
                           widest_load,
                           widest_store};
  try {
    report.occupancy =
        cuda::occupancy(architecture, resources, launch.threads, launch.shared_bytes).fraction();
  } catch (const Error&) {
    report.occupancy = std::nullopt;  // The card is newer than the table of limits.
  }
  return report;
}

// A report for each step. Returns the scratch memory that they take.
std::int64_t report_on_network(const tasks::Task& task, Device device,
                               std::vector<KernelReport>& reports) {
  const network::Network& network = *task.network();
  const bool on_gpu = device.kind == Device::Kind::cuda;
  const gpu::TensorFormats formats(
      network, on_gpu ? gpu::tensor_cores_of(architecture_of(device)) : gpu::TensorCores::none);
  const auto bytes_of = [&](network::TensorId id) {
    const auto [size, channels, holds_halves] = network[id];
    return std::int64_t{size.width} * size.height * task.result.frames *
           (on_gpu ? formats.pixel_bytes(id) : 4 * channels);
  };
  for (const network::Step& step : network.steps) {
    const network::Tensor& result = network[step.result];
    const bool has_cores = gpu::runs_on_tensor_cores(formats, step);
    KernelReport& report = reports.emplace_back(KernelReport{
        .stages = {{step.name, result.size.width, result.size.height, result.channels,
                    "temporary"}},
        .schedule =
            fmt::format("{} of a network: {}{}", weight_count(step) > 0 ? "a layer" : "a step",
                        describe(network, step), has_cores ? ", on tensor cores" : ""),
        .bytes_written = bytes_of(step.result)});
    for (const network::TensorId id : operands_of(step)) report.bytes_read += bytes_of(id);
  }
  return on_gpu ? gpu::plan_tiles(formats).bytes : tasks::host_scratch_bytes(task);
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
  std::int64_t tensor_bytes = 0;
  for (const lower::Kernel& kernel : plan.kernels) {
    if (kernel.network() == nullptr) {
      explanation.kernels.push_back(report_on(graph, kernel, device));
    } else {
      tensor_bytes =
          std::max(tensor_bytes, report_on_network(*kernel.task, device, explanation.kernels));
    }
  }
  explanation.temporary_bytes += tensor_bytes;
  if (device.kind == Device::Kind::gl) {
    explanation.temporary_bytes += gl::TexturePlan(plan, gl_features()).bytes();
  }
  if (device.kind != Device::Kind::cuda || !gpu::has_machine_code_for(architecture_of(device)))
    return explanation;
  std::map<std::string, MachineCodeReport> by_source;  // A long chain may repeat its kernels.
  for (std::size_t index = 0; const Launch& launch : launches_of(plan, architecture_of(device))) {
    const auto [known, is_new] = by_source.try_emplace(launch.source);
    if (is_new) known->second = inspect(launch, architecture_of(device));
    explanation.kernels[index++].machine_code = known->second;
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
  const Device card = Device::cuda(device.index);
  const lower::Plan plan = plan_for(graph, card, options);
  for (const Launch& launch : launches_of(plan, architecture_of(card)))
    text += (text.empty() ? "" : "\n// The next kernel, compiled apart.\n") + launch.source;
  return text;
}

}  // namespace gaso::engine
