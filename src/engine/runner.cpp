#include <algorithm>

#include "base/error.hpp"
#include "engine/program_state.hpp"
#include "graph/variables.hpp"
#include "image/overlap.hpp"

namespace gaso {

using lower::Buffer;

struct Runner::State {
  std::shared_ptr<const Program::State> program;
  std::shared_ptr<void> temporaries;
  std::unique_ptr<lower::Queue> queue;
  std::vector<lower::Plane> planes;
  std::vector<std::vector<std::uint32_t>> uniforms;  // For each kernel.
};

namespace {

void check_fit(const ConstView& view, const Layout& wanted, Device device, std::string_view role) {
  if (!same_shape(view.layout, wanted)) {
    fail<UsageError>("{} is {}, but the program was compiled for {}", role, describe(view.layout),
                     describe(wanted));
  }
  if (view.device != device) {
    fail<UsageError>("{} is on {}, but the program runs on {}; move it with copy_to()", role,
                     view.device.name(), device.name());
  }
  check_view(view, role);
}

bool tags_agree(const Layout& given, const Layout& compiled) {
  if (given.format.is_yuv()) return with_guessed_tags(given).tags == compiled.tags;
  return !given.format.has_alpha() || given.tags.alpha == compiled.tags.alpha;
}

// Kernels write only the planes that they are given to write.
lower::Plane writable(const BasicPlane<const std::byte>& plane) {
  return {const_cast<std::byte*>(plane.data), plane.row_stride, plane.frame_stride};
}

lower::Plane plane_of(const Runner::State& state, const Buffer& buffer, int index,
                      const ConstView& input, const View& output) {
  switch (buffer.home) {
    case Buffer::Home::input:
      return writable(input.planes[buffer.view_plane + index]);
    case Buffer::Home::output:
      return output.planes[buffer.view_plane + index];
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

}  // namespace

Runner engine::make_runner(std::shared_ptr<const Program::State> program, CUstream_st* stream) {
  auto state = std::make_unique<Runner::State>();
  const lower::Plan& plan = program->plan;
  if (plan.temporary_bytes > 0)
    state->temporaries = program->backend->allocate(plan.temporary_bytes);
  state->queue = program->executable->make_queue(stream);
  for (const lower::Kernel& kernel : plan.kernels) {
    state->planes.resize(std::max<std::size_t>(state->planes.size(), kernel.plane_count()));
    state->uniforms.emplace_back(kernel.uniforms.size());
  }
  state->program = std::move(program);
  return Runner(std::move(state));
}

Runner::Runner(std::unique_ptr<State> state) : state_(std::move(state)) {}
Runner::Runner(Runner&& other) noexcept = default;
Runner& Runner::operator=(Runner&& other) noexcept = default;
Runner::~Runner() = default;

void Runner::run(const ConstView& input, const View& output, Variables variables) {
  const lower::Plan& plan = state_->program->plan;
  const Device device = state_->program->backend->device();
  check_fit(input, plan.input, device, "the input");
  if (!tags_agree(input.layout, plan.input)) {
    fail<UsageError>("the input has other tags than the program was compiled for");
  }
  check_fit(output, plan.output, device, "the output");
  check_writable(output, "the output", input);
  graph::check_variables(plan.variables, variables);
  // Every variable is checked before any kernel starts.
  for (std::size_t index = 0; index < plan.kernels.size(); ++index) {
    std::ranges::transform(
        plan.kernels[index].uniforms, state_->uniforms[index].begin(),
        [&](const ir::Uniform& uniform) { return graph::bits_of(uniform, variables); });
  }
  for (std::size_t index = 0; index < plan.kernels.size(); ++index) {
    for (const Buffer& buffer : plan.kernels[index].buffers) {
      for (int plane = 0; plane < buffer.plane_count(); ++plane) {
        state_->planes[buffer.first_plane + plane] =
            plane_of(*state_, buffer, plane, input, output);
      }
    }
    state_->queue->launch(index, {state_->planes, state_->uniforms[index], plan.input.frames});
  }
}

void Runner::wait() { state_->queue->wait(); }

}  // namespace gaso
