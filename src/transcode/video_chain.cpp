#include "transcode/video_chain.hpp"

#include <fmt/ranges.h>

#include <algorithm>
#include <array>

#include "base/error.hpp"
#include "chain/call.hpp"
#include "engine/build_graph.hpp"
#include "image/layout.hpp"
#include "transcode/pixel_aspect.hpp"

namespace gaso::transcode {
namespace {

using video::Rational;

Layout result_of(const Pipeline& pipeline, const Layout& input,
                 const std::map<std::string, Layout>& further_inputs) {
  return engine::build_graph(pipeline, input, DiskCache::from_environment(), further_inputs)
      .output()
      .layout;
}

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
Pipeline conform(const Layout& from, const Layout& to) {
  Pipeline pipeline;
  if (from.width != to.width || from.height != to.height) {
    pipeline = Pipeline::parse(fmt::format("resize({}, {})", to.width, to.height));
  }
  const Tags have = with_guessed_tags(from).tags;
  const Tags want = with_guessed_tags(to).tags;
  if (!to.format.is_yuv() || (have.matrix == want.matrix && have.range == want.range)) {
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
std::string losses(const Format& from, const Format& to) {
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

VideoChain::VideoChain(const Pipeline& pipeline, const video::Stream& input,
                       const VideoChainOptions& options)
    : input_(input), output_(input), further_inputs_(options.further_inputs) {
  if (options.upright) append(turn_upright(output_, is_empty(pipeline)));
  describe_output(pipeline, options);
  if (options.storage_for) fit_storage(options.storage_for(output_));
  if (options.pixel_aspect) output_.pixel_aspect = *options.pixel_aspect;
  keep_untagged(pipeline);

  const auto faster = [&](Rational rate) {
    return Rational::of(std::int64_t{rate.num} * frames_per_frame_, rate.den);
  };
  const Rational ticks = faster({input.time_base.den, input.time_base.num});
  output_.time_base = {ticks.den, ticks.num};
  output_.frame_rate = faster(input.frame_rate);
  output_.frames *= frames_per_frame_;
  output_.start_time *= frames_per_frame_;
}

void VideoChain::append(const Pipeline& more) {
  if (is_empty(more)) return;
  pipeline_ = pipeline_ | more;
  output_.layout = result_of(pipeline_, input_.layout, further_inputs_);
  frames_per_frame_ = std::exchange(output_.layout.frames, 1);
  output_.pixel_aspect =
      pixel_aspect_after(pipeline_, input_.layout, input_.pixel_aspect, further_inputs_);
  output_.filtered = true;
}

void VideoChain::describe_output(const Pipeline& pipeline, const VideoChainOptions& options) {
  const video::Stream before = output_;
  append(pipeline);
  const auto is_square = [](Rational aspect) {
    return aspect.num == 0 || aspect.num == aspect.den;
  };
  if (!options.pixel_aspect && is_square(before.pixel_aspect) && !is_square(output_.pixel_aspect)) {
    notes_.push_back(fmt::format(
        "pixels are marked {}:{}, so that the picture keeps its shape; to stretch it instead, add "
        "--pixel-aspect 1:1",
        output_.pixel_aspect.num, output_.pixel_aspect.den));
  }
  if (is_turned(output_) && !is_empty(pipeline)) {
    notes_.emplace_back(
        "the video is stored turned, and the filters see it so; add --upright to turn it first");
  }
  const auto resizes = [](const chain::Call& call) { return call.filter->name == "resize"; };
  if (output_.layout.tags.field_order != FieldOrder::progressive &&
      output_.layout.height != before.layout.height &&
      std::ranges::any_of(pipeline.calls().list, resizes)) {
    notes_.emplace_back("resize mixes the fields of interlaced video; put deinterlace before it");
  }
}

void VideoChain::fit_storage(const video::Storage& storage) {
  if (is_turned(output_) && !storage.holds_rotation) {
    append(turn_upright(output_, !output_.filtered));
    notes_.emplace_back("the output cannot record a rotation, so its frames are turned upright");
  }
  const Format made = output_.layout.format;
  if (made == storage.format) return;
  append(convert_to(storage.format));
  if (const std::string lost = losses(made, storage.format); !lost.empty()) {
    notes_.push_back(
        fmt::format("{} is written as {}, with {}", made.name(), storage.format.name(), lost));
  }
}

// A guess is written down only where a player would now guess otherwise.
void VideoChain::keep_untagged(const Pipeline& pipeline) {
  const auto labels = [](const chain::Call& call) {
    return call.filter->name == "assume" || call.filter->name == "convert";
  };
  if (!input_.layout.format.is_yuv() || std::ranges::any_of(pipeline.calls().list, labels)) return;
  Layout bare = output_.layout;
  if (input_.layout.tags.matrix == Matrix::unspecified) bare.tags.matrix = Matrix::unspecified;
  if (input_.layout.tags.range == Range::unspecified) bare.tags.range = Range::unspecified;
  if (with_guessed_tags(bare) == with_guessed_tags(output_.layout)) output_.layout = bare;
}

Layout VideoChain::layout_of(const ConstView& frame) const {
  Layout layout = frame.layout;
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
    const Pipeline direct = conform(layout, at_own_size) | pipeline_;
    return direct | conform(result_of(direct, layout, further_inputs_), output_.layout);
  } catch (const UsageError&) {
    // Such as a crop that no longer fits.
    return conform(layout, first) | pipeline_;
  }
}

}  // namespace gaso::transcode
