#include "jobs/frames/shown_frames.hpp"

#include <fmt/format.h>

#include "engine/build_graph.hpp"
#include "jobs/frames/video_chain.hpp"

namespace gaso::jobs {
namespace {

Pipeline conversion_to(const Format& format) {
  return Pipeline::parse(fmt::format("convert({})", format.name()));
}

// A decoder's planes are no request for channels first, nor its order one for blue first.
Pipeline in_usual_order(const Format& stored) {
  if (stored.is_yuv()) return {};
  Format usual{stored.channels, stored.type};
  if (usual.channels == Channels::bgr) usual.channels = Channels::rgb;
  if (usual.channels == Channels::bgra) usual.channels = Channels::rgba;
  return usual == stored ? Pipeline() : conversion_to(usual);
}

}  // namespace

ShownFrames::ShownFrames(const Pipeline& pipeline, const video::Stream& stream, Device device,
                         engine::ClipOptions options)
    : pipeline_(upright(stream) | pipeline), device_(device), options_(std::move(options)) {}

void ShownFrames::set(std::vector<Variable> variables) {
  variables_ = std::move(variables);
  if (runner_) runner_->set({variables_.data(), variables_.size()});
}

engine::ClipRunner& ShownFrames::runner_for(const video::Frame& frame,
                                            const filters::EmitFrame& emit) {
  const Layout& layout = frame.view.layout;
  if (layout == layout_) return *runner_;
  flush(emit);
  layout_.reset();
  Pipeline pipeline = in_usual_order(layout.format) | pipeline_;
  if (const Format made = engine::result_of(pipeline, layout, options_.compile.inputs).format;
      made.is_yuv())
    pipeline = pipeline | conversion_to({Channels::rgb, made.type});
  runner_.emplace(pipeline, layout, device_, options_);
  runner_->set({variables_.data(), variables_.size()});
  layout_ = layout;
  return *runner_;
}

void ShownFrames::push(const video::Frame& frame, const filters::EmitFrame& emit) {
  runner_for(frame, emit).push(frame, emit);
  runner_->wait();  // The frame may be a decoder's, which then takes it back.
  ++options_.first_frame;
}

void ShownFrames::flush(const filters::EmitFrame& emit) {
  if (runner_) runner_->flush(emit);
}

double ShownFrames::seconds_of(const video::Frame& result) const {
  return runner_->output_timing().seconds(result.time) - options_.timing.seconds(0);
}

}  // namespace gaso::jobs
