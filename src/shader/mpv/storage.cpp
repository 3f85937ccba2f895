#include "shader/mpv/storage.hpp"

#include <cmath>

#include "graph/levels.hpp"
#include "opt/linear_form.hpp"

namespace gaso::shader::mpv {
namespace {

using ir::Value;
using ir::Values;

Layout layout_of(const Source& source, const TextureBlock& block, const TexelFormat& format,
                 int frames) {
  if (block.extents.size() != 2) {
    source.reject(block.line, "//!STORAGE is not supported yet in a texture of 1 or 3 dimensions");
  }
  return {block.extents[0], block.extents[1], format_with(format.channels, format.held_as), frames};
}

Value rounded(Value level, const TexelFormat& format) {
  if (format.steps == 0) return graph::quantize(level, format.held_as);
  const Value inside = clamp(level, format.is_signed ? -1 : 0, 1);
  return floor(fma(inside, format.steps, 0.5)) / format.steps;
}

bool follows(const std::vector<opt::LinearForm>& forms, Value place, Value pixel, int extent) {
  constexpr double slack = 1.0 / 256;
  while (place.op() == ir::Op::to_int || place.op() == ir::Op::floor) place = place.arg(0);
  const auto& [terms, constant] = forms[place.id];
  if (terms.empty()) return extent == 1 && constant >= 0 && constant < 1;
  return terms.size() == 1 && terms[0].atom == pixel.id &&
         std::abs(terms[0].factor - 1) * extent < slack && constant > -slack &&
         constant < 1 - slack;
}

}  // namespace

Storage::Storage(graph::Graph& graph, const Source& source, const TextureBlock& block, int frames)
    : graph_(graph),
      format_(format_of(source, block)),
      history_(graph, layout_of(source, block, format_, frames), 1) {
  const Size size{block.extents[0], block.extents[1]};
  const Texture initial =
      block.bytes.empty() ? Texture{.size = size, .fill = {}} : texture_from(graph, source, block);
  graph::StageBuilder stage(graph, "storage", size);
  const Value is_first = equal(graph::frames_before(stage, graph, frames), 0);
  const Values first = texel_of(stage, initial);
  Values texel = stage.pixel(history_.earlier(1).stage());
  for (std::size_t i = 0; i < texel.size(); ++i) texel[i] = select(is_first, first[i], texel[i]);
  stage_ = stage.finish(texel);
}

Texture Storage::texture() const {
  Texture texture = texture_in(graph_, stage_);
  texture.fetches_zero_outside = true;
  return texture;
}

void Storage::store(Size size, Value happens, const Values& rgba) {
  if (happens.constant() == 0.0) return;
  Values written{happens};
  for (int i = 0; i < format_.channels; ++i) written.push_back(rounded(rgba[i], format_));
  const auto channels = add_channels(graph_, "storage.new", size, written);

  graph::StageBuilder stage(graph_, "storage", graph_[stage_].size);
  const Value x = stage.x();
  const Value y = stage.y();
  const auto read = [&](std::size_t i) {
    return channels[i] ? stage.load(channels[i]->image, channels[i]->index, x, y, ir::Border::clamp)
                       : stage.make(written[i].node());
  };
  const Value in_columns = x < stage.extent(0, size.width);
  const Value inside = in_columns & (y < stage.extent(1, size.height));
  const Value changes = inside & !equal(read(0), 0);
  Values texel = stage.pixel(stage_);
  for (std::size_t i = 0; i < texel.size(); ++i) texel[i] = select(changes, read(i + 1), texel[i]);
  stage_ = stage.finish(texel);
}

bool is_own_pixel(const Values& place, Size size) {
  ir::Builder& builder = *place[0].builder;
  const Value x = builder.x();
  const Value y = builder.y();
  const std::vector<opt::LinearForm> forms = opt::linear_forms(builder.function());
  return follows(forms, place[0], x, size.width) && follows(forms, place[1], y, size.height);
}

}  // namespace gaso::shader::mpv
