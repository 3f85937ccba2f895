// Filters that take a tone curve from the picture's own histogram, for each channel but opacity.
#include <algorithm>
#include <bit>
#include <cmath>

#include "base/error.hpp"
#include "filters/histograms.hpp"
#include "filters/pictures.hpp"
#include "filters/yuv/routes.hpp"
#include "graph/levels.hpp"

namespace gaso::filters {
namespace {

using graph::Picture;
using graph::StageBuilder;
using graph::StageId;
using ir::Border;
using ir::Value;
using ir::Values;
using tasks::Curve;

Value bin_of(Value sample, int bins) {
  if (sample.type() == ir::Type::i32) return sample;
  return to_int(fma(clamp(sample, 0, 1), bins - 1, 0.5));
}

// A table for each tile and channel, laid out as tasks::Count says.
StageId tables_for(graph::Graph& graph, const std::string& name, const Picture& input,
                   const Curve& curve, Size tiles, const graph::Extent& tile) {
  const auto [width, height] = tile.example();
  const Picture bins =
      binned(graph, input, colours_of(input),
             tiles == Size{1, 1} ? tile : graph::Extent(tiles.width * width, tiles.height * height),
             [&](Value sample) { return bin_of(sample, curve.bins); });
  const Picture counts = graph.add_task(name + ".counts", tasks::Count{curve.bins, tiles}, {bins});
  return graph.add_task(name + ".tables", curve, {counts}, tile).stage();
}

// Each colour sample becomes `change(bin, entry)`, where `entry(i)` reads its channel's table.
template <class Change>
Picture with_one_table(graph::Graph& graph, const std::string& name, const Picture& given,
                       Curve::Rule rule, Change change) {
  const Picture input = within_levels(graph, given);
  const int bins = input.layout.format.type == SampleType::u8 ? 256 : float_levels;
  const StageId tables =
      tables_for(graph, name, input, {.rule = rule, .bins = bins, .top = bins - 1}, {1, 1},
                 graph::Extent(graph.extent_of(input)));
  StageBuilder stage(graph, name, graph.extent_of(input));
  Values pixel = stage.pixel(input.stage());
  for (int c = 0; c < colours_of(input); ++c) {
    pixel[c] = change(bin_of(pixel[c], bins), [&](Value index) {
      return stage.load(tables, 0, index, stage.integer(c), Border::inside);
    });
  }
  return {input.layout, {stage.finish(pixel)}};
}

Picture equalize(const Context& context, const Picture& input, const Arguments& arguments) {
  const SampleType type = input.layout.format.type;
  const bool is_pillows = arguments.text("like") != "gaso";
  if (is_pillows && type != SampleType::u8)
    arguments.reject("like", "Pillow equalises 8-bit samples; put cast(u8) before it");
  const auto look_up = [&](Value bin, const auto& entry) {
    if (!is_float(type)) return entry(bin);
    return graph::quantize(graph::to_level(entry(bin), SampleType::u16), type);
  };
  return with_one_table(context.graph, "equalize", input,
                        is_pillows ? Curve::Rule::stepped : Curve::Rule::equalize, look_up);
}

// As OpenCV has it: unless both sides divide, each grows to the next multiple above it.
Size tile_size(Size image, Size tiles) {
  const int extra = image.width % tiles.width != 0 || image.height % tiles.height != 0 ? 1 : 0;
  return {image.width / tiles.width + extra, image.height / tiles.height + extra};
}

// A pixel's place among the centres of the tiles, along one axis.
struct Place {
  Value cell;  // It lies between tiles `cell - 1` and `cell`.
  Value fraction;
};

Place place_among(StageBuilder& stage, int axis, int tiles, int tile_length) {
  // As an argument, so that one kernel serves every size.
  const Value scale =
      stage.uniform({.type = ir::Type::f32,
                     .component = axis,
                     .bits = std::bit_cast<std::uint32_t>(1 / static_cast<float>(tile_length))},
                    {0, 1});
  const Value position = fma(to_float(axis == 0 ? stage.x() : stage.y()), scale, 0.5);
  const Value cell = min(to_int(position), tiles);
  return {cell, position - to_float(cell)};
}

// The tables of CLAHE, with the four entries that a pixel blends packed into one or two words, so
// that it needs fewer scattered loads. Tables too large for the cache are left as they are.
class Corners {
 public:
  Corners(graph::Graph& graph, StageId tables, const Curve& curve, Size tiles, int colours)
      : tables_(tables), tiles_(tiles), bins_(curve.bins), bits_(curve.top > 255 ? 16 : 8) {
    if (bins_ > 256) return;
    StageBuilder stage(graph, "clahe.corners",
                       {(tiles.width + 1) * bins_, (tiles.height + 1) * colours});
    const Value channel = floor_div(stage.y(), tiles.height + 1);
    const Value row = floor_mod(stage.y(), tiles.height + 1);
    const Value column = floor_div(stage.x(), bins_);
    const Values entries = apart(stage, channel, column, row, floor_mod(stage.x(), bins_));
    Values words(bits_ / 8, stage.integer(0));
    for (int i = 0; i < 4; ++i)
      words[i * bits_ / 32] = words[i * bits_ / 32] | entries[i] << i * bits_ % 32;
    packed_ = stage.finish(words);
  }

