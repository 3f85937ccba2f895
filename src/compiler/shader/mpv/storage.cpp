#include "shader/mpv/storage.hpp"

#include <algorithm>

#include "graph/levels.hpp"
#include "shader/compute/words.hpp"
#include "shader/operations/scalars.hpp"

namespace gaso::shader::mpv {
namespace {

using ir::Value;
using ir::Values;

Value rounded(Value value, const TexelFormat& format) {
  if (format.is_integer) {
    const int unused = 32 - 8 * format.bytes;
    if (unused == 0) return value;
    return format.is_signed ? (value << unused) >> unused : value & (0xFFFFFFFFU >> unused);
  }
  if (format.steps == 0) return graph::quantize(value, format.held_as);
  const Value inside = clamp(value, format.is_signed ? -1 : 0, 1);
  return floor(fma(inside, format.steps, 0.5)) / format.steps;
}

Resource image_for(graph::Graph& graph, const Source& source, const TextureBlock& block) {
  const TexelFormat format = format_of(source, block);
  graph::StageBuilder stage(graph, "storage", flat_size_of(source, block));
  Values texel(format.channels, stage.constant(format.value_type(), 0));
  if (!block.bytes.empty()) texel = texel_of(stage, texture_from(graph, source, block));
  texel.resize(format.channels);
  return {.cells = {graph, stage.finish(texel)},
          .extents = block.extents,
          .rounded = [format](Value value) { return rounded(value, format); },
          .takes_atomics = format.is_integer && format.channels == 1 && format.bytes == 4};
}

Resource buffer_for(graph::Graph& graph, const Numbers& variable) {
  const std::vector<std::int32_t> words(variable.bits.begin(), variable.bits.end());
  const auto count = static_cast<int>(words.size());
  return {cells_of_words(graph, count, [&](Value index) {
    if (std::ranges::count(words, 0) == count) return index.builder->integer(0);
    return index.builder->table(ir::Table::of(words), min(index, count - 1));
  })};
}

// The words of a cell lie side by side.
Layout kept_layout(const Cells& cells, bool holds_words, SampleType level_type, int frames) {
  const auto [width, height] = cells.size();
  if (holds_words) return {width * cells.channels(), height, word_format, frames};
  return {width, height, format_with(cells.channels(), level_type), frames};
}

}  // namespace

Storage::Storage(graph::Graph& graph, const Source& source, const TextureBlock& block, int frames)
    : Storage(graph, image_for(graph, source, block), format_of(source, block).held_as, frames) {}

Storage::Storage(graph::Graph& graph, const Numbers& variable, int frames)
    : Storage(graph, buffer_for(graph, variable), SampleType::f32, frames) {}

Storage::Storage(graph::Graph& graph, Resource initial, SampleType level_type, int frames)
    : graph_(graph),
      resource_(std::move(initial)),
      holds_words_(graph[resource_.cells.settled()].channels[0].type == ir::Type::i32),
      history_(graph, kept_layout(resource_.cells, holds_words_, level_type, frames), 1) {
  Cells& cells = resource_.cells;
  graph::StageBuilder stage(graph, "storage", cells.size());
  const Value is_first = equal(graph::frames_before(stage, graph, frames), 0);
  const graph::StageId earlier = history_.earlier(1).stage();
  const Values kept =
      holds_words_ ? words_at(stage, earlier, cells.channels()) : stage.pixel(earlier);
  Values cell = stage.pixel(cells.settled());
  for (std::size_t i = 0; i < cell.size(); ++i) cell[i] = select(is_first, cell[i], kept[i]);
  cells.replace(stage.finish(cell));
}

void Storage::keep() {
  Cells& cells = resource_.cells;
  if (!holds_words_) return history_.keep(cells.settled());
  const int channels = cells.channels();
  graph::StageBuilder stage(graph_, "storage",
                            {cells.size().width * channels, cells.size().height});
  const Value x = stage.x();
  const Values cell =
      stage.pixel(cells.settled(), floor_div(x, channels), stage.y(), ir::Border::inside);
  history_.keep(stage.finish(halves_of(pick(cell, floor_mod(x, channels)))));
}

}  // namespace gaso::shader::mpv
