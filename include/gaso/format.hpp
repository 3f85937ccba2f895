#pragma once

#include <cstdint>
#include <memory>
#include <string>
#include <string_view>
#include <utility>

namespace gaso {

// u64 and f64 hold the results of histogram, stats and integral, which no filter can read.
enum class SampleType : std::uint8_t { u8, u16, f16, f32, u64, f64, bf16 };

// What the channels are, in their order in memory.
enum class Channels : std::uint8_t { gray, graya, rgb, bgr, rgba, bgra, yuv444, yuv422, yuv420 };

enum class Packing : std::uint8_t {
  interleaved,  // One plane. Not for YUV.
  planar,       // A plane for each channel.
  semiplanar,   // A plane of Y, and one of interleaved U and V.
};

struct Format {
  Channels channels = Channels::rgb;
  SampleType type = SampleType::u8;
  Packing packing = Packing::interleaved;
  // The bits used by u16 YUV, or 0 for all: the low ones if planar, the high ones if semiplanar.
  int depth = 0;

  // Reads names such as "rgb8", "graya16f", "rgbp32f" (planar), "nv12" and "yuv422p10".
  static Format parse(std::string_view name);
  std::string name() const;

  int channel_count() const;
  int plane_count() const;
  bool is_yuv() const { return channels >= Channels::yuv444; }
  bool has_alpha() const;

  bool operator==(const Format&) const = default;
};

enum class Alpha : std::uint8_t {
  independent,  // A channel like any other.
  straight,     // Opacity: filters that blend neighbours weight colour by it.
};
enum class Matrix : std::uint8_t { unspecified, bt601, bt709, bt2020 };
enum class Range : std::uint8_t { unspecified, limited, full };
// Where a subsampled chroma sample lies among the luma samples that it covers.
enum class Siting : std::uint8_t { left, center, top_left, top, bottom_left, bottom };
// The curve between samples and light. Video tagged BT.601, BT.709 or BT.2020 is `bt1886`.
enum class Transfer : std::uint8_t { unspecified, linear, srgb, bt1886, pq, hlg };
// Which red, green and blue. All have D65 as white, and sRGB's are `bt709`.
enum class Primaries : std::uint8_t {
  unspecified,
  bt601_525,
  bt601_625,
  bt709,
  bt2020,
  display_p3,
};
// Of interlaced video: which rows, counting the first as the top field, were taken first.
enum class FieldOrder : std::uint8_t { progressive, top_first, bottom_first };

// The bytes of an ICC colour profile, or none. Cheap to copy.
class IccProfile {
 public:
  IccProfile() = default;
  explicit IccProfile(std::string bytes)
      : bytes_(bytes.empty() ? nullptr : std::make_shared<const std::string>(std::move(bytes))) {}

  std::string_view bytes() const { return bytes_ ? *bytes_ : std::string_view(); }
  explicit operator bool() const { return bytes_ != nullptr; }
  bool operator==(const IccProfile& other) const {
    return bytes_ == other.bytes_ || bytes() == other.bytes();
  }

 private:
  std::shared_ptr<const std::string> bytes_;
};

struct Rational {
  int num = 0;
  int den = 1;

  // In lowest terms, or as near as 32 bits come.
  static Rational of(std::int64_t num, std::int64_t den);
  double value() const { return static_cast<double>(num) / den; }
  bool operator==(const Rational&) const = default;
};

// How to read the samples. `matrix`, `range` and `siting` concern YUV only.
struct Tags {
  Alpha alpha = Alpha::independent;
  Matrix matrix = Matrix::unspecified;
  Range range = Range::unspecified;
  Siting siting = Siting::left;
  Transfer transfer = Transfer::unspecified;
  Primaries primaries = Primaries::unspecified;
  float peak = 0;  // The brightest that HDR content gets, in cd/m², or 0 if that is not known.
  FieldOrder field_order = FieldOrder::progressive;
  Transfer former_transfer = Transfer::unspecified;  // What linearize took off, if it made this.
  // It gives the primaries, and also the curves unless `transfer` is specified.
  IccProfile profile;
  Rational pixel_aspect;  // A pixel's width over its height. 0 is unknown, and taken for square.
  // Whether resize keeps the picture's shape by changing `pixel_aspect`, which video can record.
  // If not, its result has square pixels.
  bool stretches_pixels = false;

  bool operator==(const Tags&) const = default;
};

// Everything about a batch of images except where its samples are.
struct Layout {
  int width = 0;
  int height = 0;
  Format format;
  int frames = 1;
  Tags tags;

  bool operator==(const Layout&) const = default;
};

}  // namespace gaso
