#include "jobs/frames/video_chain.hpp"

#include <fmt/ranges.h>

#include <algorithm>
#include <array>
#include <cmath>

#include "base/error.hpp"
#include "chain/call.hpp"
#include "colour/space.hpp"
#include "engine/build_graph.hpp"
#include "engine/chain_time.hpp"
#include "engine/clip_runner.hpp"
#include "engine/fit.hpp"
#include "image/layout.hpp"

namespace gaso::jobs {
namespace {

using engine::result_of;

bool is_empty(const Pipeline& pipeline) { return pipeline.calls().list.empty(); }
bool is_turned(const video::Stream& stream) { return stream.mirrored || stream.rotation != 0; }

// Does what a player would, and clears the stream's request for it.
// With `keep_samples`, chroma moves by half a pixel instead of being interpolated.
Pipeline turn_upright(video::Stream& stream, bool keep_samples) {
  std::vector<std::string> calls;
  if (keep_samples && is_turned(stream) && stream.layout.format.is_yuv()) {
    calls.emplace_back("assume(siting=center)");
  }
  if (std::exchange(stream.mirrored, false)) calls.emplace_back("flip(x)");
  if (const double degrees = std::exchange(stream.rotation, 0); degrees != 0) {
    calls.push_back(fmt::format("rotate({})", degrees));
  }
  return Pipeline::parse(fmt::format("{}", fmt::join(calls, " | ")));
}

Pipeline convert_to(const Format& format) {
  return Pipeline::parse(fmt::format("convert({})", format.name()));
}

// From `from` to the size, format, matrix and range of `to`.
Pipeline in_shape_of(const Layout& from, const Layout& to, std::string_view fit = "resize") {
  Pipeline pipeline;
  if (from.width != to.width || from.height != to.height) {
    pipeline = Pipeline::parse(fmt::format("{}({}, {})", fit, to.width, to.height));
  }
  const Tags have = with_guessed_tags(from).tags;
  const Tags want = with_guessed_tags(to).tags;
  // From RGB, convert chooses a matrix that suits the primaries.
  const bool is_open = !from.format.is_yuv() && to.tags.matrix == Matrix::unspecified;
  if (!to.format.is_yuv() || is_open || (have.matrix == want.matrix && have.range == want.range)) {
    return from.format == to.format ? pipeline : pipeline | convert_to(to.format);
  }
  constexpr std::array matrices{"", "bt601", "bt709", "bt2020"};
  return pipeline |
         Pipeline::parse(fmt::format("convert({}, matrix={}, range={})", to.format.name(),
                                     matrices.at(static_cast<std::size_t>(want.matrix)),
                                     want.range == Range::full ? "full" : "limited"));
}

int bits_of(const Format& format) {
  return format.depth != 0 ? format.depth : 8 * sample_bytes(format.type);
}

// What `to` cannot hold of `from`, or nothing.
std::string what_is_lost(const Format& from, const Format& to) {
  const bool was_gray = from.channels <= Channels::graya;
  std::string text;
  const auto add = [&](bool lost, std::string_view what) {
    if (lost) text += fmt::format("{}{}", text.empty() ? "" : ", ", what);
  };
  add(from.has_alpha() && !to.has_alpha(), "no alpha");
  add(bits_of(to) < bits_of(from) || (is_float(from.type) && !is_float(to.type)), "fewer bits");
  add(!was_gray && (to.channels <= Channels::graya ||
                    to.channels > std::max(from.channels, Channels::yuv444)),
      "less colour detail");
  add(!was_gray && !from.is_yuv() && to.channels == Channels::yuv444, "rounded colours");
  return text;
}

}  // namespace

Pipeline upright(video::Stream stream) { return turn_upright(stream, false); }

VideoChain::VideoChain(const Pipeline& pipeline, const video::Stream& input,
                       const VideoChainOptions& options)
    : input_(input), further_inputs_(options.further_inputs) {
  Tags& tags = input_.layout.tags;
  tags.stretches_pixels = true;
  if (options.medium_for) {
    const Medium medium = options.medium_for(input_);
    tags.stretches_pixels = medium.holds_pixel_aspect || !medium.is_viewed;
    if (options.pixel_aspect && !tags.stretches_pixels) tags.pixel_aspect = {};
  }
  output_ = input_;
  if (options.upright) append(turn_upright(output_, is_empty(pipeline)));
  const Tags before = output_.layout.tags;
  append(pipeline);
  if (!options.pixel_aspect) note_stretch(before);
  asked_ = pipeline_;
  if (options.medium_for) fit_medium(options);
  if (options.pixel_aspect && tags.stretches_pixels)
    output_.layout.tags.pixel_aspect = *options.pixel_aspect;
  keep_untagged(pipeline);
  set_clock();
}

void VideoChain::append(const Pipeline& more) {
  if (is_empty(more)) return;
  pipeline_ = pipeline_ | more;
  output_.layout = result_of(pipeline_, input_.layout, further_inputs_);
  frames_per_frame_ = std::exchange(output_.layout.frames, 1);
  output_.filtered = true;
}

void VideoChain::note_stretch(const Tags& before) {
  const Tags& after = output_.layout.tags;
  if (!has_square_pixels(before) || has_square_pixels(after)) return;
  notes_.push_back(fmt::format(
      "pixels are marked {}:{}, so that the picture keeps its shape; to stretch it instead, add "
      "--pixel-aspect 1:1",
      after.pixel_aspect.num, after.pixel_aspect.den));
}

void VideoChain::fit_medium(const VideoChainOptions& options) {
  medium_ = options.medium_for(output_);
  if (is_turned(output_) && !medium_->holds_rotation) {
    append(turn_upright(output_, !output_.filtered));
    asked_ = pipeline_;
    notes_.emplace_back("the output cannot record a rotation, so its frames are turned upright");
  }
  Layout result = engine::as_made_from(output_.layout, input_.layout.format);
  if (options.pixel_aspect) result.tags.pixel_aspect = *options.pixel_aspect;
  engine::Fit fit = engine::fit_to(*medium_, result);
  append(fit.steps);
  notes_.insert(notes_.end(), fit.notes.begin(), fit.notes.end());
  losses_ = std::move(fit.losses);

  Format made = result.format;
  if (made.has_alpha() && !output_.layout.format.has_alpha()) made = output_.layout.format;
  Layout stored = output_.layout;
  stored.format = medium_->format;
  if (medium_->matrix != Matrix::unspecified) stored.tags.matrix = medium_->matrix;
  if (medium_->range != Range::unspecified) stored.tags.range = medium_->range;
  append(in_shape_of(output_.layout, stored));
  if (const std::string lost = what_is_lost(made, medium_->format); !lost.empty()) {
    notes_.push_back(
        fmt::format("{} is written as {}, with {}", made.name(), medium_->format.name(), lost));
  }
  // What the chain added, such as floats, was never in the input.
  if (const std::string lost = what_is_lost(input_.layout.format, medium_->format);
      !lost.empty() && !what_is_lost(made, medium_->format).empty()) {
    losses_.push_back(fmt::format("it would have {}", lost));
  }
}

void VideoChain::set_clock() {
  const filters::Timing before = engine::timing_of(input_);
  const filters::Timing scaled = engine::multiplied(before, frames_per_frame_);
  const bool has_new_clock =
      std::ranges::any_of(engine::parts_of(pipeline_),
                          [](const engine::ChainPart& part) { return bool(part.time.retimer); });
  const filters::Timing after =
      has_new_clock ? engine::timing_after(pipeline_, input_.layout, further_inputs_, before)
                    : scaled;
  output_.time_base = after.time_base;
  output_.frame_rate = after.frame_rate;
  output_.frames = std::llround(static_cast<double>(input_.frames) * after.frame_rate.value() /
                                before.frame_rate.value());
  output_.start_time = after.start_time;
  output_.is_film = after.is_film;
  if (has_new_clock) output_.shift = -before.seconds(0);
  if (after.frame_rate.value() < before.frame_rate.value())
    losses_.emplace_back("only some of its frames would be kept");
  if (!medium_) return;
  const bool counts_milliseconds = !has_new_clock && input_.time_base == Rational{1, 1000};
  clock_ = FrameClock(output_, medium_->timing, counts_milliseconds ? frames_per_frame_ : 0);
}

Pipeline VideoChain::conform(const Layout& from, const Layout& to) const {
  // A frame that has alpha, where the first had none, must not show what it hides.
  const bool flattens =
      medium_ && medium_->is_viewed && from.format.has_alpha() && !to.format.has_alpha();
  // A video that changes its size fills the same screen, but each picture has a shape of its own.
  const double stretch = 1.0 * from.width * to.height / (1.0 * from.height * to.width);
  const bool keeps_shape = !input_.origin && !from.format.is_yuv() && std::abs(stretch - 1) > 0.01;
  const std::string_view fit = keeps_shape ? "letterbox" : "resize";
  return flattens ? Pipeline::parse("flatten(0)") |
                        in_shape_of(result_of(Pipeline::parse("flatten"), from), to, fit)
                  : in_shape_of(from, to, fit);
}

// A guess is written down only where a player would now guess otherwise.
void VideoChain::keep_untagged(const Pipeline& pipeline) {
  const auto labels = [](const chain::Call& call) { return call.filter->sets_yuv_tags; };
  if (!input_.layout.format.is_yuv() || std::ranges::any_of(pipeline.calls().list, labels)) return;
  Layout bare = output_.layout;
  if (input_.layout.tags.matrix == Matrix::unspecified) bare.tags.matrix = Matrix::unspecified;
  if (input_.layout.tags.range == Range::unspecified) bare.tags.range = Range::unspecified;
  if (with_guessed_tags(bare) == with_guessed_tags(output_.layout)) output_.layout = bare;
}

Layout VideoChain::layout_of(const ConstView& frame) const {
  Layout layout = frame.layout;
  layout.tags.pixel_aspect = input_.layout.tags.pixel_aspect;
  layout.tags.stretches_pixels = input_.layout.tags.stretches_pixels;
  if (layout.format.is_yuv() && layout.tags.matrix == Matrix::unspecified) {
    layout.tags.matrix = with_guessed_tags(input_.layout).tags.matrix;
  }
  return with_guessed_tags(layout);
}

Pipeline VideoChain::pipeline_for(const ConstView& frame) const {
  const Layout layout = layout_of(frame);
  const Layout first = with_guessed_tags(input_.layout);
  if (layout == first) return pipeline_;
  Layout at_own_size = first;
  at_own_size.width = layout.width;
  at_own_size.height = layout.height;
  try {
    // A chain that ends at a fixed size then resamples only once.
    Pipeline direct = conform(layout, at_own_size) | asked_;
    if (medium_) {
      // Pictures may each have a profile of their own, and the output has the first one's tags.
      Medium medium = *medium_;
      medium.holds_colour_tags &= !colour::is_like_srgb(output_.layout.tags);
      direct = direct | engine::fit_to(
                            medium, engine::as_made_from(result_of(direct, layout, further_inputs_),
                                                         layout.format))
                            .steps;
    }
    return direct | conform(result_of(direct, layout, further_inputs_), output_.layout);
  } catch (const UsageError&) {
    // Such as a crop that no longer fits.
    return conform(layout, first) | pipeline_;
  }
}

}  // namespace gaso::jobs
