#include "engine/fit.hpp"

#include <fmt/ranges.h>

#include "base/arithmetic.hpp"
#include "colour/space.hpp"
#include "filters/light.hpp"

namespace gaso::engine {
namespace {

class Fitter {
 public:
  Fitter(const Medium& medium, const Layout& layout) : medium_(medium), layout_(layout) {}

  Fit fit() && {
    if (medium_.is_viewed) {
      fit_fields();
      medium_.is_linear ? make_linear() : fit_colours(layout_.tags);
      fit_alpha();
      fit_pixel_shape();
    }
    fit_size();
    fit_.steps = Pipeline::parse(fmt::format("{}", fmt::join(calls_, " | ")));
    return std::move(fit_);
  }

 private:
  void lose(const std::string& note) {
    fit_.notes.push_back(note);
    fit_.losses.push_back(note);
  }

  void change_colours(std::string call) {
    // YUV that is bound for RGB need not be rounded and subsampled once more on the way.
    if (layout_.format.is_yuv() && !medium_.format.is_yuv()) {
      layout_.format = {Channels::rgb, SampleType::f32};
      calls_.emplace_back("convert(rgb32f)");
    }
    calls_.push_back(std::move(call));
  }

  void fit_fields() {
    if (medium_.holds_fields || layout_.tags.field_order == FieldOrder::progressive) return;
    calls_.emplace_back("deinterlace");
    fit_.is_pointwise = false;
    layout_.tags.field_order = FieldOrder::progressive;
    lose("the output cannot be interlaced, so the video is deinterlaced");
  }

  void make_linear() {
    const Tags& tags = layout_.tags;
    const bool is_bare = is_float(layout_.format.type) && tags.matrix == Matrix::unspecified &&
                         tags.transfer == Transfer::unspecified && !tags.profile;
    if (is_bare || tags.transfer == Transfer::linear) return;
    if (colour::is_hdr(tags)) {
      return change_colours(
          fmt::format("linearize | levels(0, {})", filters::light_of_white(tags.transfer)));
    }
    // Few programs heed other primaries in such files, and floats hold every colour in sRGB's.
    change_colours(colour::has_srgb_primaries(tags) ? "linearize"
                                                    : "cast(f32) | to_profile(srgb) | linearize");
  }

  // Linear light needs more than 8 bits, and as integers it is written only if it already is that.
  bool holds_as_linear(const Tags& tags) const {
    const bool can_say = medium_.holds_profile || (medium_.holds_colour_tags && !tags.profile);
    if (is_float(medium_.format.type)) return can_say || colour::has_srgb_primaries(tags);
    return can_say && layout_.format.type == SampleType::u16 &&
           medium_.format.type == SampleType::u16;
  }

  void fit_colours(Tags tags) {
    if (tags.transfer == Transfer::linear) {
      if (holds_as_linear(tags)) return;
      if (tags.former_transfer == Transfer::unspecified) return change_colours("to_profile(srgb)");
      change_colours("delinearize");
      tags.transfer = tags.profile ? Transfer::unspecified : tags.former_transfer;
    }
    const bool tags_suffice = medium_.holds_colour_tags && !tags.profile;
    if (colour::is_hdr(tags)) {
      if (tags_suffice) return;
      change_colours("tonemap");
      return lose("the output cannot be HDR, so it is tone-mapped");
    }
    if (tags_suffice || medium_.holds_profile || colour::is_like_srgb(tags)) return;
    change_colours("to_profile(srgb)");
    lose("the output cannot say which colour space it is in, so its colours are converted to sRGB");
  }

  void fit_alpha() {
    if (!layout_.format.has_alpha() || medium_.format.has_alpha()) return;
    const bool is_video = medium_.timing != Medium::Timing::untimed;
    calls_.emplace_back(is_video ? "flatten(0)" : "flatten(1)");
    lose(fmt::format("the output cannot hold alpha, so it is flattened on {}",
                     is_video ? "black" : "white"));
  }

  void fit_pixel_shape() {
    if (medium_.holds_pixel_aspect || has_square_pixels(layout_.tags)) return;
    layout_.width = shown_size(layout_).width;
    fit_.is_pointwise = false;
    calls_.push_back(fmt::format("resize({}, {})", layout_.width, layout_.height));
  }

  void fit_size() {
    const int right = round_up(layout_.width, medium_.size_multiple.width) - layout_.width;
    const int bottom = round_up(layout_.height, medium_.size_multiple.height) - layout_.height;
    if (right == 0 && bottom == 0) return;
    fit_.is_pointwise = false;
    calls_.push_back(
        fmt::format("pad(0, 0, {}, {}, border={})", right, bottom,
                    // Reflection keeps to the rows of one field.
                    layout_.tags.field_order == FieldOrder::progressive ? "clamp" : "reflect101"));
    fit_.notes.push_back(fmt::format(
        "the encoder cannot take {}x{}, so the last row or column is repeated to make it {}x{}",
        layout_.width, layout_.height, layout_.width + right, layout_.height + bottom));
  }

  const Medium& medium_;
  Layout layout_;
  std::vector<std::string> calls_;
  Fit fit_;
};

}  // namespace

Fit fit_to(const Medium& medium, const Layout& layout) { return Fitter(medium, layout).fit(); }

Layout as_made_from(Layout result, const Format& source) {
  Tags& tags = result.tags;
  if (is_float(result.format.type) && !is_float(source.type) && !tags.profile) {
    tags.transfer = colour::transfer_of(tags);
  }
  return result;
}

}  // namespace gaso::engine
