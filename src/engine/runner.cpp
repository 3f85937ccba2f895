#include <algorithm>
#include <optional>

#include "engine/call_views.hpp"
#include "engine/program_state.hpp"
#include "graph/timeline.hpp"

namespace gaso {

using lower::Buffer;
using lower::writable;

struct Runner::State {
  struct Uniforms {
    std::vector<int> slots;
    std::vector<std::uint32_t> bits;  // With room for each frame's, if they may differ.
  };

  explicit State(std::shared_ptr<const Program::State> compiled)
      : program(std::move(compiled)),
        views(program->plan, program->backend->device()),
        numbers(program->plan.signature, program->plan.input.frames) {}

  std::shared_ptr<const Program::State> program;
  engine::CallViews views;
  graph::CallNumbers numbers;
  std::shared_ptr<void> temporaries;
  std::optional<graph::Timeline> timeline;  // If the program reads earlier frames.
  std::unique_ptr<lower::Queue> queue;
  std::vector<lower::Plane> planes;
  std::vector<Uniforms> uniforms;  // For each kernel.
};

namespace {

// In a program that runs in steps, it is the plane of the present step's frame.
lower::Plane plane_in(const Runner::State& state, const ConstView& view, int index) {
  lower::Plane plane = writable(view.planes[index]);
  if (state.timeline) plane.data = plane.row(0, state.timeline->frame_among(view.layout.frames));
  return plane;
}

lower::Plane plane_of(Runner::State& state, const Buffer& buffer, int index) {
  switch (buffer.home) {
    case Buffer::Home::input: {
      const Image* kept = state.timeline ? state.timeline->input(buffer.port) : nullptr;
      return plane_in(state, kept != nullptr ? kept->view() : state.views.input(buffer.port),
                      buffer.view_plane + index);
    }
    case Buffer::Home::output: {
      Image* kept = state.timeline ? state.timeline->output(buffer.port) : nullptr;
      return plane_in(state, kept != nullptr ? kept->view() : state.views.output(buffer.port),
                      buffer.view_plane + index);
    }
    case Buffer::Home::constant: {
      const ConstView image = state.program->constants.at(buffer.image.get());
      lower::Plane plane = writable(image.planes[buffer.view_plane + index]);
      plane.frame_stride = 0;
      return plane;
    }
    case Buffer::Home::temporary:
      return {static_cast<std::byte*>(state.temporaries.get()) + buffer.offset +
                  index * buffer.plane_stride,
              buffer.row_stride, buffer.plane_stride * buffer.plane_count()};
    default:
      return {};
  }
}

// The frames that have uniforms of their own in this call.
int distinct_frames(const Runner::State& state, const lower::Kernel& kernel) {
  return kernel.distinct_frames > 0 && state.numbers.frames_differ() ? state.views.frames() : 1;
}

// Writes the uniforms of one kernel for `frame`, as the `place`th list among its bits.
void write_uniforms(Runner::State& state, std::size_t index, int frame, int place) {
  const lower::Kernel& kernel = state.program->plan.kernels[index];
  auto& [slots, bits] = state.uniforms[index];
  for (std::size_t i = 0; i < slots.size(); ++i) {
    bits[place * slots.size() + i] = state.numbers.bits_of(kernel.uniforms[i], slots[i], frame);
  }
}

// Every variable is checked here, before any kernel starts.
void set_uniforms(Runner::State& state, Variables variables) {
  state.numbers.set(variables, state.views.frames(), state.views.list());
  for (std::size_t index = 0; index < state.uniforms.size(); ++index) {
    const int distinct = distinct_frames(state, state.program->plan.kernels[index]);
    for (int frame = 0; frame < distinct; ++frame) write_uniforms(state, index, frame, frame);
  }
}

void launch(Runner::State& state, std::size_t index, int frames, int distinct) {
  const lower::Kernel& kernel = state.program->plan.kernels[index];
  for (const Buffer& buffer : kernel.buffers) {
    for (int plane = 0; plane < buffer.plane_count(); ++plane) {
      state.planes[buffer.first_plane + plane] = plane_of(state, buffer, plane);
    }
  }
  const std::span bits = state.uniforms[index].bits;
  state.queue->launch(index, {state.planes, bits.first(distinct * kernel.uniforms.size()), frames,
                              distinct > 1, state.views.list()});
}

void launch_in_steps(Runner::State& state, graph::Timeline& timeline) {
  try {
    for (int step = 0; step < timeline.steps(); ++step, timeline.advance()) {
      const int frame = timeline.frame_among(state.views.frames());
      state.numbers.set_time(frame, timeline.time());
      for (std::size_t index = 0; index < state.uniforms.size(); ++index) {
        write_uniforms(state, index, frame, 0);
        launch(state, index, 1, 1);
      }
    }
  } catch (...) {
    timeline.reset();  // The next batch must not start in the middle of this one.
    throw;
  }
}

void launch_kernels(Runner::State& state) {
  if (state.timeline) return launch_in_steps(state, *state.timeline);
  for (std::size_t index = 0; index < state.uniforms.size(); ++index) {
    const int distinct = distinct_frames(state, state.program->plan.kernels[index]);
    launch(state, index, state.views.frames(), distinct);
  }
}

}  // namespace

Runner engine::make_runner(std::shared_ptr<const Program::State> program, CUstream_st* stream) {
  auto state = std::make_unique<Runner::State>(std::move(program));
  const lower::Plan& plan = state->program->plan;
  if (plan.temporary_bytes > 0) {
    state->temporaries = state->program->backend->allocate(plan.temporary_bytes);
  }
  if (graph::has_history(plan.signature)) {
    state->timeline.emplace(
        plan.signature, plan.input.frames, plan.output.frames,
        [&](const Layout& layout) { return allocate(layout, *state->program->backend); });
  }
  state->queue = state->program->executable->make_queue(stream);
  for (const lower::Kernel& kernel : plan.kernels) {
    state->planes.resize(std::max<std::size_t>(state->planes.size(), kernel.plane_count()));
    auto& [slots, bits] = state->uniforms.emplace_back();
    for (const ir::Uniform& uniform : kernel.uniforms) {
      slots.push_back(state->numbers.slot_of(uniform.variable, uniform.component));
    }
    bits.resize(slots.size() * (kernel.distinct_frames > 0 ? plan.input.frames : 1));
  }
  return Runner(std::move(state));
}

Runner::Runner(std::unique_ptr<State> state) : state_(std::move(state)) {}
Runner::Runner(Runner&& other) noexcept = default;
Runner& Runner::operator=(Runner&& other) noexcept = default;
Runner::~Runner() = default;

void Runner::run(const ConstView& input, const View& output, Variables variables) {
  state_->views.set(input, output, variables);
  set_uniforms(*state_, variables);
  launch_kernels(*state_);
}

void Runner::run(std::span<const ConstView> images, const View& output, Variables variables) {
  state_->views.set(images, output, variables);
  set_uniforms(*state_, variables);
  launch_kernels(*state_);
}

void Runner::reset() {
  if (state_->timeline) state_->timeline->reset();
}

void Runner::wait() { state_->queue->wait(); }

}  // namespace gaso
