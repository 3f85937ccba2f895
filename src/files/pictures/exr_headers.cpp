#include "pictures/exr_headers.hpp"

#include "base/limits.hpp"
#include "pictures/bytes.hpp"
#include "pictures/codec.hpp"

namespace gaso::pictures {
namespace {

std::string_view take_exr_bytes(std::string_view& rest, std::size_t size) {
  if (size > rest.size()) fail_cut_off();
  const std::string_view taken = rest.substr(0, size);
  rest.remove_prefix(size);
  return taken;
}

std::string_view take_exr_name(std::string_view& rest) {
  const std::string_view name = take_exr_bytes(rest, rest.find('\0'));
  rest.remove_prefix(1);
  return name;
}

std::size_t take_exr_size(std::string_view& rest) {
  return number_at(take_exr_bytes(rest, 4), 0, 4, std::endian::little);
}

}  // namespace

void check_exr_headers(std::string_view file) {
  constexpr std::size_t many_parts_flag = 0x1000, channel_bytes = 16;
  std::string_view rest = file;
  take_exr_size(rest);
  const bool has_many = (take_exr_size(rest) & many_parts_flag) != 0;
  std::int64_t count = 0;
  const auto count_one = [&] { check_limit(Limit::parts, ++count, "an OpenEXR file's header"); };
  do {
    while (!take_exr_name(rest).empty()) {
      count_one();
      const std::string_view type = take_exr_name(rest);
      std::string_view value = take_exr_bytes(rest, take_exr_size(rest));
      check_limit(Limit::metadata_bytes, std::ssize(file) - std::ssize(rest), "a picture");
      for (; type == "chlist" && !take_exr_name(value).empty(); count_one())
        take_exr_bytes(value, channel_bytes);
    }
  } while (has_many && !rest.starts_with('\0'));
}

}  // namespace gaso::pictures
