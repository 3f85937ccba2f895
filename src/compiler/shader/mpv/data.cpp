#include "shader/mpv/data.hpp"

#include <algorithm>
#include <bit>

#include "base/arithmetic.hpp"
#include "base/bytes.hpp"
#include "base/error.hpp"
#include "base/half.hpp"
#include "image/samples.hpp"
#include "shader/compute/cells.hpp"

namespace gaso::shader::mpv {
namespace {

// By what follows the channels in their names. "16f" is written as 32-bit floats, which a player
// rounds as it uploads them.
constexpr std::array<std::pair<std::string_view, TexelFormat>, 13> formats{{
    {"8", {.bytes = 1, .steps = 255}},
    {"8s", {.bytes = 1, .steps = 127, .is_signed = true}},
    {"16", {.bytes = 2, .steps = 65535}},
    {"16s", {.bytes = 2, .steps = 32767, .is_signed = true}},
    {"16f", {.bytes = 4, .held_as = SampleType::f16}},
    {"16hf", {.bytes = 2, .held_as = SampleType::f16}},
    {"32f", {.bytes = 4}},
    {"8u", {.bytes = 1, .is_integer = true}},
    {"8i", {.bytes = 1, .is_signed = true, .is_integer = true}},
    {"16u", {.bytes = 2, .is_integer = true}},
    {"16i", {.bytes = 2, .is_signed = true, .is_integer = true}},
    {"32u", {.bytes = 4, .is_integer = true}},
    {"32i", {.bytes = 4, .is_signed = true, .is_integer = true}},
}};

float level_of(std::uint32_t bits, const TexelFormat& format) {
  if (format.bytes == 4) return std::bit_cast<float>(bits);
  if (format.steps == 0) return half_to_float(static_cast<std::uint16_t>(bits));
  auto number = static_cast<int>(bits);
  if (number > format.steps) number -= 2 * (format.steps + 1);
  return std::max(static_cast<float>(number) / static_cast<float>(format.steps), -1.0F);
}

std::uint32_t bits_at(const std::string& bytes, std::size_t offset, int count) {
  return number_at(bytes, offset, count, std::endian::little);
}

void check_data(const Source& source, const Data& block, double bytes) {
  if (static_cast<double>(block.bytes.size()) == bytes) return;
  source.reject(block.line, fmt::format("'{}' needs {} bytes of data, but has {}", block.name,
                                        bytes, block.bytes.size()));
}

graph::StageId add_levels(graph::Graph& graph, const std::string& bytes, Size size,
                          const TexelFormat& format) {
  auto image = std::make_shared<Image>(
      Layout{size.width, size.height, format_with(format.channels, format.held_as)});
  const View view = image->view();
  std::size_t offset = 0;
  for (int y = 0; y < size.height; ++y) {
    for (int x = 0; x < size.width; ++x) {
      for (int channel = 0; channel < format.channels; ++channel, offset += format.bytes) {
        write_sample(view, x, y, channel, 0,
                     level_of(bits_at(bytes, offset, format.bytes), format));
      }
    }
  }
  return graph.add_constant(std::move(image)).stage();
}

graph::StageId add_integers(graph::Graph& graph, const std::string& bytes, Size size,
                            const TexelFormat& format) {
  auto image =
      std::make_shared<Image>(Layout{size.width * format.channels, size.height, word_format});
  const View view = image->view();
  const std::uint32_t sign = format.is_signed ? 1U << (8 * format.bytes - 1) : 0;
  std::size_t offset = 0;
  for (int y = 0; y < size.height; ++y) {
    for (int x = 0; x < view.layout.width; ++x, offset += format.bytes) {
      const std::uint32_t word = (bits_at(bytes, offset, format.bytes) ^ sign) - sign;
      write_sample(view, x, y, 0, 0, word & 0xFFFF);
      write_sample(view, x, y, 1, 0, word >> 16);
    }
  }
  const graph::StageId words = graph.add_constant(std::move(image)).stage();
  graph::StageBuilder stage(graph, "integers", size);
  return stage.finish(words_at(stage, words, format.channels));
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
  source.reject(block.line,
                fmt::format("the format '{}' is not supported; use r, rg, rgb or rgba "
                            "with 8, 16, 8s, 16s, 16f, 16hf or 32f, or with 8, 16 or 32 and u or i",
                            name));
}

Size flat_size_of(const Source& source, const TextureBlock& block) {
  std::vector<int> extents = block.extents;
  extents.resize(3, 1);
  const std::int64_t rows =
      std::min<std::int64_t>(std::int64_t{extents[1]} * extents[2], INT32_MAX);
  const TexelFormat format = format_of(source, block);
  const int columns = extents[0] * (format.is_integer ? format.channels : 1);
  check_layout({columns, static_cast<int>(rows)}, source.place(block.line) + ": the texture");
  return {extents[0], static_cast<int>(rows)};
}

ir::Values words_at(graph::StageBuilder& stage, graph::StageId from, int channels) {
  ir::Values words;
  for (int channel = 0; channel < channels; ++channel) {
    const ir::Value column = stage.x() * channels + channel;
    words.push_back(word_of(stage.pixel(from, column, stage.y(), ir::Border::inside)));
  }
  return words;
}

Texture texture_from(graph::Graph& graph, const Source& source, const TextureBlock& block) {
  const TexelFormat format = format_of(source, block);
  const Size size = flat_size_of(source, block);
  check_data(source, block, 1.0 * size.width * size.height * format.channels * format.bytes);
  if (format.is_integer && !block.nearest) {
    source.reject(block.line, "a texture of integers cannot have //!FILTER LINEAR");
  }
  const auto add = format.is_integer ? add_integers : add_levels;
  Texture texture = texture_in(graph, add(graph, block.bytes, size, format));
  texture.depth = block.extents.size() == 3 ? block.extents[2] : 1;
  texture.size.height /= texture.depth;
  texture.dimensions = static_cast<int>(block.extents.size());
  texture.nearest = block.nearest;
  texture.border = block.border;
  return texture;
}

// Constants are laid out as std140, in which each column of a matrix and element of an array starts
// 16 bytes. Storage is std430, in which they need only their own alignment.
std::vector<Numbers> numbers_from(const Source& source, const BufferBlock& block) {
  constexpr std::int64_t most_words = 1 << 16;
  std::vector<Numbers> members;
  std::int64_t offset = 0;
  for (const BufferBlock::Member& member : block.members) {
    const auto [type, rows, columns] = shape_of(source, member);
    const bool repeats = member.length > 0 || columns > 1;
    const std::int64_t vectors = std::int64_t{std::max(member.length, 1)} * columns;
    if (vectors * rows > most_words) {
      source.reject(member.line, fmt::format("a variable can have at most {} numbers", most_words));
    }
    const std::int64_t stride = rows > 2 || (repeats && !block.is_storage) ? 16 : 4 * rows;
    offset = round_up(offset, stride);
    const std::int64_t end = offset + (repeats ? stride * vectors : std::int64_t{4} * rows);
    Numbers& numbers =
        members.emplace_back(Numbers{type, std::vector<std::uint32_t>(vectors * rows)});
    for (int i = 0; end <= std::ssize(block.bytes) && i < vectors * rows; ++i) {
      numbers.bits[i] =
          bits_at(block.bytes, offset + i / rows * stride + std::int64_t{4} * (i % rows), 4);
    }
    offset = end;
  }
  if (!block.is_storage || !block.bytes.empty())
    check_data(source, block, static_cast<double>(offset));
  return members;
}

}  // namespace gaso::shader::mpv
