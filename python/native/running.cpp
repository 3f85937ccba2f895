#include "running.hpp"

#include "cuda/capture.hpp"
#include "engine/staging.hpp"
#include "gaso/error.hpp"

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

SharedPrograms::SharedPrograms(const Pipeline& pipeline, Device device,
                               const CompileOptions& options)
    : cache_(std::in_place, pipeline, engine::ProgramCache::Options{device, options}) {
  if (device.kind == Device::Kind::cuda)
    context_ = cuda::Context::primary(cuda::Device(device.index));
}

SharedPrograms::~SharedPrograms() {
  clean_up(context_, [&] { cache_.reset(); });
}

SharedProgram SharedPrograms::get(const Layout& input, const engine::Variants::Values& values) {
  std::optional<Program> found;
  beside_captures(context_, [&] {
    found = values.empty() ? cache_->get(input) : cache_->general(input, values);
  });
  return {*found, context_};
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
  engine::Staging staging(program(), {work.variables.data(), work.variables.size()});
  if (work.inputs.size() == 1) return staging.run(*runner_, work.inputs.front(), work.output);
  staging.run(*runner_, work.inputs, work.output);
}

void SharedRunner::wait() {
  const std::scoped_lock lock(mutex_);
  runner_->wait();
}

}  // namespace gaso::python
