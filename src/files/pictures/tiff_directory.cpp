#include "pictures/tiff_directory.hpp"

#include <algorithm>
#include <array>
#include <utility>

#include "pictures/bytes.hpp"

namespace gaso::pictures {
namespace {

using namespace std::string_view_literals;

constexpr std::size_t inline_bytes = 4;  // A longer value lies elsewhere.
// By the number of the type.
constexpr std::array<std::size_t, 19> type_bytes{0, 1, 1, 2, 4, 8, 1, 1, 2, 4,
                                                 8, 4, 8, 4, 0, 0, 8, 8, 8};

// Of an offset, of a count, and of the longest value that a field holds in itself.
std::size_t word_bytes(std::string_view block) {
  return block.starts_with("II+\0"sv) || block.starts_with("MM\0+"sv) ? 8 : inline_bytes;
}

bool is_fraction(int type) { return type == 5 || type == 10; }

std::string little(std::size_t value, std::size_t size) {
  return bytes_of(value, size, std::endian::little);
}

}  // namespace

TiffField TiffField::of_number(int tag, std::size_t number) {
  return {.tag = tag, .type = long_type, .count = 1, .value = little(number, 4)};
}

std::size_t TiffField::number() const {
  return number_at(value, 0, type_bytes.at(type), std::endian::little);
}

const TiffField* TiffDirectory::find(int tag) const {
  const auto found = std::ranges::find(fields, tag, &TiffField::tag);
  return found == fields.end() ? nullptr : &*found;
}

std::size_t TiffDirectory::number(int tag) const {
  const TiffField* field = find(tag);
  return field == nullptr ? 0 : field->number();
}

bool has_tiff_header(std::string_view block) {
  return block.starts_with("II*\0"sv) || block.starts_with("MM\0*"sv);
}

std::endian tiff_byte_order(std::string_view block) {
  return block.starts_with('M') ? std::endian::big : std::endian::little;
}

TiffDirectory read_tiff_directory(std::string_view block, std::size_t at) {
  TiffDirectory directory;
  const std::size_t word = word_bytes(block);
  if (at == 0 || at >= block.size() || (word == inline_bytes && !has_tiff_header(block)))
    return directory;
  const std::endian order = tiff_byte_order(block);
  const auto number = [&](std::size_t from, std::size_t size) {
    return number_at(block, from, size, order);
  };
  const std::size_t field_bytes = 4 + 2 * word;
  const std::size_t count_bytes = word == inline_bytes ? 2 : word;
  const std::size_t end =
      at + count_bytes + std::min<std::size_t>(number(at, count_bytes), 0xFFFF) * field_bytes;
  // Fields that all point at the same bytes could otherwise ask for any amount of memory.
  std::size_t budget = block.size();
  for (at += count_bytes; at < end && at + field_bytes <= block.size(); at += field_bytes) {
    TiffField field{.tag = static_cast<int>(number(at, 2)),
                    .type = static_cast<int>(number(at + 2, 2)),
                    .count = number(at + 4, word),
                    .at = at};
    if (field.type >= std::ssize(type_bytes) || type_bytes[field.type] == 0 || field.count > budget)
      continue;
    const std::size_t size = field.count * type_bytes[field.type];
    const std::size_t from = size <= word ? at + 4 + word : number(at + 4 + word, word);
    if (size > budget || from > block.size() - size) continue;
    field.value_at = from;
    budget -= size;
    field.value = block.substr(from, size);
    if (order == std::endian::big) {
      swap_bytes(field.value.data(), size, is_fraction(field.type) ? 4 : type_bytes[field.type]);
    }
    directory.fields.push_back(std::move(field));
  }
  if (end + word <= block.size()) {
    directory.link_at = end;
    directory.next = number(end, word);
  }
  return directory;
}

TiffDirectory first_tiff_directory(std::string_view block) {
  const std::size_t word = word_bytes(block);
  return read_tiff_directory(block, number_at(block, word, word, tiff_byte_order(block)));
}

std::size_t append_tiff_directory(std::string& block, TiffDirectory directory) {
  const auto align = [&] { block.resize(block.size() + block.size() % 2); };
  std::ranges::stable_sort(directory.fields, {}, &TiffField::tag);
  std::string table = little(directory.fields.size(), 2);
  for (TiffField& field : directory.fields) {
    if (field.value.size() > inline_bytes) {
      align();
      const std::size_t at = block.size();
      block += std::exchange(field.value, little(at, 4));
    }
    field.value.resize(inline_bytes);
    table += little(field.tag, 2) + little(field.type, 2) + little(field.count, 4) + field.value;
  }
  align();
  const std::size_t at = block.size();
  block += table + little(directory.next, 4);
  return at;
}

}  // namespace gaso::pictures
