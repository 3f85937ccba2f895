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
constexpr int longest_curve = 65536;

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
    return split();
  }

 private:
  [[noreturn]] void complain(std::string_view complaint) const {
    fail("{}:{}: {}", file_, line_, complaint);
  }

  std::size_t entries() const {
    const std::size_t side = look_.cube.size;
    return look_.curves.size + side * side * side;
  }

  std::string sizes() const {
    const std::string curves = fmt::format("LUT_1D_SIZE {}", look_.curves.size);
    std::string cube = fmt::format("LUT_3D_SIZE {}", look_.cube.size);
    if (look_.curves.size == 0) return cube;
    return look_.cube.size == 0 ? curves : curves + " with " + cube;
  }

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
    if (entries() == 0) complain("expected LUT_3D_SIZE before this; is it a .cube file?");
    const auto colour = numbers<3>(words);
    if (rows_.size() == 3 * entries()) {
      complain(
          fmt::format("{} has {} rows, and this is one more; check the size", sizes(), entries()));
    }
    rows_.insert(rows_.end(), colour.begin(), colour.end());
  }

  void read_keyword(std::string_view word, Words rest) {
    const std::string keyword = lower_case(std::string(word));
    ColourTable& table = keyword.starts_with("lut_1d_") ? look_.curves : look_.cube;
    if (keyword == "lut_3d_size" || keyword == "lut_1d_size") {
      read_size(table, numbers<1>(rest)[0]);
    } else if (keyword == "domain_min") {
      low_ = numbers<3>(rest);
    } else if (keyword == "domain_max") {
      high_ = numbers<3>(rest);
    } else if (keyword == "lut_3d_input_range" || keyword == "lut_1d_input_range") {
      const auto [low, high] = numbers<2>(rest);
      table.low.fill(low);
      table.high.fill(high);
    } else if (keyword == "lut_in_video_range") {
      takes_video_range_ = true;
    } else if (keyword == "lut_out_video_range") {
      gives_video_range_ = true;
    } else if (keyword != "title") {
      complain(
          fmt::format("'{:.40}' is not a keyword that lut3d knows; if the line does not change the "
                      "colours, put # before it",
                      word));
    }
  }

  void read_size(ColourTable& table, double size) const {
    const bool is_cube = &table == &look_.cube;
    const char* keyword = is_cube ? "LUT_3D_SIZE" : "LUT_1D_SIZE";
    const int most = is_cube ? largest_cube : longest_curve;
    if (table.size != 0) complain(fmt::format("{} is given twice; a file holds one", keyword));
    if (size < 2 || size > most || size != std::floor(size)) {
      complain(fmt::format("{} must be a whole number from 2 to {}, not {}", keyword, most, size));
    }
    table.size = static_cast<int>(size);
  }

  void check_complete() const {
    if (entries() == 0) fail("{} has no LUT_3D_SIZE or LUT_1D_SIZE; is it a .cube file?", file_);
    if (rows_.size() == 3 * entries()) return;
    fail("{} has {} rows, but {} needs {}; it may have been cut short", file_, rows_.size() / 3,
         sizes(), entries());
  }

  void check_domain(const ColourTable& table) const {
    for (std::size_t c = 0; c < 3; ++c) {
      if (table.high[c] - table.low[c] >= 1e-30) continue;
      fail("{} has a domain from {} to {}; DOMAIN_MAX must be above DOMAIN_MIN", file_,
           table.low[c], table.high[c]);
    }
  }

  Cube split() {
    const auto middle = rows_.begin() + std::ptrdiff_t{3} * look_.curves.size;
    look_.curves.colours.assign(rows_.begin(), middle);
    look_.cube.colours.assign(middle, rows_.end());
    ColourTable& first = look_.curves.size > 0 ? look_.curves : look_.cube;
    ColourTable& last = look_.cube.size > 0 ? look_.cube : look_.curves;
    first.low = low_.value_or(first.low);
    first.high = high_.value_or(first.high);
    check_domain(first);
    check_domain(last);
    // In video range, black and white are the 10-bit codes 64 and 940.
    const auto full_range = [](double level) { return (level * 1023 - 64) / (940 - 64); };
    if (takes_video_range_) {
      std::ranges::transform(first.low, first.low.begin(), full_range);
      std::ranges::transform(first.high, first.high.begin(), full_range);
    }
    if (gives_video_range_) std::ranges::transform(last.colours, last.colours.begin(), full_range);
    return std::move(look_);
  }

  std::string_view file_;
  std::size_t line_ = 0;
  Cube look_;
  std::vector<float> rows_;
  std::optional<std::array<double, 3>> low_;
  std::optional<std::array<double, 3>> high_;
  bool takes_video_range_ = false;
  bool gives_video_range_ = false;
};

}  // namespace

Cube parse_cube(std::string_view text, std::string_view file) {
  return CubeReader(file).read(text);
}

}  // namespace gaso::filters
