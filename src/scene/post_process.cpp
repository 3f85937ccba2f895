#include "gaso/scene/post_process.hpp"

#include <algorithm>
#include <array>
#include <list>

#include "base/error.hpp"
#include "gaso/cuda.hpp"
#include "image/layout.hpp"
#include "scene/texture_state.hpp"

namespace gaso::scene {
namespace {

using Texel = std::array<std::uint8_t, 4>;

std::optional<Device> device_that_draws(const Graphics& graphics) {
  // Starting CUDA takes a while, and is of no use for another maker's renderer.
  graphics.make_current();
  if (gl::string_of(GL_VENDOR).find("NVIDIA") == std::string::npos) return std::nullopt;
  try {
    for (int index = 0; index < cuda::device_count(); ++index) {
      if (cuda::draws_opengl(cuda::Device(index))) return Device::cuda(index);
    }
  } catch (const Error&) {
    return std::nullopt;  // A driver for graphics alone.
  }
  return std::nullopt;
}

}  // namespace

// These two are members of PostProcess::State, so they need its linkage.
namespace detail {

struct Compiled {
  Image input;
  Image output;
  Texture result;
  Runner runner;
};

// Moves pixels between textures and linear memory, within one GPU.
class Bridge {
 public:
  explicit Bridge(Device device) : stream_(cuda::Context::primary(cuda::Device(device.index))) {}

  CUstream_st* stream() const { return stream_.native(); }

  // Both textures are lent at once, since each change of hands makes the GPU switch contexts.
  void run(const Texture& frame, Compiled& compiled, Variables variables) {
    const auto to = shared(compiled.result).map<Texel>(stream_);
    std::optional<decltype(shared(frame).map<Texel>(stream_))> other;
    if (frame != compiled.result) other.emplace(shared(frame).map<Texel>(stream_));
    cuda::copy_async(other ? **other : *to, texels_of(compiled.input), stream_);
    compiled.runner.run(compiled.input, compiled.output, variables);
    cuda::copy_async(texels_of(compiled.output), *to, stream_);
    compiled.result.mark_changed();
  }

 private:
  struct Shared {
    Texture texture;
    cuda::GlTexture in_cuda;
  };

  static cuda::Pitched<Texel> texels_of(const View& view) {
    return {
        reinterpret_cast<Texel*>(view.planes[0].data),
        {static_cast<std::size_t>(view.layout.width), static_cast<std::size_t>(view.layout.height)},
        static_cast<std::size_t>(view.planes[0].row_stride)};
  }

  // Sharing is slow, so the latest few are kept.
  const cuda::GlTexture& shared(const Texture& texture) {
    constexpr std::size_t most = 4;
    const auto found = std::ranges::find(latest_, texture, &Shared::texture);
    if (found != latest_.end()) {
      latest_.splice(latest_.begin(), latest_, found);
    } else {
      latest_.push_front({texture, cuda::GlTexture(stream_.context(), texture.native())});
      if (latest_.size() > most) latest_.pop_back();
    }
    return latest_.front().in_cuda;
  }

  cuda::Stream stream_;
  std::list<Shared> latest_;
};

}  // namespace detail

using detail::Bridge;
using detail::Compiled;

struct PostProcess::State {
  ~State() {
    try {
      if (compiled) compiled->runner.wait();
      graphics.make_current();  // CUDA lets go of the textures in their own context.
    } catch (const std::exception&) {
      return;  // There is no one to tell.
    }
  }

  void compile(glm::ivec2 size) {
    const Layout input{size.x, size.y, {Channels::rgba}, 1, {.alpha = Alpha::straight}};
    const Program program =
        (pipeline | Pipeline::parse("convert(rgba8)")).compile(input, device, options);
    const Layout& output = program.output_layout();
    if (output.frames != 1) {
      fail<UsageError>("a post-process must make one frame of each, not {}", describe(output));
    }
    if (compiled) compiled->runner.wait();
    compiled = Compiled{allocate(input, device.memory()), allocate(output, device.memory()),
                        Texture(graphics, size_of(output)),
                        program.runner(bridge ? bridge->stream() : nullptr)};
  }

  void run_through_host(const Texture& frame, Variables variables) {
    auto& [input, output, result, runner] = *compiled;
    const bool on_host = device.memory() == Device::cpu();
    const Image pixels = frame.read();
    if (!on_host) copy(pixels, input);
    runner.run(on_host ? pixels : input, output, variables);
    runner.wait();
    on_host ? result.write(output) : result.write(copy_to(Device::cpu(), output));
  }

  Graphics graphics;
  Pipeline pipeline;
  CompileOptions options;
  Device device;
  std::optional<Bridge> bridge;
  std::optional<Compiled> compiled;
};

PostProcess::PostProcess(const Graphics& graphics, const Pipeline& pipeline,
                         const PostProcessOptions& options) {
  const std::optional<Device> drawing = device_that_draws(graphics);
  const Device device = options.device.value_or(drawing.value_or(Device::cpu()));
  // NOLINTNEXTLINE(modernize-make-unique): Clang 15 cannot make an aggregate from parentheses.
  state_.reset(new State{graphics, pipeline, options.compile, device});
  if (device == drawing && !options.through_host) state_->bridge.emplace(device);
}

PostProcess::PostProcess(PostProcess&& other) noexcept = default;
PostProcess& PostProcess::operator=(PostProcess&& other) noexcept = default;
PostProcess::~PostProcess() = default;

Device PostProcess::device() const { return state_->device; }
bool PostProcess::shares_memory() const { return state_->bridge.has_value(); }

Texture PostProcess::operator()(const Texture& frame, Variables variables) {
  frame.state().object.check_belongs(state_->graphics, "the frame");
  std::optional<Compiled>& compiled = state_->compiled;
  if (!compiled || size_of(compiled->input.layout()) != frame.size()) state_->compile(frame.size());
  state_->graphics.make_current();
  if (state_->bridge) {
    state_->bridge->run(frame, *compiled, variables);
  } else {
    state_->run_through_host(frame, variables);
  }
  return compiled->result;
}

void PostProcess::apply(Canvas& canvas, Variables variables) {
  const Texture result = (*this)(canvas.texture(), variables);
  const bool fits = result.size() == canvas.size();
  canvas.draw(Sprite{.texture = result,
                     .scale = glm::vec2(canvas.size()) / glm::vec2(result.size()),
                     .blend = Blend::replace,
                     .sampling = fits ? Sampling::nearest : Sampling::linear});
}

}  // namespace gaso::scene
