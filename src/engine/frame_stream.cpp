#include <cmath>

#include "base/error.hpp"
#include "engine/build_graph.hpp"
#include "engine/clip_runner.hpp"
#include "gaso/pipeline.hpp"
#include "image/samples.hpp"

namespace gaso {

struct FrameStream::State {
  filters::EmitFrame gather_into(std::vector<TimedFrame>& ready) {
    return [&](const video::Frame& frame) {
      Image image = allocate(frame.view.layout, home);
      runner->copy_out(frame.view, image);
      ready.push_back({std::move(image), runner->output_timing().seconds(frame.time)});
    };
  }

  Pipeline pipeline;
  StreamOptions options;
  Device home;
  std::optional<engine::ClipRunner> runner;
  std::optional<std::int64_t> last_time;
};

FrameStream Pipeline::stream(const StreamOptions& options) const {
  if (options.rate.num <= 0 || options.rate.den <= 0) fail<UsageError>("the rate must be above 0");
  auto state = std::make_unique<FrameStream::State>();
  state->pipeline = *this;
  state->options = options;
  return FrameStream(std::move(state));
}

FrameStream::FrameStream(std::unique_ptr<State> state) : state_(std::move(state)) {}
FrameStream::FrameStream(FrameStream&& other) noexcept = default;
FrameStream& FrameStream::operator=(FrameStream&& other) noexcept = default;
FrameStream::~FrameStream() = default;

std::vector<TimedFrame> FrameStream::push(const ConstView& frames, Variables variables,
                                          std::span<const double> times) {
  State& state = *state_;
  check_view(frames, "the input");
  if (!times.empty() && std::ssize(times) != frames.layout.frames)
    fail<UsageError>("there are {} times for {} frames", times.size(), frames.layout.frames);
  const Rational rate = state.options.rate, unit = filters::fine_time_base(rate);
  const std::int64_t period = std::int64_t{unit.den} / rate.num * rate.den;
  std::vector<std::int64_t> ticks;
  for (std::optional<std::int64_t> last = state.last_time; std::ssize(ticks) < frames.layout.frames;
       last = ticks.back()) {
    const double given = times.empty() ? 0 : times[ticks.size()];
    if (!(std::abs(given) < 1e9)) fail<UsageError>("{} is no time in seconds", given);
    ticks.push_back(times.empty() ? last.value_or(-period) + period
                                  : std::llround(given * unit.den));
    if (last && ticks.back() < *last)
      fail<UsageError>("the time {} is before that of an earlier frame", given);
  }
  if (!state.runner) {
    engine::ClipOptions clip{.timing = {unit, rate}, .source = {state.options.source}};
    for (const Variable& variable : variables) {
      if (variable.image) clip.compile.inputs.emplace(variable.name, variable.image->layout);
    }
    state.runner.emplace(state.pipeline, engine::with_frames(frames.layout, 1),
                         state.options.device.value_or(frames.device), std::move(clip));
  }
  state.home = frames.device;
  state.runner->set(variables);
  std::vector<TimedFrame> ready;
  for (int index = 0; const std::int64_t time : ticks) {
    state.runner->push({frames_of(frames, index++), nullptr, time, period},
                       state.gather_into(ready));
    state.last_time = time;
  }
  state.runner->wait();
  return ready;
}

std::vector<TimedFrame> FrameStream::flush() {
  std::vector<TimedFrame> ready;
  state_->last_time.reset();
  if (state_->runner) state_->runner->flush(state_->gather_into(ready));
  return ready;
}

}  // namespace gaso
