#include "pictures/npy_header.hpp"

#include <fmt/ranges.h>

#include <algorithm>
#include <array>
#include <charconv>

#include "base/arithmetic.hpp"
#include "base/bytes.hpp"
#include "image/layout.hpp"
#include "pictures/codec.hpp"

namespace gaso::pictures {
namespace {

// In the order of SampleType.
constexpr std::array<std::string_view, 6> type_codes{"u1", "u2", "f2", "f4", "u8", "f8"};

[[noreturn]] void fail_damaged() { fail("the .npy header is damaged"); }

// Reads the little of Python's syntax that a header uses.
class Scanner {
 public:
  explicit Scanner(std::string_view text) : rest_(text) {}

  bool accept(std::string_view token) {
    skip_spaces();
    if (!rest_.starts_with(token)) return false;
    rest_.remove_prefix(token.size());
    return true;
  }

  void expect(std::string_view token) {
    if (!accept(token)) fail_damaged();
  }

  // Calls `item` for each element between the brackets, which may end in a comma.
  template <class Item>
  void list(std::string_view open, std::string_view close, Item item) {
    expect(open);
    while (!accept(close)) {
      item();
      if (!accept(",")) return expect(close);
    }
  }

  std::string_view string() {
    const bool single = accept("'");
    if (!single) expect("\"");
    const std::size_t end = rest_.find(single ? '\'' : '"');
    if (end == std::string_view::npos) fail_damaged();
    const std::string_view text = rest_.substr(0, end);
    rest_.remove_prefix(end + 1);
    return text;
  }

  bool boolean() {
    if (accept("True")) return true;
    expect("False");
    return false;
  }

  std::int64_t extent() {
    skip_spaces();
    std::int64_t value = 0;
    const auto [end, error] = std::from_chars(rest_.data(), rest_.data() + rest_.size(), value);
    if (error != std::errc() || value < 0) fail_damaged();
    rest_.remove_prefix(end - rest_.data());
    accept("L");  // Python 2 wrote this.
    return value;
  }

 private:
  void skip_spaces() {
    rest_.remove_prefix(std::min(rest_.find_first_not_of(" \t\r\n"), rest_.size()));
  }

  std::string_view rest_;
};

[[noreturn]] void fail_unsupported(std::string_view type) {
  fail("its samples are {}, not uint8, uint16, float16 or float32; change them with astype()",
       type);
}

std::string type_name(std::string_view code) {
  if (code == "b1") return "bool";
  if (code.size() == 2 && code[1] >= '1' && code[1] <= '8') {
    const int bits = 8 * (code[1] - '0');
    if (code[0] == 'f') return fmt::format("float{}", bits);
    if (code[0] == 'i') return fmt::format("int{}", bits);
    if (code[0] == 'u') return fmt::format("uint{}", bits);
  }
  return "of another type";
}

void read_type(Scanner& scanner, NpyHeader& header) {
  if (scanner.accept("[")) fail_unsupported("records");
  std::string_view code = scanner.string();
  if (code.find_first_of("<>|=") == 0) {
    header.swapped = code[0] == '>';
    code.remove_prefix(1);
  }
  const auto* known = std::ranges::find(type_codes, code);
  if (known == type_codes.end()) fail_unsupported(type_name(code));
  header.type = static_cast<SampleType>(known - type_codes.begin());
  if (is_measurement(header.type)) fail_unsupported(type_name(code));
}

NpyHeader parse(std::string_view text) {
  NpyHeader header;
  Scanner scanner(text);
  std::vector<std::string_view> missing{"descr", "fortran_order", "shape"};
  scanner.list("{", "}", [&] {
    const std::string_view key = scanner.string();
    if (std::erase(missing, key) == 0) fail_damaged();
    scanner.expect(":");
    if (key == "descr") {
      read_type(scanner, header);
    } else if (key == "fortran_order") {
      header.fortran_order = scanner.boolean();
    } else {
      scanner.list("(", ")", [&] { header.shape.push_back(scanner.extent()); });
    }
  });
  if (!missing.empty()) fail_damaged();
  return header;
}

std::string_view take(std::string_view& bytes, std::size_t count) {
  if (count > bytes.size()) fail_cut_off();
  const std::string_view taken = bytes.substr(0, count);
  bytes.remove_prefix(count);
  return taken;
}

}  // namespace

NpyHeader take_npy_header(std::string_view& bytes) {
  take(bytes, npy_signature.size());
  const int version = static_cast<std::uint8_t>(take(bytes, 2)[0]);
  if (version < 1 || version > 3) fail("version {} of the .npy format is unknown", version);
  const std::string_view length = take(bytes, version == 1 ? 2 : 4);
  return parse(take(bytes, number_at(length, 0, length.size(), std::endian::little)));
}

std::string npy_header_bytes(SampleType type, const std::vector<std::int64_t>& shape) {
  constexpr std::size_t sample_alignment = 64;
  constexpr std::size_t prefix_bytes = npy_signature.size() + 4;
  std::string text = fmt::format("{{'descr': '{}{}', 'fortran_order': False, 'shape': {}, }}",
                                 type == SampleType::u8 ? '|' : '<',
                                 type_codes.at(static_cast<std::size_t>(type)), shape_text(shape));
  const std::size_t length =
      round_up(prefix_bytes + text.size() + 1, sample_alignment) - prefix_bytes;
  text.resize(length - 1, ' ');
  return std::string(npy_signature) + '\1' + '\0' + bytes_of(length, 2, std::endian::little) +
         text + '\n';
}

std::string shape_text(const std::vector<std::int64_t>& shape) {
  return fmt::format("({}{})", fmt::join(shape, ", "), shape.size() == 1 ? "," : "");
}

}  // namespace gaso::pictures
