#include "pixels.hpp"

#include <algorithm>
#include <array>
#include <string_view>
#include <utility>

#include "base/error.hpp"
#include "palette.hpp"

namespace gaso::ffmpeg {
namespace {

using Pair = std::pair<Format, AVPixelFormat>;

// gaso's names for YUV are FFmpeg's. Of two pairs with one format, the first is written.
std::vector<Pair> list_pairs() {
  constexpr auto names = std::to_array<std::pair<const char*, const char*>>({
      {"gray8", "gray"},        {"gray16", "gray16"}, {"gray32f", "grayf32"},
      {"graya8", "ya8"},        {"graya16", "ya16"},  {"rgb8", "rgb24"},
      {"bgr8", "bgr24"},        {"rgba8", "rgba"},    {"bgra8", "bgra"},
      {"rgb16", "rgb48"},       {"bgr16", "bgr48"},   {"rgba16", "rgba64le"},
      {"bgra16", "bgra64le"},   {"rgbp8", "gbrp"},    {"rgbp16", "gbrp16"},
      {"rgbp32f", "gbrpf32"},   {"rgbap8", "gbrap"},  {"rgbap16", "gbrap16"},
      {"rgbap32f", "gbrapf32"},
  });
  std::vector<Pair> pairs;
  pairs.reserve(names.size());
  for (const auto& [ours, theirs] : names) {
    pairs.emplace_back(Format::parse(ours), av_get_pix_fmt(theirs));
  }
  for (const Channels channels : {Channels::yuv420, Channels::yuv422, Channels::yuv444}) {
    for (const Packing packing : {Packing::planar, Packing::semiplanar}) {
      for (const int bits : {8, 9, 10, 12, 14, 16}) {
        const Format format{channels, bits == 8 ? SampleType::u8 : SampleType::u16, packing,
                            bits % 8 == 0 ? 0 : bits};
        const AVPixelFormat pixels = av_get_pix_fmt(format.name().c_str());
        if (pixels != AV_PIX_FMT_NONE) pairs.emplace_back(format, pixels);
      }
    }
    const Format bytes{channels, SampleType::u8, Packing::planar};
    pairs.emplace_back(bytes, av_get_pix_fmt(bytes.name().insert(3, "j").c_str()));
  }
  return pairs;
}

const std::vector<Pair>& pairs() {
  static const std::vector<Pair> all = list_pairs();
  return all;
}

bool has_flag(AVPixelFormat pixels, int flags) {
  return (av_pix_fmt_desc_get(pixels)->flags & flags) != 0;
}

// FFmpeg's planar RGB is in the order G, B, R.
int plane_in_frame(const Format& format, int plane) {
  const bool shuffled = !format.is_yuv() && format.plane_count() > 1 && plane < 3;
  return shuffled ? (plane + 2) % 3 : plane;
}

bool is_gray(AVPixelFormat pixels) {
  return av_pix_fmt_desc_get(pixels)->nb_components <= 2 && !is_rgb(pixels);
}

bool has_full_range(const AVFrame& frame) {
  const auto pixels = static_cast<AVPixelFormat>(frame.format);
  return frame.color_range == AVCOL_RANGE_JPEG || is_jpeg_yuv(pixels) || is_rgb(pixels) ||
         is_gray(pixels);
}

}  // namespace

std::optional<Format> format_of(AVPixelFormat pixels) {
  const auto found = std::ranges::find(pairs(), pixels, &Pair::second);
  return found == pairs().end() ? std::nullopt : std::optional(found->first);
}

std::optional<AVPixelFormat> pixels_of(const Format& format) {
  const auto found = std::ranges::find(pairs(), format, &Pair::first);
  return found == pairs().end() ? std::nullopt : std::optional(found->second);
}

Format nearest_format(AVPixelFormat pixels) {
  if (const std::optional<Format> same = format_of(pixels)) return *same;
  const AVPixFmtDescriptor& about = *av_pix_fmt_desc_get(pixels);
  const int bits = about.comp[0].depth;
  const bool alpha = has_flag(pixels, AV_PIX_FMT_FLAG_ALPHA);
  const bool floats = has_flag(pixels, AV_PIX_FMT_FLAG_FLOAT);
  const SampleType whole = bits > 8 ? SampleType::u16 : SampleType::u8;
  if (is_gray(pixels)) {
    if (alpha) return {Channels::graya, whole};
    return {Channels::gray, floats ? SampleType::f32 : whole};
  }
  if (alpha || is_rgb(pixels)) {
    const Channels channels = alpha ? Channels::rgba : Channels::rgb;
    return floats ? Format{channels, SampleType::f32, Packing::planar} : Format{channels, whole};
  }
  Format format{Channels::yuv444, whole, Packing::planar, bits > 8 && bits < 16 ? bits : 0};
  if (about.log2_chroma_w > 0) {
    format.channels = about.log2_chroma_h > 0 ? Channels::yuv420 : Channels::yuv422;
  }
  return format;
}

AVPixelFormat nearest_pixels(const Format& format) {
  if (const std::optional<AVPixelFormat> same = pixels_of(format)) return *same;
  const SampleType type = format.type == SampleType::u8 ? SampleType::u8 : SampleType::u16;
  if (format.is_yuv()) return *pixels_of({format.channels, type, Packing::planar, format.depth});
  return *pixels_of({format.channels, type});
}

bool is_rgb(AVPixelFormat pixels) {
  return has_flag(pixels, AV_PIX_FMT_FLAG_RGB | AV_PIX_FMT_FLAG_PAL) ||
         std::string_view(av_get_pix_fmt_name(pixels)).starts_with("xyz");
}

bool is_jpeg_yuv(AVPixelFormat pixels) {
  return std::string_view(av_get_pix_fmt_name(pixels)).starts_with("yuvj");
}

Owned<AVFrame> allocate_frame(AVPixelFormat pixels, int width, int height) {
  Owned<AVFrame> frame = owned(av_frame_alloc());
  frame->format = pixels;
  frame->width = width;
  frame->height = height;
  const int result = av_frame_get_buffer(frame.get(), 0);
  if (result == AVERROR(EINVAL)) fail("{}x{} pixels are too many for FFmpeg", width, height);
  check(result);
  return frame;
}

View view_of(const AVFrame& frame, const Layout& layout, Device device) {
  View view{layout, {}, device};
  for (int plane = 0; plane < layout.format.plane_count(); ++plane) {
    const int theirs = plane_in_frame(layout.format, plane);
    view.planes[plane] = {reinterpret_cast<std::byte*>(frame.data[theirs]), frame.linesize[theirs]};
  }
  return view;
}

void borrow_samples(AVFrame& frame, const ConstView& view) {
  const Format& format = view.layout.format;
  const std::optional<AVPixelFormat> pixels = pixels_of(format);
  if (!pixels) fail<UsageError>("FFmpeg has no format like {}; convert it first", format.name());
  frame.format = *pixels;
  frame.width = view.layout.width;
  frame.height = view.layout.height;
  for (int plane = 0; plane < format.plane_count(); ++plane) {
    const int theirs = plane_in_frame(format, plane);
    frame.data[theirs] =
        reinterpret_cast<std::uint8_t*>(const_cast<std::byte*>(view.planes[plane].data));
    frame.linesize[theirs] = static_cast<int>(view.planes[plane].row_stride);
  }
}

void Converter::convert(const AVFrame& from, AVFrame& to) {
  const auto source = static_cast<AVPixelFormat>(from.format);
  const auto target = static_cast<AVPixelFormat>(to.format);
  const bool same_range = has_full_range(from) == has_full_range(to);
  if (source == target && same_range) return check(av_frame_copy(&to, &from));
  if (target == AV_PIX_FMT_PAL8) return choose_palette(from, to);

  const int matrix = is_rgb(source) ? to.colorspace : from.colorspace;
  const std::array<int, 7> settings{from.width,           from.height,        source, target,
                                    has_full_range(from), has_full_range(to), matrix};
  if (!scaler_ || settings != settings_) {
    scaler_ = owned(sws_alloc_context());
    constexpr int flags =
        SWS_BICUBIC | SWS_ACCURATE_RND | SWS_BITEXACT | SWS_FULL_CHR_H_INT | SWS_FULL_CHR_H_INP;
    // The ranges must be known before it chooses its routines.
    const auto options = std::to_array<std::pair<const char*, int>>({
        {"srcw", from.width},
        {"srch", from.height},
        {"src_format", source},
        {"src_range", has_full_range(from)},
        {"dstw", to.width},
        {"dsth", to.height},
        {"dst_format", target},
        {"dst_range", has_full_range(to)},
        {"sws_flags", flags},
    });
    for (const auto& [name, value] : options) check(av_opt_set_int(scaler_.get(), name, value, 0));
    if (sws_init_context(scaler_.get(), nullptr, nullptr) < 0) {
      scaler_.reset();
      fail("FFmpeg cannot convert {} to {}", av_get_pix_fmt_name(source),
           av_get_pix_fmt_name(target));
    }
    const int* weights = sws_getCoefficients(matrix);
    constexpr int one = 1 << 16;
    sws_setColorspaceDetails(scaler_.get(), weights, has_full_range(from), weights,
                             has_full_range(to), 0, one, one);
    settings_ = settings;
  }
  // Its vector code reads past the end of a row, which only FFmpeg's own frames allow.
  Owned<AVFrame> padded;
  if (from.buf[0] == nullptr) {
    padded = allocate_frame(source, from.width, from.height);
    check(av_frame_copy(padded.get(), &from));
  }
  const AVFrame& input = padded ? *padded : from;
  check(sws_scale(scaler_.get(), input.data, input.linesize, 0, to.height, to.data, to.linesize));
}

}  // namespace gaso::ffmpeg
