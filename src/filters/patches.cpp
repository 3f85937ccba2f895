// The last step before a vision transformer.
#include <algorithm>
#include <cmath>
#include "base/error.hpp"
#include "filters/call_numbers.hpp"
#include "filters/pictures.hpp"
#include "filters/registry.hpp"

namespace gaso::filters {
namespace {

graph::Picture patchify(const Context& context, const graph::Picture& input,
                        const Arguments& arguments) {
  using ir::Value;
  graph::Graph& graph = context.graph;
  const Format& format = input.layout.format;
  if (format.is_yuv()) fail<UsageError>("patches are of gray or RGB; put convert(rgb8) before it");
  const int size = arguments.integer("size"), merge = arguments.integer("merge");
  const int channel_length = size * size * arguments.integer("repeat");
  const int block = size * merge;
  const graph::Extent from = graph.extent_of(input);
  check_at_call(graph, arguments, "size", {from.width, from.height}, [block](auto sides) {
    if (std::fmod(sides[0], block) == 0 && std::fmod(sides[1], block) == 0) return std::string();
    return fmt::format(
        "the sides of its {}x{} input must be multiples of {}; resize or pad it first", sides[0],
        sides[1], block);
  });
  const auto blocks_in = [block](int length) { return std::max(length / block, 1); };
  const graph::Number across = graph.derive(blocks_in, from.width);
  const graph::Number patches = graph.derive(
      [=](double columns, int height) { return columns * blocks_in(height) * merge * merge; },
      across, from.height);

  graph::StageBuilder stage(
      graph, "patchify", {graph::Number{1.0 * channel_length * format.channel_count()}, patches});
  const Value group = floor_div(stage.y(), merge * merge);
  const Value groups_across = length_of(stage, 0, across);
  const Value group_row = stage.apply(ir::Op::div_signed, group, groups_across);
  const Value left =
      (group - group_row * groups_across) * block + floor_mod(stage.y(), merge) * size;
  const Value top = group_row * block + floor_mod(floor_div(stage.y(), merge), merge) * size;
  const Value x = left + floor_mod(stage.x(), size);
  const ir::Values pixel = stage.pixel(
      input.stage(), x, top + floor_mod(floor_div(stage.x(), size), size), ir::Border::clamp);
  Value sample = pixel[0];
  for (int c = 1; c < std::ssize(pixel); ++c)
    sample = select(stage.x() >= c * channel_length, pixel[c], sample);
  const graph::StageId made = stage.finish(ir::Values{sample});
  return {{graph[made].size.width,
           graph[made].size.height,
           {Channels::gray, format.type},
           input.layout.frames},
          {made}};
}

}  // namespace

std::vector<Filter> patch_filters() {
  const auto count = [](std::string_view name, std::string_view help, std::string_view fallback,
                        double most) {
    return Parameter{.name = name,
                     .kind = Kind::integer,
                     .help = help,
                     .fallback = fallback,
                     .low = 1,
                     .high = most};
  };
  return {
      {.name = "patchify",
       .summary = "Makes a row of each square patch, with its samples by channel, row and column.",
       .parameters = {count("size", "The side of a patch.", "", 512),
                      count("merge",
                            "Patches come in squares of this many a side, as for Qwen2-VL.", "1",
                            16),
                      count("repeat", "How often each channel of a patch is written.", "1", 8)},
       .example = "resize(224, 224) | patchify(16)",
       .apply = patchify,
       .takes_yuv = true,
       .takes_bf16 = true}};
}

}  // namespace gaso::filters
