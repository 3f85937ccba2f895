#include "gaso/program.hpp"

#include "engine/backends.hpp"
#include "engine/build_graph.hpp"
#include "engine/host_link.hpp"
#include "engine/program_state.hpp"
#include "graph/history.hpp"
#include "graph/timeline.hpp"
#include "image/memory.hpp"

namespace gaso {

Program engine::compile(lower::Plan plan, std::shared_ptr<const lower::Backend> backend,
                        const DiskCache& cache) {
  if (backend->device() == Device::cpu()) {
    check_host_memory(plan.temporary_bytes + graph::history_bytes(plan.signature) +
                      packed_size(plan.output));
  }
  auto state = std::make_shared<Program::State>();
  state->plan = std::move(plan);
  for (const lower::Kernel& kernel : state->plan.kernels) {
    for (const lower::Buffer& buffer : kernel.buffers) {
      if (!buffer.image || state->constants.contains(buffer.image.get())) continue;
      Image& copied = state->constants[buffer.image.get()] =
          allocate(buffer.image->layout(), *backend);
      backend->copy(*buffer.image, copied);
    }
  }
  for (const auto& [name, layout] : state->plan.signature.outputs) {
    if (!graph::is_history(name)) state->further_outputs[name] = layout;
  }
  state->executable = backend->compile(state->plan, cache);
  if (backend->device().kind == Device::Kind::cuda)
    state->host_link = HostLink::to(backend->device());
  state->backend = std::move(backend);
  return Program(std::move(state));
}

Program engine::compile(const graph::Graph& graph, Device device, const CompileOptions& options,
                        const DiskCache& cache) {
  const auto backend = backend_for(device);
  return compile(make_plan_for(graph, backend->target(), options.fuse), backend, cache);
}

Program Pipeline::compile(const Layout& input, Device device, const CompileOptions& options) const {
  const DiskCache cache = DiskCache::from_environment();
  // A wrong chain is reported before a missing device.
  const graph::Graph graph = engine::build_graph(*this, input, cache, options.inputs);
  return engine::compile(graph, device, options, cache);
}

Program::Program(std::shared_ptr<const State> state) : state_(std::move(state)) {}

Device Program::device() const { return state_->backend->device(); }
const Layout& Program::input_layout() const { return state_->plan.input; }
const Layout& Program::output_layout() const { return state_->plan.output; }
const std::map<std::string, Layout>& Program::further_outputs() const {
  return state_->further_outputs;
}
int Program::launches() const { return static_cast<int>(state_->plan.kernels.size()); }
std::size_t Program::scratch_bytes() const {
  return state_->plan.temporary_bytes + graph::history_bytes(state_->plan.signature) +
         state_->executable->scratch_bytes();
}

std::map<std::string, int> Program::variables() const {
  std::map<std::string, int> counts;
  for (const auto& [name, count] : state_->plan.signature.numbers) {
    if (!name.starts_with('#')) counts[name] = count;
  }
  return counts;
}

Runner Program::runner(CUstream_st* stream) const { return engine::make_runner(state_, stream); }

}  // namespace gaso
