#include "gaso/format.hpp"

#include <array>
#include <vector>

#include <algorithm>
#include <limits>
#include <numeric>
#include "base/error.hpp"

namespace gaso {
namespace {

constexpr std::array<std::string_view, 9> channel_names{"gray", "graya",  "rgb",    "bgr",   "rgba",
                                                        "bgra", "yuv444", "yuv422", "yuv420"};
constexpr std::array<std::string_view, 7> type_suffixes{"8",  "16",  "16f", "32f",
                                                        "64", "64f", "16bf"};

std::string semiplanar_name(const Format& format) {
  const int subsampling = static_cast<int>(Channels::yuv420) - static_cast<int>(format.channels);
  if (format.type == SampleType::u8) return std::array{"nv12", "nv16", "nv24"}.at(subsampling);
  return fmt::format("p{}{}", 2 * subsampling, format.depth == 0 ? 16 : format.depth);
}

std::vector<Format> every_format() {
  std::vector<Format> formats;
  for (std::size_t index = 0; index < channel_names.size(); ++index) {
    const auto channels = static_cast<Channels>(index);
    const bool yuv = Format{channels}.is_yuv();
    for (const auto type : {SampleType::u8, SampleType::u16, SampleType::f16, SampleType::f32}) {
      if (!yuv) formats.push_back({channels, type, Packing::interleaved});
      formats.push_back({channels, type, Packing::planar});
    }
    if (!yuv) continue;
    for (const int depth : {9, 10, 12, 14}) {
      formats.push_back({channels, SampleType::u16, Packing::planar, depth});
    }
    formats.push_back({channels, SampleType::u8, Packing::semiplanar});
    for (const int depth : {0, 10, 12}) {
      formats.push_back({channels, SampleType::u16, Packing::semiplanar, depth});
    }
  }
  return formats;
}

}  // namespace

Format Format::parse(std::string_view name) {
  // FFmpeg spells out the byte order, and every machine that gaso runs on is little-endian.
  const std::string_view bare = name.ends_with("le") ? name.substr(0, name.size() - 2) : name;
  for (const Format& format : every_format()) {
    if (format.name() == bare) return format;
  }
  fail<UsageError>(
      "unknown format '{}'; use gray, graya, rgb, bgr, rgba or bgra followed by 8, 16, 16f or "
      "32f, or a YUV format such as nv12, p010, yuv420p or yuv422p10",
      name);
}

std::string Format::name() const {
  if (packing == Packing::semiplanar && is_yuv()) return semiplanar_name(*this);
  std::string text(channel_names.at(static_cast<std::size_t>(channels)));
  if (packing == Packing::planar) text += 'p';
  if (depth != 0) return text + std::to_string(depth);
  if (is_yuv() && type == SampleType::u8) return text;
  return text.append(type_suffixes.at(static_cast<std::size_t>(type)));
}

int Format::channel_count() const {
  if (channels == Channels::gray) return 1;
  if (channels == Channels::graya) return 2;
  return has_alpha() ? 4 : 3;
}

int Format::plane_count() const {
  if (packing == Packing::interleaved) return 1;
  return packing == Packing::semiplanar ? 2 : channel_count();
}

bool Format::has_alpha() const {
  return channels == Channels::graya || channels == Channels::rgba || channels == Channels::bgra;
}

Rational Rational::of(std::int64_t num, std::int64_t den) {
  const std::int64_t common = std::gcd(num, den);
  if (num <= 0 || den <= 0) return {};
  const std::int64_t excess = std::max(num, den) / common / std::numeric_limits<int>::max() + 1;
  const auto reduced = [&](std::int64_t part) {
    return static_cast<int>(std::max<std::int64_t>(part / common / excess, 1));
  };
  return {reduced(num), reduced(den)};
}

}  // namespace gaso
