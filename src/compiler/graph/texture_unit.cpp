#include "graph/texture_unit.hpp"

#include <bit>
#include <map>

#include "base/half.hpp"
#include "image/samples.hpp"
#include "ir/rewrite.hpp"

namespace gaso::graph {
namespace {

constexpr int longest_side = 65536;  // On every card.
constexpr int most_texels = 1 << 22;

std::shared_ptr<const ir::Table> texels_of(const Graph& graph, StageId id, ir::Border border) {
  const Stage& stage = graph[id];
  const ConstView image = *stage.as<Stage::Constant>()->image;
  ir::Table table{.texture = {{stage.size.width, stage.size.height, stage.holds_halves, border}}};
  for (int y = 0; y < stage.size.height; ++y) {
    for (int x = 0; x < stage.size.width; ++x) {
      std::array<float, 4> texel{};
      for (int channel = 0; channel < std::ssize(stage.channels); ++channel)
        texel.at(channel) = static_cast<float>(read_sample(image, x, y, channel));
      for (int channel = 0; channel < 4; channel += stage.holds_halves ? 2 : 1) {
        table.bits.push_back(stage.holds_halves
                                 ? float_to_half(texel[channel]) |
                                       std::uint32_t{float_to_half(texel[channel + 1])} << 16
                                 : std::bit_cast<std::uint32_t>(texel[channel]));
      }
    }
  }
  return std::make_shared<const ir::Table>(std::move(table));
}

}  // namespace

bool suits_texture_unit(const Graph& graph, StageId id) {
  const auto* constant = graph[id].as<Stage::Constant>();
  const auto [width, height] = graph[id].size;
  return constant != nullptr && !constant->image->layout().format.is_yuv() &&
         std::max(width, height) <= longest_side && std::int64_t{width} * height <= most_texels;
}

ir::Function with_texture_unit(const Graph& graph, const ir::Function& body) {
  ir::Builder builder;
  std::map<std::pair<StageId, ir::Border>, std::shared_ptr<const ir::Table>> textures;
  const auto rule = [&](ir::Id, const ir::Node& node) -> std::optional<ir::Value> {
    if (node.op != ir::Op::sample || node.border == ir::Border::reflect101 ||
        !suits_texture_unit(graph, node.immediate))
      return {};
    auto& texture = textures[{node.immediate, node.border}];
    if (!texture) texture = texels_of(graph, node.immediate, node.border);
    return builder.texture(texture, node.channel, {&builder, node.args[0]},
                           {&builder, node.args[1]});
  };
  return builder.finish(ir::replay(body, builder, rule));
}

}  // namespace gaso::graph
