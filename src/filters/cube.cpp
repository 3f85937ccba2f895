#include "filters/cube.hpp"

#include <algorithm>
#include <cmath>
#include <limits>
#include <optional>
#include <span>
#include <string>

#include "base/error.hpp"
#include "base/read_number.hpp"
#include "base/text.hpp"

namespace gaso::filters {
namespace {

constexpr int largest_cube = 256;

using Words = std::span<const std::string_view>;

// Up to a comment. No-break spaces come with text that was copied from a web page.
void split_words(std::string_view line, std::vector<std::string_view>& words) {
  words.clear();
  line = line.substr(0, line.find('#'));
  std::size_t start = 0;
  for (std::size_t at = 0; at <= line.size(); ++at) {
    const bool no_break = line.substr(at).starts_with("\xC2\xA0");
    if (at < line.size() && line[at] != ' ' && line[at] != '\t' && !no_break) continue;
    if (at > start) words.push_back(line.substr(start, at - start));
    start = at + (no_break ? 2 : 1);
  }
}

class CubeReader {
 public:
  explicit CubeReader(std::string_view file) : file_(file) {}

  Cube read(std::string_view text) {
    std::vector<std::string_view> words;
    for (std::size_t start = 0; start < text.size();) {
      const std::size_t end = std::min(text.find('\n', start), text.size());
      ++line_;
      split_words(text.substr(start, end - start), words);
      if (!words.empty()) read_line(words);
      start = end + 1;
    }
    check_complete();
    return std::move(cube_);
  }

 private:
  [[noreturn]] void complain(std::string_view complaint) const {
    fail("{}:{}: {}", file_, line_, complaint);
  }

  std::size_t entries() const { return std::size_t{1} * cube_.size * cube_.size * cube_.size; }

  template <std::size_t Count>
  std::array<double, Count> numbers(Words words) const {
    std::array<double, Count> result{};
    for (std::size_t i = 0; i < std::min(Count, words.size()); ++i) {
      const std::optional<double> number = read_number(words[i]);
      if (!number || !(std::abs(*number) <= std::numeric_limits<float>::max())) {
        complain(fmt::format(
            "'{:.40}' is not a finite number; write numbers such as 0.25, with spaces between them",
            words[i]));
      }
      result[i] = *number;
    }
    if (words.size() == Count) return result;
    complain(fmt::format("expected {} number{} here, but there are {}", Count,
                         Count == 1 ? "" : "s", words.size()));
  }

  void read_line(Words words) {
    const char initial = words.front().front();
    const bool is_letter = (initial >= 'A' && initial <= 'Z') || (initial >= 'a' && initial <= 'z');
    if (is_letter && !read_number(words.front()))
      return read_keyword(words.front(), words.subspan(1));
    if (cube_.size == 0) complain("expected LUT_3D_SIZE before this; is it a .cube file?");
    const auto colour = numbers<3>(words);
    if (cube_.colours.size() == 3 * entries()) {
      complain(fmt::format("LUT_3D_SIZE {} has {} rows, and this is one more; check the size",
                           cube_.size, entries()));
    }
    cube_.colours.insert(cube_.colours.end(), colour.begin(), colour.end());
  }

  void read_keyword(std::string_view word, Words rest) {
    const std::string keyword = lower_case(std::string(word));
    if (keyword == "lut_3d_size") {
      read_size(numbers<1>(rest)[0]);
    } else if (keyword == "domain_min") {
      cube_.low = numbers<3>(rest);
    } else if (keyword == "domain_max") {
      cube_.high = numbers<3>(rest);
    } else if (keyword == "lut_3d_input_range") {
      const auto [low, high] = numbers<2>(rest);
      cube_.low.fill(low);
      cube_.high.fill(high);
    } else if (keyword.starts_with("lut_1d_")) {
      complain("lut3d cannot apply a 1D table; export the look as a 3D table alone");
    } else if (keyword != "title") {
      complain(
          fmt::format("'{:.40}' is not a keyword that lut3d knows; if the line does not change the "
                      "colours, put # before it",
                      word));
    }
  }

  void read_size(double size) {
    if (cube_.size != 0) complain("LUT_3D_SIZE is given twice; a file holds one table");
    if (size < 2 || size > largest_cube || size != std::floor(size)) {
      complain(fmt::format("LUT_3D_SIZE must be a whole number from 2 to {}, not {}", largest_cube,
                           size));
    }
    cube_.size = static_cast<int>(size);
  }

  void check_complete() const {
    if (cube_.size == 0) fail("{} has no LUT_3D_SIZE; is it a .cube file?", file_);
    if (cube_.colours.size() != 3 * entries()) {
      fail("{} has {} rows, but LUT_3D_SIZE {} needs {}; it may have been cut short", file_,
           cube_.colours.size() / 3, cube_.size, entries());
    }
    for (std::size_t c = 0; c < 3; ++c) {
      if (cube_.high[c] - cube_.low[c] >= 1e-30) continue;
      fail("{} has a domain from {} to {}; DOMAIN_MAX must be above DOMAIN_MIN", file_,
           cube_.low[c], cube_.high[c]);
    }
  }

  std::string_view file_;
  std::size_t line_ = 0;
  Cube cube_;
};

}  // namespace

Cube parse_cube(std::string_view text, std::string_view file) {
  return CubeReader(file).read(text);
}

}  // namespace gaso::filters
