#include "running.hpp"

#include <algorithm>

#include "cuda/capture.hpp"
#include "gaso/error.hpp"
#include "graph/variables.hpp"

namespace gaso::python {
namespace {

// Allocating and freeing would otherwise break a capture, even one on another thread.
template <class Action>
void beside_captures(const std::optional<cuda::Context>& context, Action action) {
  std::optional<cuda::detail::RelaxedCapture> relaxed;
  if (context) relaxed.emplace(context->device());
  action();
}

template <class Action>
void clean_up(const std::optional<cuda::Context>& context, Action action) noexcept {
  try {
    beside_captures(context, action);
  } catch (const Error&) {
    return;  // The driver has failed or shut down, so no work is under way.
  }
}

}  // namespace

SharedProgram::SharedProgram(const Pipeline& pipeline, const Layout& input, Device device,
                             const CompileOptions& options) {
  if (device.kind == Device::Kind::cuda) {
    context_ = cuda::Context::primary(cuda::Device(device.index));
  }
  beside_captures(context_, [&] { program_ = pipeline.compile(input, device, options); });
}

SharedProgram::~SharedProgram() {
  clean_up(context_, [&] { program_.reset(); });
}

bool SharedProgram::is_capturing(CUstream_st* stream) const {
  return context_ && stream != nullptr && cuda::detail::is_capturing({*context_, stream});
}

SharedRunner::SharedRunner(const SharedProgram& program, CUstream_st* stream) : program_(program) {
  const auto& context = program.context();
  beside_captures(context, [&] { runner_ = program.program().runner(stream); });
  if (!context) return;
  stream_.emplace(*context, stream);
  if (program.is_capturing(stream)) {
    graph_ = cuda::detail::lifetime_of_graph(*stream_);
  } else {
    finished_.emplace(*context, cuda::EventOptions{.timing = false});
  }
}

SharedRunner::~SharedRunner() {
  clean_up(program_.context(), [&] {
    if (finished_) finished_->synchronize();
    runner_.reset();
  });
}

void SharedRunner::run(const Work& work) {
  const std::scoped_lock lock(mutex_);
  if (!work.continues) runner_->reset();
  if (work.output.device != program().device().memory()) return run_from_host(work);
  if (stream_ && !finished_) return beside_captures(program_.context(), [&] { start(work); });
  start(work);
  if (finished_) finished_->record(*stream_);
}

void SharedRunner::start(const Work& work) {
  const Variables variables(work.variables.data(), work.variables.size());
  if (work.inputs.size() == 1) return runner_->run(work.inputs.front(), work.output, variables);
  runner_->run(work.inputs, work.output, variables);
}

void SharedRunner::run_from_host(const Work& work) {
  std::vector<Image> copies;
  std::vector<std::pair<View, View>> downloads;
  const auto upload = [&](const ConstView& view) -> ConstView {
    return copies.emplace_back(copy_to(program().device(), view));
  };
  const auto make_room = [&](const View& view) {
    const View room = copies.emplace_back(allocate(view.layout, program().device()));
    return downloads.emplace_back(room, view).first;
  };
  Work moved = work;
  std::ranges::transform(work.inputs, moved.inputs.begin(), upload);
  moved.output = make_room(work.output);
  for (Variable& variable : moved.variables) {
    if (!variable.image) continue;
    variable.image = variable.writable
                         ? make_room(graph::output_view(std::string(variable.name), {variable}))
                         : upload(*variable.image);
  }
  start(moved);
  runner_->wait();
  for (const auto& [from, to] : downloads) copy(from, to);
}

void SharedRunner::wait() {
  const std::scoped_lock lock(mutex_);
  runner_->wait();
}

}  // namespace gaso::python
