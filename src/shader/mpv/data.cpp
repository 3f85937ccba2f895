#include "shader/mpv/data.hpp"

#include <algorithm>
#include <bit>

#include "base/arithmetic.hpp"
#include "base/error.hpp"
#include "base/half.hpp"
#include "image/samples.hpp"

namespace gaso::shader::mpv {
namespace {

// By what follows the channels in their names. "16f" is written as 32-bit floats, which a player
// rounds as it uploads them.
constexpr std::array<std::pair<std::string_view, TexelFormat>, 7> formats{{
    {"8", {.bytes = 1, .steps = 255}},
    {"8s", {.bytes = 1, .steps = 127, .is_signed = true}},
    {"16", {.bytes = 2, .steps = 65535}},
    {"16s", {.bytes = 2, .steps = 32767, .is_signed = true}},
    {"16f", {.bytes = 4, .held_as = SampleType::f16}},
    {"16hf", {.bytes = 2, .held_as = SampleType::f16}},
    {"32f", {.bytes = 4}},
}};

float level_of(std::uint32_t bits, const TexelFormat& format) {
  if (format.bytes == 4) return std::bit_cast<float>(bits);
  if (format.steps == 0) return half_to_float(static_cast<std::uint16_t>(bits));
  auto number = static_cast<int>(bits);
  if (number > format.steps) number -= 2 * (format.steps + 1);
  return std::max(static_cast<float>(number) / static_cast<float>(format.steps), -1.0F);
}

std::uint32_t bits_at(const std::string& bytes, std::size_t offset, int count) {
  std::uint32_t bits = 0;
  for (int i = count - 1; i >= 0; --i)
    bits = bits << 8 | static_cast<std::uint8_t>(bytes[offset + i]);
  return bits;
}

void check_data(const Source& source, const Data& block, double bytes) {
  if (static_cast<double>(block.bytes.size()) == bytes) return;
  source.reject(block.line, fmt::format("'{}' needs {} bytes of data, but has {}", block.name,
                                        bytes, block.bytes.size()));
}

struct Shape {
  ir::Type type = ir::Type::f32;
  int rows = 1;
  int columns = 1;
};

Shape shape_of(const Source& source, const BufferBlock::Member& member) {
  const std::string& name = member.type;
  if (name == "float") return {};
  if (name == "int" || name == "uint") return {ir::Type::i32};
  const int count = name.back() - '0';
  const std::string stem = count >= 2 && count <= 4 ? name.substr(0, name.size() - 1) : "";
  if (stem == "vec") return {ir::Type::f32, count};
  if (stem == "ivec" || stem == "uvec") return {ir::Type::i32, count};
  if (stem == "mat") return {ir::Type::f32, count, count};
  source.reject(member.line, fmt::format("a buffer cannot hold the type '{}'", name));
}

}  // namespace

TexelFormat format_of(const Source& source, const TextureBlock& block) {
  const std::string_view name = block.format;
  const std::string_view letters = name.substr(0, name.find_first_not_of("rgba"));
  for (auto [suffix, format] : formats) {
    if (letters.empty() || !std::string_view("rgba").starts_with(letters)) break;
    format.channels = static_cast<int>(letters.size());
    if (name.substr(letters.size()) == suffix) return format;
  }
  source.reject(block.line, fmt::format("the format '{}' is not supported; use r, rg, rgb or rgba "
                                        "with 8, 16, 8s, 16s, 16f, 16hf or 32f",
                                        name));
}

Texture texture_from(graph::Graph& graph, const Source& source, const TextureBlock& block) {
  const TexelFormat format = format_of(source, block);
  std::vector<int> extents = block.extents;
  extents.resize(3, 1);
  check_data(source, block,
             1.0 * extents[0] * extents[1] * extents[2] * format.channels * format.bytes);

  const Layout layout{extents[0], extents[1] * extents[2],
                      format_with(format.channels, format.held_as)};
  check_layout(layout, source.place(block.line) + ": the texture");
  auto image = std::make_shared<Image>(layout);
  const View view = image->view();
  std::size_t offset = 0;
  for (int y = 0; y < layout.height; ++y) {
    for (int x = 0; x < layout.width; ++x) {
      for (int channel = 0; channel < format.channels; ++channel, offset += format.bytes) {
        write_sample(view, x, y, channel, 0,
                     level_of(bits_at(block.bytes, offset, format.bytes), format));
      }
    }
  }
  Texture texture = texture_in(graph, graph.add_constant(std::move(image)).stage());
  texture.size.height = extents[1];
  texture.depth = extents[2];
  texture.dimensions = static_cast<int>(block.extents.size());
  texture.nearest = block.nearest;
  texture.border = block.border;
  return texture;
}

// The layout is std140, in which each column of a matrix and element of an array starts 16 bytes.
std::vector<Numbers> numbers_from(const Source& source, const BufferBlock& block) {
  if (block.is_storage)
    source.reject(block.line, "a //!BUFFER with //!STORAGE is not supported yet");
  std::vector<Numbers> members;
  std::int64_t offset = 0;
  for (const BufferBlock::Member& member : block.members) {
    const auto [type, rows, columns] = shape_of(source, member);
    const bool padded = member.length > 0 || columns > 1;
    const int vectors = std::max(member.length, 1) * columns;
    offset = round_up(offset, padded || rows > 2 ? 16 : 4 * rows);
    const std::int64_t end =
        offset + (padded ? std::int64_t{16} * vectors : std::int64_t{4} * rows);
    Numbers& numbers = members.emplace_back(Numbers{type});
    for (int i = 0; end <= std::ssize(block.bytes) && i < vectors * rows; ++i) {
      const int within = i / rows * 16 + i % rows * 4;
      numbers.bits.push_back(bits_at(block.bytes, offset + within, 4));
    }
    offset = end;
  }
  check_data(source, block, static_cast<double>(offset));
  return members;
}

}  // namespace gaso::shader::mpv
