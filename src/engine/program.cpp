#include "gaso/program.hpp"

#include "engine/backends.hpp"
#include "engine/build_graph.hpp"
#include "engine/program_state.hpp"

namespace gaso {

Program engine::compile(lower::Plan plan, std::shared_ptr<const lower::Backend> backend,
                        const DiskCache& cache) {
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
  state->executable = backend->compile(state->plan, cache);
  state->backend = std::move(backend);
  return Program(std::move(state));
}

Program Pipeline::compile(const Layout& input, Device device, const CompileOptions& options) const {
  const DiskCache cache = DiskCache::from_environment();
  // A wrong chain is reported before a missing device.
  const graph::Graph graph = engine::build_graph(*this, input, cache);
  const auto backend = engine::backend_for(device);
  return engine::compile(lower::make_plan(graph, backend->target(), options.fuse), backend, cache);
}

Image Pipeline::operator()(const ConstView& input, Variables variables) const {
  return compile(input.layout, input.device)(input, variables);
}

Program::Program(std::shared_ptr<const State> state) : state_(std::move(state)) {}

Device Program::device() const { return state_->backend->device(); }
const Layout& Program::input_layout() const { return state_->plan.input; }
const Layout& Program::output_layout() const { return state_->plan.output; }
int Program::launches() const { return static_cast<int>(state_->plan.kernels.size()); }
Runner Program::runner(CUstream_st* stream) const { return engine::make_runner(state_, stream); }

Image Program::operator()(const ConstView& input, Variables variables) const {
  const bool elsewhere = input.device != device();
  const Image moved = elsewhere ? copy_to(device(), input) : Image();
  Image output = allocate(output_layout(), device());
  Runner once = runner();
  once.run(elsewhere ? moved.view() : input, output, variables);
  once.wait();
  return elsewhere ? copy_to(input.device, output) : std::move(output);
}

}  // namespace gaso
