#include "pictures/iptc.hpp"

#include <algorithm>

#include "pictures/bytes.hpp"

namespace gaso::pictures {
namespace {

constexpr std::size_t iptc_block = 0x0404;

// Calls `visit` with each one's record and number as two bytes, its value, and all of it.
template <class Visit>
void for_each_dataset(std::string_view iptc, Visit visit) {
  while (iptc.size() >= 5 && iptc[0] == 0x1C) {
    std::size_t start = 5;
    std::size_t size = number_at(iptc, 3, 2);
    // A long one says how many bytes its size has.
    if (size >= 0x8000) {
      start += size - 0x8000;
      size = number_at(iptc, 5, size - 0x8000);
    }
    if (start > iptc.size() || size > iptc.size() - start) return;
    visit(number_at(iptc, 1, 2), iptc.substr(start, size), iptc.substr(0, start + size));
    iptc.remove_prefix(start + size);
  }
}

bool remove_datasets(std::string& iptc, std::initializer_list<std::size_t> numbers) {
  std::string kept;
  bool found = false;
  for_each_dataset(iptc, [&](std::size_t number, std::string_view, std::string_view whole) {
    const bool is_listed = std::ranges::count(numbers, number) > 0;
    found |= is_listed;
    if (!is_listed) kept += whole;
  });
  iptc = std::move(kept);
  return found;
}

}  // namespace

bool remove_iptc_places(std::string& iptc) {
  // The content's location, the city, a place in it, the province, and the country.
  return remove_datasets(iptc, {0x021A, 0x021B, 0x025A, 0x025C, 0x025F, 0x0264, 0x0265});
}

void remove_iptc_previews(std::string& iptc) { remove_datasets(iptc, {0x02C8, 0x02C9, 0x02CA}); }

void add_iptc(Xmp& xmp, std::string_view iptc) {
  constexpr auto properties = std::to_array<std::pair<std::size_t, const char*>>({
      {0x0205, "dc:title"},
      {0x0219, "dc:subject"},
      {0x0228, "photoshop:Instructions"},
      {0x0250, "dc:creator"},
      {0x0255, "photoshop:AuthorsPosition"},
      {0x025A, "photoshop:City"},
      {0x025F, "photoshop:State"},
      {0x0265, "photoshop:Country"},
      {0x0267, "photoshop:TransmissionReference"},
      {0x0269, "photoshop:Headline"},
      {0x026E, "photoshop:Credit"},
      {0x0273, "photoshop:Source"},
      {0x0274, "dc:rights"},
      {0x0278, "dc:description"},
      {0x027A, "photoshop:CaptionWriter"},
  });
  for (const auto& property : properties) {
    std::vector<std::string> values;
    for_each_dataset(iptc, [&](std::size_t number, std::string_view value, std::string_view) {
      if (number == property.first) values.emplace_back(value);
    });
    xmp.add(property.second, values);
  }
}

void read_photoshop_blocks(std::string_view blocks, Decoded& decoded) {
  const auto even = [](std::size_t size) { return size + size % 2; };
  bool has_paths = false;
  while (blocks.starts_with("8BIM")) {
    const std::size_t kind = number_at(blocks, 4, 2);
    const std::size_t start = 10 + even(1 + number_at(blocks, 6, 1));
    const std::size_t size = number_at(blocks, start - 4, 4);
    if (start > blocks.size()) break;
    if (kind == iptc_block) decoded.metadata.iptc = blocks.substr(start, size);
    has_paths |= kind >= 2000 && kind < 3000;
    blocks.remove_prefix(std::min(start + even(size), blocks.size()));
  }
  if (has_paths) decoded.left_out.emplace_back("has Photoshop's paths, which are not read");
}

std::string photoshop_block_of(std::string_view iptc) {
  return "8BIM" + bytes_of(iptc_block, 2) + bytes_of(0, 2) + bytes_of(iptc.size(), 4) +
         std::string(iptc) + std::string(iptc.size() % 2, '\0');
}

}  // namespace gaso::pictures