  // Top left, top right, bottom left and bottom right.
  Values at(StageBuilder& stage, int channel, Value column, Value row, Value bin) const {
    if (!packed_) return apart(stage, stage.integer(channel), column, row, bin);
    const Value x = column * bins_ + bin;
    const Values words =
        stage.pixel(*packed_, x, row + channel * (tiles_.height + 1), Border::inside);
    Values entries;
    for (int i = 0; i < 4; ++i)
      entries.push_back((words[i * bits_ / 32] >> i * bits_ % 32) & ((1 << bits_) - 1));
    return entries;
  }

 private:
  Values apart(StageBuilder& stage, Value channel, Value column, Value row, Value bin) const {
    Values entries;
    for (const int down : {-1, 0}) {
      const Value first = channel * tiles_.height;
      const Value y = first + clamp(row + down, 0, tiles_.height - 1);
      for (const int across : {-1, 0}) {
        const Value x = clamp(column + across, 0, tiles_.width - 1) * bins_ + bin;
        entries.push_back(stage.load(tables_, 0, x, y, Border::inside));
      }
    }
    return entries;
  }

  StageId tables_;
  Size tiles_;
  int bins_;
  int bits_;  // Of an entry.
  std::optional<StageId> packed_;
};

Value mix(Value from, Value to, Value fraction) { return fma(to - from, fraction, from); }

Picture clahe(const Context& context, const Picture& given, const Arguments& arguments) {
  const Picture input = within_levels(context.graph, given);
  const SampleType type = input.layout.format.type;
  const std::vector<double> counts = arguments.numbers("tiles");
  const Size tiles{static_cast<int>(counts.front()), static_cast<int>(counts.back())};
  const Size tile = tile_size(size_of(input), tiles);
  const double area = 1.0 * tile.width * tile.height;
  Curve curve{.rule = Curve::Rule::clip,
              .bins = type == SampleType::u16 ? 65536 : 256,
              .top = type == SampleType::u8 ? 255 : 65535};
  const double clip = arguments.number("clip");
  curve.limit =
      static_cast<std::int64_t>(clip > 0 ? std::clamp(clip * area / curve.bins, 1.0, area) : area);
  const Corners corners(context.graph,
                        tables_for(context.graph, "clahe", input, curve, tiles, tile), curve, tiles,
                        colours_of(input));

  StageBuilder stage(context.graph, "clahe", size_of(input));
  const Place across = place_among(stage, 0, tiles.width, tile.width);
  const Place down = place_among(stage, 1, tiles.height, tile.height);
  Values pixel = stage.pixel(input.stage());
  for (int c = 0; c < colours_of(input); ++c) {
    const auto blended = [&](Value bin) {
      Values entries = corners.at(stage, c, across.cell, down.cell, bin);
      for (Value& entry : entries) entry = to_float(entry);
      const Value top = mix(entries[0], entries[1], across.fraction);
      return mix(top, mix(entries[2], entries[3], across.fraction), down.fraction);
    };
    if (!is_float(type)) {
      pixel[c] = graph::quantize(blended(pixel[c]), type);
      continue;
    }
    // The curve runs straight between the bins, so floats keep their fine steps.
    const Value position = clamp(pixel[c], 0, 1) * (curve.bins - 1);
    const Value bin = min(to_int(position), curve.bins - 2);
    const Value below = blended(bin);
    const Value above = blended(bin + 1);
    pixel[c] = graph::quantize(
        divide_by_constant(mix(below, above, position - to_float(bin)), curve.top), type);
  }
  return {input.layout, {stage.finish(pixel)}};
}

void check_tiles(const Literal& tiles) {
  const std::vector<double> counts = numbers_in(tiles);
  const auto is_whole = [](double count) { return count == std::trunc(count); };
  if (counts.size() > 2 || !std::ranges::all_of(counts, is_whole)) {
    fail<UsageError>("tiles is one whole number, or two as [across, down]");
  }
}

}  // namespace

Picture otsu_threshold(graph::Graph& graph, const Picture& input) {
  const SampleType type = input.layout.format.type;
  const auto compare = [&](Value bin, const auto& entry) {
    ir::Builder& builder = *bin.builder;
    const Value above = bin > entry(builder.integer(0));
    return select(
        above, builder.constant(is_float(type) ? ir::Type::f32 : ir::Type::i32, full_scale(type)),
        0);
  };
  return with_one_table(graph, "threshold", input, Curve::Rule::otsu, compare);
}

std::vector<Filter> contrast_filters() {
  return {
      {.name = "equalize",
       .summary = "Spreads each channel's levels evenly from 0 to 1, and leaves opacity alone.",
       .parameters = {like_parameter(
           "pillow takes the steps of Pillow and torchvision, in place of OpenCV's.")},
       .example = "equalize",
       .apply = equalize,
       .on_yuv = yuv::on_luma_keeping_chroma},
      {.name = "clahe",
       .summary =
           "Equalizes each channel tile by tile with limited contrast, and leaves opacity alone.",
       .parameters = {{.name = "clip",
                       .help = "The most that a bin may hold, in times the mean; 0 sets no limit.",
                       .fallback = "2",
                       .low = 0},
                      {.name = "tiles",
                       .kind = Kind::numbers,
                       .help = "How many lie along each side, or [across, down].",
                       .fallback = "8",
                       .low = 1,
                       .high = 256,
                       .check = check_tiles}},
       .example = "clahe(3, tiles=4)",
       .apply = clahe,
       .on_yuv = yuv::on_luma_keeping_chroma},
  };
}

}  // namespace gaso::filters
