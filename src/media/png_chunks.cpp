#include "media/png_chunks.hpp"

#include <libdeflate.h>

#include <algorithm>
#include <array>
#include <cmath>
#include <cstdint>
#include <cstdlib>
#include <utility>

#include "media/bytes.hpp"
#include "media/deflate.hpp"
#include "media/exif.hpp"

namespace gaso::media {
namespace {

using namespace std::string_literals;
using namespace std::string_view_literals;

constexpr std::size_t most_unpacked_bytes = std::size_t{32} << 20;
constexpr std::string_view xmp_keyword = "XML:com.adobe.xmp\0"sv;
constexpr double metres_an_inch = 0.0254;

// The numbers of ITU-T H.273, which cICP uses. sRGB's come first.
constexpr std::array<std::pair<Primaries, int>, 5> primaries_codes{{{Primaries::bt709, 1},
                                                                    {Primaries::bt601_625, 5},
                                                                    {Primaries::bt601_525, 6},
                                                                    {Primaries::bt2020, 9},
                                                                    {Primaries::display_p3, 12}}};
constexpr std::array<std::pair<Transfer, int>, 5> transfer_codes{{{Transfer::srgb, 13},
                                                                  {Transfer::bt1886, 1},
                                                                  {Transfer::linear, 8},
                                                                  {Transfer::pq, 16},
                                                                  {Transfer::hlg, 18}}};

// The data of the first chunk with this name that starts with `prefix`; empty if there is none.
std::string_view chunk_data(std::string_view file, std::string_view name,
                            std::string_view prefix = "") {
  constexpr std::size_t framing = 12;  // The length, the name and the checksum.
  for (std::size_t at = png_signature.size(); at + framing <= file.size();) {
    const std::string_view found = file.substr(at + 4, 4);
    const std::string_view data = file.substr(at + 8, number_at(file, at, 4));
    if (found == name && data.starts_with(prefix)) return data;
    if (found == "IEND") break;
    at += framing + data.size();
  }
  return {};
}

// What follows the first zero byte.
std::string_view after_text(std::string_view data) {
  const std::size_t end = data.find('\0');
  return end == std::string_view::npos ? "" : data.substr(end + 1);
}

// Writers round these numbers in different ways.
bool is_near(std::string_view data, std::initializer_list<std::int64_t> words) {
  if (data.empty()) return true;
  for (std::size_t index = 0; const std::int64_t wanted : words) {
    const auto word = static_cast<std::int64_t>(number_at(data, 4 * index++, 4));
    if (std::abs(word - wanted) > 500) return false;
  }
  return true;
}

// Says whether tags can express the chunk.
bool read_code_points(std::string_view data, Tags& tags) {
  if (data.size() != 4 || !data.ends_with("\0\1"sv)) return false;
  const auto primaries =
      std::ranges::find(primaries_codes, data[0], &std::pair<Primaries, int>::second);
  const auto transfer =
      std::ranges::find(transfer_codes, data[1], &std::pair<Transfer, int>::second);
  if (primaries == primaries_codes.end() || transfer == transfer_codes.end()) return false;
  tags.primaries = primaries->first;
  tags.transfer = transfer->first;
  return true;
}

// In the order in which PNG lets these chunks overrule each other.
void read_colour_space(std::string_view file, Decoded& decoded) {
  std::string& chunks = decoded.metadata.png_colour;
  if (const std::string_view codes = chunk_data(file, "cICP"); !codes.empty()) {
    if (!read_code_points(codes, decoded.image.tags())) chunks = png_chunk("cICP", codes);
    return;
  }
  if (!decoded.metadata.icc.empty() || !chunk_data(file, "sRGB").empty()) return;
  const std::string_view gamma = chunk_data(file, "gAMA");
  const std::string_view points = chunk_data(file, "cHRM");
  if (is_near(gamma, {45455}) &&
      is_near(points, {31270, 32900, 64000, 33000, 30000, 60000, 15000, 6000})) {
    return;
  }
  if (!gamma.empty()) chunks += png_chunk("gAMA", gamma);
  if (!points.empty()) chunks += png_chunk("cHRM", points);
}

std::string unpacked(std::string_view stream, std::string_view what, Decoded& decoded) {
  if (auto bytes = inflated(stream, most_unpacked_bytes)) return std::move(*bytes);
  decoded.notes.push_back(
      fmt::format("has {} that is damaged or too large, and is not read", what));
  return "";
}

// Empty for pictures that are shown well enough as sRGB.
std::string code_points(const Tags& tags) {
  const auto code = [](const auto& codes, auto value) {
    for (const auto& [tag, number] : codes) {
      if (tag == value) return static_cast<char>(number);
    }
    return static_cast<char>(codes.front().second);
  };
  if (is_like_srgb(tags)) return "";
  return std::string{code(primaries_codes, tags.primaries), code(transfer_codes, tags.transfer),
                     '\0', '\1'};
}

}  // namespace

std::string png_chunk(std::string_view name, std::string_view data) {
  std::string chunk = bytes_of(data.size(), 4);
  chunk.reserve(data.size() + 12);
  chunk.append(name).append(data);
  chunk += bytes_of(libdeflate_crc32(0, &chunk[4], chunk.size() - 4), 4);
  return chunk;
}

void read_png_metadata(std::string_view file, Decoded& decoded) {
  Metadata::Content& metadata = decoded.metadata;
  metadata.exif = exif_in(chunk_data(file, "eXIf"));
  if (const std::string_view profile = after_text(chunk_data(file, "iCCP")); !profile.empty()) {
    metadata.icc = unpacked(profile.substr(1), "an ICC profile", decoded);
  }
  // Whether and how it is packed, then a language, a translated keyword and the text.
  if (const auto xmp = after_text(chunk_data(file, "iTXt", xmp_keyword)); xmp.size() > 2) {
    const std::string_view text = after_text(after_text(xmp.substr(2)));
    metadata.xmp = xmp[0] == 0 ? std::string(text) : unpacked(text, "XMP data", decoded);
  }
  if (const std::string_view dots = chunk_data(file, "pHYs"); number_at(dots, 8, 1) == 1) {
    metadata.dots_across = number_at(dots, 0, 4) * metres_an_inch;
    metadata.dots_down = number_at(dots, 4, 4) * metres_an_inch;
  }
  read_colour_space(file, decoded);
  metadata.animated = !chunk_data(file, "fdAT").empty();
}

std::string png_metadata_chunks(const Metadata::Content& metadata, const Tags& tags) {
  std::string chunks = metadata.png_colour;
  if (const std::string codes = code_points(tags); !codes.empty()) {
    chunks += png_chunk("cICP", codes);
  }
  if (!metadata.icc.empty()) chunks += png_chunk("iCCP", "ICC\0\0"s + deflated(metadata.icc));
  if (!metadata.exif.empty()) chunks += png_chunk("eXIf", metadata.exif);
  if (!metadata.xmp.empty()) {
    chunks += png_chunk("iTXt", std::string(xmp_keyword) + "\0\0\0\0"s + metadata.xmp);
  }
  if (metadata.dots_across > 0 && metadata.dots_down > 0) {
    const auto per_metre = [](double dots) {
      return bytes_of(std::lround(std::min(dots / metres_an_inch, 2e9)), 4);
    };
    chunks +=
        png_chunk("pHYs", per_metre(metadata.dots_across) + per_metre(metadata.dots_down) + '\1');
  }
  return chunks;
}

}  // namespace gaso::media
