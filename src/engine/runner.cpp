#include <algorithm>

#include "engine/call_views.hpp"
#include "engine/program_state.hpp"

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
  std::unique_ptr<lower::Queue> queue;
  std::vector<lower::Plane> planes;
  std::vector<Uniforms> uniforms;  // For each kernel.
};

namespace {

lower::Plane plane_of(const Runner::State& state, const Buffer& buffer, int index) {
  switch (buffer.home) {
    case Buffer::Home::input:
      return writable(state.views.input(buffer.port).planes[buffer.view_plane + index]);
    case Buffer::Home::output:
      return state.views.output(buffer.port).planes[buffer.view_plane + index];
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

// Every variable is checked here, before any kernel starts.
void set_uniforms(Runner::State& state, Variables variables) {
  state.numbers.set(variables, state.views.frames(), state.views.list());
  for (std::size_t index = 0; index < state.uniforms.size(); ++index) {
    const lower::Kernel& kernel = state.program->plan.kernels[index];
    auto& [slots, bits] = state.uniforms[index];
    auto next = bits.begin();
    for (int frame = 0; frame < distinct_frames(state, kernel); ++frame) {
      for (std::size_t i = 0; i < slots.size(); ++i) {
        *next++ = state.numbers.bits_of(kernel.uniforms[i], slots[i], frame);
      }
    }
  }
}

void launch_kernels(Runner::State& state) {
  for (std::size_t index = 0; index < state.uniforms.size(); ++index) {
    const lower::Kernel& kernel = state.program->plan.kernels[index];
    for (const Buffer& buffer : kernel.buffers) {
      for (int plane = 0; plane < buffer.plane_count(); ++plane) {
        state.planes[buffer.first_plane + plane] = plane_of(state, buffer, plane);
      }
    }
    const int distinct = distinct_frames(state, kernel);
    const std::span bits = state.uniforms[index].bits;
    state.queue->launch(index, {state.planes, bits.first(distinct * kernel.uniforms.size()),
                                state.views.frames(), distinct > 1, state.views.list()});
  }
}

}  // namespace

Runner engine::make_runner(std::shared_ptr<const Program::State> program, CUstream_st* stream) {
  auto state = std::make_unique<Runner::State>(std::move(program));
  const lower::Plan& plan = state->program->plan;
  if (plan.temporary_bytes > 0) {
    state->temporaries = state->program->backend->allocate(plan.temporary_bytes);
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

void Runner::wait() { state_->queue->wait(); }

}  // namespace gaso
