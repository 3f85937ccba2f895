#include "gaso/program.hpp"

#include "engine/backends.hpp"
#include "engine/build_graph.hpp"
#include "engine/host_link.hpp"
#include "engine/program_state.hpp"
#include "graph/history.hpp"
#include "graph/timeline.hpp"

namespace gaso {

namespace {

// The state has its back end, its plan and its input.
Program finished(Program::State state, const engine::Variants::Values& values = {}) {
  const lower::Plan& plan = state.compiled->plan;
  graph::CallNumbers numbers(plan.signature);
  const std::vector<Variable> variables = engine::variables_of(values);
  if (!values.empty()) numbers.read(variables, 1);
  if (state.is_general) numbers.compute(0, {state.input.width, state.input.height});
  const auto result = [&](const Layout& layout, std::size_t port) {
    if (state.takes_list()) return engine::with_frames(layout, state.input.frames);
    return state.is_general
               ? engine::with_size(layout, numbers.slots()[plan.signature.results[port]])
               : layout;
  };
  state.output = result(plan.output, 0);
  for (std::size_t port = 1; const auto& [name, layout] : plan.signature.outputs) {
    if (!graph::is_history(name)) state.further_outputs[name] = result(layout, port);
    ++port;
  }
  if (const Device device = state.backend->device(); device.kind == Device::Kind::cuda)
    state.host_link = engine::HostLink::to(device);
  return Program(std::make_shared<const Program::State>(std::move(state)));
}

}  // namespace

Program engine::program_of(std::shared_ptr<const Compiled> compiled,
                           std::shared_ptr<Variants> variants, const Layout& input,
                           const Variants::Values& values) {
  const bool is_list = input.width == any_size;
  return finished({.backend = variants->backend(),
                   .input = is_list ? input : with_guessed_tags(input),
                   .compiled = std::move(compiled),
                   .variants = std::move(variants),
                   .is_general = !is_list},
                  values);
}

Program engine::compile(lower::Plan plan, std::shared_ptr<const lower::Backend> backend,
                        const DiskCache& cache) {
  const auto compiled = std::make_shared<const Compiled>(std::move(plan), *backend, cache);
  return finished(
      {.backend = std::move(backend), .input = compiled->plan.input, .compiled = compiled});
}

Program engine::compile(const Pipeline& pipeline, const Layout& input, const graph::Graph& graph,
                        std::shared_ptr<const lower::Backend> backend,
                        const CompileOptions& options) {
  const auto variants = std::make_shared<Variants>(pipeline, options, backend);
  if (input.width == any_size) return program_of(variants->for_lists(graph), variants, input);
  const auto compiled =
      std::make_shared<const Compiled>(make_plan_for(graph, backend->target(), options.fuse),
                                       *backend, DiskCache::from_environment());
  return finished({.backend = std::move(backend),
                   .input = compiled->plan.input,
                   .compiled = compiled,
                   .variants = variants});
}

Program Pipeline::compile(const Layout& input, Device device, const CompileOptions& options) const {
  // A wrong chain is reported before a missing device.
  const graph::Graph graph =
      engine::build_graph(*this, input, DiskCache::from_environment(), options.inputs);
  return engine::compile(*this, input, graph, engine::backend_for(device), options);
}

Program::Program(std::shared_ptr<const State> state) : state_(std::move(state)) {}

Device Program::device() const { return state_->backend->device(); }
const Layout& Program::input_layout() const { return state_->input; }
const Layout& Program::output_layout() const { return state_->output; }
const std::map<std::string, Layout>& Program::further_outputs() const {
  return state_->further_outputs;
}

int Program::launches() const {
  const lower::Plan& plan = state_->compiled->plan;
  std::size_t count = plan.target.runs_cuda && !plan.table_slots.empty() ? 1 : 0;
  for (const lower::Kernel& kernel : plan.kernels)
    count += kernel.network() != nullptr ? kernel.network()->steps.size() : 1;
  return static_cast<int>(count);
}

std::size_t Program::scratch_bytes() const {
  const lower::Plan& plan = state_->compiled->plan;
  return plan.temporary_bytes + graph::history_bytes(plan.signature) +
         state_->compiled->executable->scratch_bytes();
}

std::map<std::string, int> Program::variables() const {
  std::map<std::string, int> counts;
  for (const auto& [name, count] : state_->compiled->plan.signature.numbers) {
    if (!name.starts_with('#')) counts[name] = count;
  }
  return counts;
}

Runner Program::runner(CUstream_st* stream) const { return engine::make_runner(state_, stream); }

}  // namespace gaso
