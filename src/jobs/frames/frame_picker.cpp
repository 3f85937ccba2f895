#include "jobs/frames/frame_picker.hpp"

#include <algorithm>
#include <numeric>

#include "base/error.hpp"
#include "chain/call.hpp"
#include "engine/build_graph.hpp"
#include "engine/devices.hpp"
#include "image/samples.hpp"

namespace gaso::jobs {
namespace {

void check_fits_batch(const Layout& frame, const Layout& batch) {
  if (same_shape(frame, engine::with_frames(batch, 1))) return;
  fail<UsageError>("the frames change from {} to {}; end the chain with a resize to one size",
                   describe(engine::with_frames(batch, 1)), describe(frame));
}

}  // namespace

void FramePicker::use(const Pipeline& pipeline, Device device, Variables variables) {
  CompileOptions options;
  for (const Variable& variable : variables) {
    if (variable.image) options.inputs.emplace(variable.name, variable.image->layout);
  }
  const bool is_same = &pipeline.calls() == &pipeline_.calls() ||
                       (pipeline.calls().list.empty() && pipeline_.calls().list.empty());
  if (!shown_ || !is_same || device != device_ || options.inputs != options_.inputs) {
    if (const std::string problem = engine::problem_with(device); !problem.empty())
      throw Error(problem);
    std::optional<video::GpuQueue> gpu;
    if (device.kind == Device::Kind::cuda) {
      const cuda::Context context = cuda::Context::primary(cuda::Device(device.index));
      gpu = {device.index, context.native()};
      finder_.decode_on(gpu);
      context_ = context;
    }
    finder_.decode_on(gpu);
    engine::ClipOptions clip = engine::options_for_clip(finder_.stream(), finder_.source());
    clip.compile = options_ = options;
    clip.timing.is_counted_from_start = true;
    shown_.emplace(pipeline_ = pipeline, finder_.stream(), device_ = device, std::move(clip));
  }
  shown_->set({variables.begin(), variables.end()});
}

Layout FramePicker::prepare(std::span<const std::int64_t> numbers, const Pipeline& pipeline,
                            Device device, Variables variables) {
  if (numbers.empty()) fail<UsageError>("no frames were asked for");
  finder_.expect(numbers);
  use(pipeline, device, variables);
  numbers_.clear();
  made_.clear();
  engine::ClipRunner& runner =
      shown_->runner_for(finder_.frame(std::ranges::min(numbers)), [](const video::Frame&) {});
  runner.reset();
  if (runner.treats_frames_apart()) {
    numbers_.assign(numbers.begin(), numbers.end());
    return engine::with_frames(runner.output(), static_cast<int>(numbers.size()));
  }
  const auto keep = [&](const video::Frame& frame) { made_.push_back(frame); };
  for (const std::int64_t number : numbers) shown_->push(finder_.frame(number), keep);
  shown_->flush(keep);
  return engine::with_frames(shown_->runner().output(), static_cast<int>(made_.size()));
}

void FramePicker::fill(const View& batch) {
  for (int place = 0; const video::Frame& frame : std::exchange(made_, {})) {
    check_fits_batch(frame.view.layout, batch.layout);
    shown_->runner().copy_out(frame.view, frames_of(batch, place++));
  }
  // In the file's order, so that nothing is decoded twice.
  std::vector<int> places(numbers_.size());
  std::iota(places.begin(), places.end(), 0);
  std::ranges::sort(places, {}, [&](int place) { return numbers_[place]; });
  for (const int place : places) {
    const video::Frame& frame = finder_.frame(numbers_[place]);
    engine::ClipRunner& runner = shown_->runner_for(frame, [](const video::Frame&) {});
    check_fits_batch(runner.output(), batch.layout);
    runner.run(frame, frames_of(batch, place));
  }
}

}  // namespace gaso::jobs
