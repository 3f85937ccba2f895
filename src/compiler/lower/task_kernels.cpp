#include "lower/task_kernels.hpp"

namespace gaso::lower {

std::vector<Kernel> task_kernels(const Analysis& analysis, StageId id) {
  const graph::Stage& stage = analysis.graph[id];
  Kernel kernel;
  kernel.task = stage.task();
  kernel.remake_task = stage.as<graph::Stage::Opaque>()->remake;
  const auto add_buffer = [&](StageId of) {
    const int planes = kernel.buffers.empty() ? 0 : kernel.plane_count();
    kernel.buffers.emplace_back(analysis.buffers[of]).first_plane = planes;
  };
  for (const StageId input : stage.inputs()) add_buffer(input);
  add_buffer(id);
  kernel.phases.push_back({.buffer = static_cast<int>(stage.inputs().size()), .shape = {1, 1}});
  if (!analysis.target.runs_cuda) return {kernel};

  std::vector<Kernel> kernels;
  for (const tasks::Launch pass : tasks::gpu_passes(*stage.task()))
    kernels.emplace_back(kernel).pass = pass;
  return kernels;
}

}  // namespace gaso::lower
