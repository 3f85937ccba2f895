#include "pictures/png_chunks.hpp"

#include <libdeflate.h>

#include <algorithm>
#include <array>
#include <cmath>
#include <cstdint>
#include <cstdlib>
#include <utility>

#include <fmt/ranges.h>
#include <charconv>
#include <set>
#include "base/limits.hpp"
#include "base/text.hpp"
#include "colour/profiles.hpp"
#include "pictures/bytes.hpp"
#include "pictures/colour_codes.hpp"
#include "pictures/deflate.hpp"
#include "pictures/exif.hpp"
#include "pictures/iptc.hpp"

namespace gaso::pictures {
namespace {

using namespace std::string_literals;
using namespace std::string_view_literals;

constexpr std::string_view xmp_keyword = "XML:com.adobe.xmp";
constexpr std::string_view raw_keyword = "Raw profile type ";
constexpr double metres_an_inch = 0.0254;

template <class Visit>
void for_each_chunk(std::string_view file, Visit visit) {
  constexpr std::size_t framing = 12;  // The length, the name and the checksum.
  for (std::size_t at = png_signature.size(); at + framing <= file.size();) {
    const std::string_view name = file.substr(at + 4, 4);
    const std::string_view data = file.substr(at + 8, number_at(file, at, 4));
    if (name == "IEND") break;
    visit(name, data);
    at += framing + data.size();
  }
}

// Of the first chunk with this name; empty if there is none.
std::string_view chunk_data(std::string_view file, std::string_view wanted) {
  std::string_view found;
  for_each_chunk(file, [&](std::string_view name, std::string_view data) {
    if (name == wanted && found.empty()) found = data;
  });
  return found;
}

// Those that are read, and those that only give hints which a new file does not need.
bool is_known_chunk(std::string_view name) {
  return has_part(
      "IHDR PLTE IDAT tRNS iCCP sRGB gAMA cHRM cICP eXIf pHYs tEXt zTXt iTXt acTL fcTL fdAT "
      "bKGD hIST sBIT sPLT tIME iDOT vpAg caNv orNT",
      name);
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
  return data.size() == 4 && data.ends_with("\0\1"sv) &&
         read_colour_codes({data[0], data[1]}, tags);
}

// In the order in which PNG lets these chunks overrule each other.
void read_colour_space(std::string_view file, Decoded& decoded) {
  std::string& chunks = decoded.metadata.png_colour;
  if (const std::string_view codes = chunk_data(file, "cICP"); !codes.empty()) {
    if (!read_code_points(codes, decoded.image.tags())) {
      chunks = png_chunk("cICP", codes);
      decoded.notes.emplace_back(
          "is in a colour space that gaso does not know, and that only PNG keeps");
    }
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

  constexpr double unit = 100000;
  colour::Chromaticities corners = colour::chromaticities_of(Primaries::bt709);
  for (std::size_t i = 0; i < 8 && !points.empty(); ++i) {
    corners[(i / 2 + 3) % 4][i % 2] = number_at(points, 4 * i, 4) / unit;  // White comes first.
  }
  const double power =
      is_near(gamma, {45455}) ? 0 : unit / std::max<double>(number_at(gamma, 0, 4), 1);
  decoded.image.tags().profile = colour::make_profile(corners, power);
}

// Reads what may be compressed, within one bound for the whole file.
class PngTextReader {
 public:
  explicit PngTextReader(Decoded& decoded) : decoded_(decoded) {}

  std::string unpacked(std::string_view stream, std::string_view what) {
    if (auto bytes = inflated(stream, budget_)) {
      budget_ -= bytes->size();
      return std::move(*bytes);
    }
    if (std::exchange(budget_, 0) > 0) {
      decoded_.left_out.push_back(
          fmt::format("has {} that is damaged or too large, and is not read", what));
    }
    return "";
  }

  void read(std::string_view name, std::string_view data) {
    check_limit(Limit::parts, ++count_, "a PNG file's text");
    const std::string_view key = data.substr(0, data.find('\0'));
    std::string_view text = after_text(data);
    if (key.empty() || text.size() < (name == "iTXt" ? 2 : 1)) return;
    const bool is_packed = name == "zTXt" || (name == "iTXt" && text[0] != 0);
    if (name == "zTXt") text.remove_prefix(1);
    // Whether and how it is packed, a language, and a translated keyword.
    if (name == "iTXt") text = after_text(after_text(text.substr(2)));
    keep(key,
         is_packed ? unpacked(text, key == xmp_keyword ? "XMP data" : "text") : std::string(text));
  }

 private:
  void keep(std::string_view key, std::string value) {
    Metadata::Content& metadata = decoded_.metadata;
    if (key == xmp_keyword) {
      metadata.xmp = std::move(value);
    } else if (key.starts_with(raw_keyword)) {
      keep_raw(lower_case(key.substr(raw_keyword.size())), bytes_of_raw(value));
    } else if (!value.empty()) {
      metadata.texts.push_back({std::string(key), std::move(value)});
    }
  }

  // ImageMagick and ExifTool write three lines of heading, and then hexadecimal digits.
  static std::string bytes_of_raw(std::string_view text) {
    for (int line = 0; line < 3; ++line) text.remove_prefix(text.find('\n') + 1);
    std::string bytes;
    for (std::size_t at = 0; at + 1 < text.size(); ++at) {
      std::uint8_t byte = 0;
      if (std::from_chars(&text[at], &text[at] + 2, byte, 16).ec != std::errc()) continue;
      bytes += static_cast<char>(byte);
      ++at;
    }
    return bytes;
  }

  void keep_raw(const std::string& kind, std::string bytes) {
    Metadata::Content& metadata = decoded_.metadata;
    if (bytes.starts_with("8BIM")) {
      read_photoshop_blocks(bytes, decoded_);
    } else if (kind == "iptc") {
      metadata.iptc = std::move(bytes);
    } else if (kind == "xmp") {
      metadata.xmp = std::move(bytes);
    } else if (kind == "icc" || kind == "icm") {
      if (metadata.icc.empty()) metadata.icc = std::move(bytes);
    } else if (exif_in(bytes).empty()) {
      decoded_.left_out.push_back(
          fmt::format("has a profile of type '{}', which is not read", kind));
    } else if (metadata.exif.empty()) {
      metadata.exif = exif_in(bytes);
    }
  }

  Decoded& decoded_;
  std::size_t budget_ = limit_of(Limit::metadata_bytes);
  std::int64_t count_ = 0;
};

std::string text_chunk(const Text& text) {
  const bool is_ascii =
      std::ranges::all_of(text.value, [](char letter) { return (letter & 0x80) == 0; });
  if (text.key != xmp_keyword && (is_ascii || !is_utf8(text.value))) {
    return png_chunk("tEXt", text.key + '\0' + text.value);
  }
  return png_chunk("iTXt", text.key + "\0\0\0\0\0"s + text.value);
}

Text raw_iptc(std::string_view iptc) {
  const std::string block = photoshop_block_of(iptc);
  std::string text = fmt::format("\nIPTC profile\n{:8}", block.size());
  for (std::size_t at = 0; at < block.size(); ++at) {
    text += fmt::format("{}{:02x}", at % 36 == 0 ? "\n" : "", std::uint8_t(block[at]));
  }
  return {std::string(raw_keyword) + "iptc", text + '\n'};
}

// Empty for pictures that are shown well enough as sRGB.
std::string code_points(const Tags& tags) {
  if (tags.profile || colour::is_like_srgb(tags)) return "";
  const auto [primaries, transfer] = colour_codes_of(tags);
  return std::string{static_cast<char>(primaries), static_cast<char>(transfer), '\0', '\1'};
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
  PngTextReader texts(decoded);
  if (const std::string_view profile = after_text(chunk_data(file, "iCCP")); !profile.empty()) {
    metadata.icc = texts.unpacked(profile.substr(1), "an ICC profile");
  }
  std::set<std::string_view> unknown;
  for_each_chunk(file, [&](std::string_view name, std::string_view data) {
    if (name == "tEXt" || name == "zTXt" || name == "iTXt") texts.read(name, data);
    if (!is_known_chunk(name) && unknown.size() < 8) unknown.insert(name);
  });
  if (!unknown.empty()) {
    decoded.left_out.push_back(
        fmt::format("has chunks that are not read ({})", fmt::join(unknown, ", ")));
  }
  if (const std::string_view dots = chunk_data(file, "pHYs"); number_at(dots, 8, 1) == 1) {
    metadata.dots_across = number_at(dots, 0, 4) * metres_an_inch;
    metadata.dots_down = number_at(dots, 4, 4) * metres_an_inch;
  }
  read_colour_space(file, decoded);
  if (!chunk_data(file, "fdAT").empty()) decoded.left_out.emplace_back(animation_note);
}

std::string png_metadata_chunks(const Metadata::Content& metadata, const Tags& tags) {
  std::string chunks = metadata.png_colour;
  if (const std::string codes = code_points(tags); !codes.empty()) {
    chunks += png_chunk("cICP", codes);
  }
  if (!metadata.icc.empty()) chunks += png_chunk("iCCP", "ICC\0\0"s + deflated(metadata.icc));
  if (!metadata.exif.empty()) chunks += png_chunk("eXIf", metadata.exif);
  if (!metadata.xmp.empty()) chunks += text_chunk({std::string(xmp_keyword), metadata.xmp});
  if (!metadata.iptc.empty()) chunks += text_chunk(raw_iptc(metadata.iptc));
  for (const Text& text : metadata.texts) chunks += text_chunk(text);
  if (metadata.dots_across > 0 && metadata.dots_down > 0) {
    const auto per_metre = [](double dots) {
      return bytes_of(std::lround(std::min(dots / metres_an_inch, 2e9)), 4);
    };
    chunks +=
        png_chunk("pHYs", per_metre(metadata.dots_across) + per_metre(metadata.dots_down) + '\1');
  }
  return chunks;
}

}  // namespace gaso::pictures
