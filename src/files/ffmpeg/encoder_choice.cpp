#include "encoder_choice.hpp"

#include <fmt/ranges.h>

#include <algorithm>
#include <array>
#include <string_view>

#include "base/error.hpp"
#include "base/suggest.hpp"
#include "muxer.hpp"
#include "origin.hpp"
#include "pixels.hpp"

namespace gaso::ffmpeg {
namespace {

struct Default {
  std::string_view encoder;
  const char* name;
  const char* value;
};

// FFmpeg's own defaults are for small files, and some are a fixed 200 kb/s. A filter's result
// deserves better.
constexpr auto default_qualities = std::to_array<Default>({
    {"libx264", "crf", "18"},    {"libx264rgb", "crf", "18"}, {"libx265", "crf", "20"},
    {"libvpx-vp9", "crf", "24"}, {"libvpx", "crf", "10"},     {"libvpx", "b", "20M"},
    {"libaom-av1", "crf", "24"}, {"libsvtav1", "crf", "24"},  {"h264_nvenc", "cq", "19"},
    {"hevc_nvenc", "cq", "21"},  {"av1_nvenc", "cq", "28"},   {"libtheora", "q", "8"},
    {"mpeg4", "q", "2"},         {"mpeg2video", "q", "2"},    {"mpeg1video", "q", "2"},
    {"mjpeg", "q", "2"},         {"msmpeg4", "q", "2"},       {"wmv2", "q", "2"},
    {"flv", "q", "2"},           {"libxvid", "q", "2"},       {"libwebp_anim", "quality", "90"},
});

constexpr auto other_defaults = std::to_array<Default>({
    {"libvpx-vp9", "row-mt", "1"},
    {"libvpx-vp9", "cpu-used", "2"},
    {"libvpx", "auto-alt-ref", "0"},
    {"libaom-av1", "row-mt", "1"},
    {"libaom-av1", "cpu-used", "6"},
});

bool sets_quality(const Options::value_type& option) {
  constexpr std::array names{"crf", "cq", "qp", "q", "b", "global_quality", "lossless"};
  return std::ranges::count(names, option.first) > 0;
}

bool asks_for_no_loss(const Options::value_type& option) {
  const auto& [name, value] = option;
  return name == "lossless" ? value != "0"
                            : ((name == "crf" || name == "qp") && value == "0") ||
                                  value.find("lossless=1") != std::string::npos;
}

bool is_encoder_option(const AVCodec& codec, const std::string& name) {
  const Owned<AVCodecContext> context = owned(avcodec_alloc_context3(&codec));
  return av_opt_find(context.get(), name.c_str(), nullptr, 0, AV_OPT_SEARCH_CHILDREN) != nullptr;
}

bool is_nvenc(const AVCodec& codec) { return std::string_view(codec.name).ends_with("_nvenc"); }

// Takes FFmpeg's spellings too, such as "b:v".
Options with_defaults(const AVCodec& codec, Options given) {
  for (auto& [name, value] : given) {
    if (name.ends_with(":v")) name.resize(name.size() - 2);
    if (name == "crf" && is_nvenc(codec)) name = "cq";
  }
  Options options;
  const auto add = [&](std::span<const Default> defaults) {
    for (const Default& each : defaults) {
      if (each.encoder == codec.name) options.emplace_back(each.name, each.value);
    }
  };
  if (std::ranges::none_of(given, sets_quality)) add(default_qualities);
  // NVENC holds a constant quality only while it has no bit rate to aim at.
  if (is_nvenc(codec)) options.insert(options.end(), {{"rc", "vbr"}, {"b", "0"}});
  add(other_defaults);
  options.insert(options.end(), given.begin(), given.end());
  return options;
}

const AVCodec& default_encoder(const video::Container& container) {
  const AVCodec* codec = avcodec_find_encoder_by_name(container.encoder);
  if (codec == nullptr) codec = avcodec_find_encoder(find_muxer(container.muxer).video_codec);
  if (codec == nullptr) fail("this FFmpeg lacks {}; name another encoder", container.encoder);
  return *codec;
}

std::vector<AVPixelFormat> usable_pixels(const AVCodec& codec) {
  std::vector<AVPixelFormat> formats = pixel_formats_of(codec);
  std::erase_if(formats, [&](AVPixelFormat pixels) {
    if (codec.id == AV_CODEC_ID_GIF) return pixels != AV_PIX_FMT_PAL8;
    if (codec.id == AV_CODEC_ID_MJPEG) return !is_jpeg_yuv(pixels);
    // FFV1 takes floats only in an experimental version, which other programs may never read.
    if (codec.id == AV_CODEC_ID_FFV1 && is_float(nearest_format(pixels).type)) return true;
    return (av_pix_fmt_desc_get(pixels)->flags & AV_PIX_FMT_FLAG_HWACCEL) != 0;
  });
  return formats;
}

AVPixelFormat named_pixels(const AVCodec& codec, const std::string& name) {
  const AVPixelFormat pixels = av_get_pix_fmt(name.c_str());
  if (pixels != AV_PIX_FMT_NONE && best_pixels(codec, pixels) == pixels) return pixels;
  std::vector<std::string_view> names;
  for (const AVPixelFormat each : usable_pixels(codec))
    names.emplace_back(av_get_pix_fmt_name(each));
  fail<UsageError>("{} cannot encode pix_fmt={}{}{}", codec.name, name,
                   names.empty() ? "" : "; use ", fmt::join(names, ", "));
}

AVPixelFormat pixels_for(const AVCodec& codec, const video::Stream& stream,
                         const Options& options) {
  const Format& format = stream.layout.format;
  const int traits = avcodec_descriptor_get(codec.id)->props;
  // Few players show anything but 4:2:0 in the codecs that are made for delivery.
  const bool for_players = (traits & AV_CODEC_PROP_LOSSY) != 0 &&
                           (traits & AV_CODEC_PROP_INTRA_ONLY) == 0 &&
                           std::ranges::none_of(options, asks_for_no_loss);
  if (for_players && !format.is_yuv() && format.channels != Channels::gray) {
    const bool deep = format.type != SampleType::u8;
    for (const AVPixelFormat pixels :
         {format.has_alpha() ? AV_PIX_FMT_YUVA420P : AV_PIX_FMT_NONE,
          deep ? AV_PIX_FMT_YUV420P10 : AV_PIX_FMT_NONE, AV_PIX_FMT_YUV420P}) {
      if (std::ranges::count(pixel_formats_of(codec), pixels) > 0) return pixels;
    }
  }
  if (stream.origin && !stream.filtered) {
    const AVPixelFormat decoded = stream.origin->pixels;
    if (!is_jpeg_yuv(decoded) && best_pixels(codec, decoded) == decoded) return decoded;
  }
  return best_pixels(codec, nearest_pixels(format));
}

// What a file must be written with to stay as lossless as the one that it is made from.
video::WriteOptions kept_lossless(const video::Container& container, const video::Stream& stream,
                                  video::WriteOptions options) {
  if (chooses_coding(options)) return options;
  if (stream.is_lossless_webp && container.extension == ".webp")
    options.options.emplace_back("lossless", "1");
  if (!options.in_place || !stream.origin || !stream.origin->is_lossless) return options;
  const AVCodecID id = stream.origin->video->codecpar->codec_id;
  if (id == AV_CODEC_ID_H264) {
    options.codec = is_rgb(stream.origin->pixels) ? "libx264rgb" : "libx264";
    options.options.emplace_back("qp", "0");
  } else if (id == AV_CODEC_ID_HEVC) {
    options.codec = "libx265";
    options.options.emplace_back("x265-params", "lossless=1");
  } else {
    const AVCodec* same = avcodec_find_encoder(id);
    options.codec = same != nullptr ? same->name : "ffv1";
  }
  return options;
}

}  // namespace

bool has_constant_rate(const video::Container& container, const AVCodec& codec) {
  const std::string_view muxer = container.muxer;
  return muxer == "avi" || muxer == "mxf" || codec.id == AV_CODEC_ID_MPEG1VIDEO ||
         codec.id == AV_CODEC_ID_MPEG2VIDEO || codec.id == AV_CODEC_ID_THEORA;
}

bool is_lossless(const EncoderChoice& choice) {
  return is_always_lossless(choice.codec->id) ||
         std::ranges::any_of(choice.options, asks_for_no_loss);
}

bool chooses_coding(const video::WriteOptions& options) {
  return !options.codec.empty() || std::ranges::any_of(options.options, sets_quality);
}

const AVCodec& find_encoder(const std::string& name) {
  const AVCodec* codec = avcodec_find_encoder_by_name(name.c_str());
  const AVCodecDescriptor* family =
      avcodec_descriptor_get_by_name(name == "h265" ? "hevc" : name.c_str());
  if (codec == nullptr && family != nullptr) codec = avcodec_find_encoder(family->id);
  if (codec != nullptr && codec->type == AVMEDIA_TYPE_VIDEO) return *codec;
  if (name == "copy")
    fail<UsageError>("gaso always encodes the picture; to copy it unchanged, use 'ffmpeg -c copy'");
  std::vector<std::string_view> names;
  void* place = nullptr;
  while (const AVCodec* each = av_codec_iterate(&place)) {
    if (av_codec_is_encoder(each) && each->type == AVMEDIA_TYPE_VIDEO)
      names.emplace_back(each->name);
  }
  const std::string hint = did_you_mean(name, names);
  fail<UsageError>(
      "this FFmpeg has no video encoder '{}'{}", name,
      hint.empty() ? "; the usual ones are h264, hevc, vp9, av1, ffv1 and prores" : hint);
}

AVPixelFormat best_pixels(const AVCodec& codec, AVPixelFormat wanted) {
  if (pixel_formats_of(codec).empty()) return wanted;
  std::vector<AVPixelFormat> formats = usable_pixels(codec);
  if (std::ranges::count(formats, wanted) > 0) return wanted;
  if (formats.empty()) fail<UsageError>("{} takes no frames from host memory", codec.name);
  formats.push_back(AV_PIX_FMT_NONE);
  const bool alpha = (av_pix_fmt_desc_get(wanted)->flags & AV_PIX_FMT_FLAG_ALPHA) != 0;
  return avcodec_find_best_pix_fmt_of_list(formats.data(), wanted, alpha, nullptr);
}

EncoderChoice choose_encoder(const video::Container& container, const video::Stream& stream,
                             const video::WriteOptions& given) {
  const video::WriteOptions options = kept_lossless(container, stream, given);
  const AVCodec& codec =
      options.codec.empty() ? default_encoder(container) : find_encoder(options.codec);
  EncoderChoice choice{.codec = &codec, .wants_gpu_frames = is_nvenc(codec)};
  choice.options = with_defaults(codec, options.options);
  choice.pixels = pixels_for(codec, stream, choice.options);
  for (const auto& [name, value] : choice.options) {
    if (name == "pix_fmt" && value != "cuda") choice.pixels = named_pixels(codec, value);
    choice.wants_gpu_frames |= name == "pix_fmt" && value == "cuda";
  }
  std::erase_if(choice.options, [&](const auto& option) {
    const auto& [name, value] = option;
    const bool is_muxers =
        !is_encoder_option(codec, name) && is_muxer_option(container.muxer, name);
    if (is_muxers) choice.muxer_options.push_back(option);
    return is_muxers || name == "pix_fmt" || name.ends_with(":a");
  });
  return choice;
}

}  // namespace gaso::ffmpeg
