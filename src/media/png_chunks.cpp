#include "media/png_chunks.hpp"

#include <cstdint>
#include <cstdlib>

#include "media/codec.hpp"

namespace gaso::media {
namespace {

// The big-endian word at `index`, as far as there is one.
std::int64_t word(std::string_view data, std::size_t index = 0) {
  std::int64_t value = 0;
  for (std::size_t at = 4 * index; at < 4 * index + 4 && at < data.size(); ++at) {
    value = value << 8 | static_cast<std::uint8_t>(data[at]);
  }
  return value;
}

// Writers round these numbers in different ways.
bool is_near(std::string_view data, std::initializer_list<int> words) {
  if (data.empty()) return true;
  for (std::size_t index = 0; const int wanted : words) {
    if (std::abs(word(data, index++) - wanted) > 500) return false;
  }
  return true;
}

// In the order in which PNG lets these chunks overrule each other.
bool declares_other_colours(const PngChunks& chunks) {
  constexpr std::string_view srgb_code_points("\1\15\0\1", 4);
  if (!chunks.data("cICP").empty()) return chunks.data("cICP") != srgb_code_points;
  if (!chunks.data("sRGB").empty()) return false;
  return !is_near(chunks.data("gAMA"), {45455}) ||
         !is_near(chunks.data("cHRM"), {31270, 32900, 64000, 33000, 30000, 60000, 15000, 6000});
}

}  // namespace

std::string_view PngChunks::data(std::string_view name) const {
  constexpr std::size_t framing = 12;  // The length, the name and the checksum.
  for (std::size_t at = png_codec.signature.size(); at + framing <= file_.size();) {
    const auto length = static_cast<std::size_t>(word(file_.substr(at)));
    if (file_.substr(at + 4, 4) == name) return file_.substr(at + 8, length);
    at += framing + length;
  }
  return {};
}

std::vector<std::string> PngChunks::losses() const {
  std::vector<std::string> notes;
  if (!data("iCCP").empty()) {
    notes.emplace_back(profile_note);
  } else if (declares_other_colours(*this)) {
    notes.emplace_back(
        "declares a gamma or colour space other than sRGB, which is neither applied nor kept, so "
        "colours will look different");
  }
  if (!data("fdAT").empty()) {
    notes.emplace_back(
        "is animated; only its still picture is read, and the other frames are lost");
  }
  return notes;
}

}  // namespace gaso::media
