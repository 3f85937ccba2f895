#include "encoder.hpp"

extern "C" {
#include <libavutil/hwcontext.h>
}

#include <algorithm>
#include <string_view>

#include "base/error.hpp"
#include "base/suggest.hpp"
#include "colours.hpp"
#include "gpu_frames.hpp"
#include "image/layout.hpp"

namespace gaso::ffmpeg {
namespace {

std::vector<std::string_view> option_names(const AVCodecContext& codec) {
  std::vector<std::string_view> names;
  const void* own = codec.codec->priv_class != nullptr ? codec.priv_data : nullptr;
  for (const void* object : {own, static_cast<const void*>(&codec)}) {
    for (const AVOption* option = nullptr; (option = av_opt_next(object, option)) != nullptr;) {
      if (option->type != AV_OPT_TYPE_CONST) names.emplace_back(option->name);
    }
  }
  return names;
}

// Where the encoder's samples are YUV but the frames' are not, nothing else has chosen a matrix.
Tags encoded_tags(const EncoderSettings& settings) {
  Layout layout = settings.layout;
  const AVPixelFormat pixels = settings.choice.pixels;
  if (layout.format.is_yuv() || is_rgb(pixels) || av_pix_fmt_desc_get(pixels)->nb_components < 3) {
    return layout.tags;
  }
  layout.format = Format::parse("yuv420p");
  layout.tags.siting = Siting::center;
  if (settings.choice.codec->id == AV_CODEC_ID_WEBP) layout.tags.matrix = Matrix::bt601;
  return with_guessed_tags(layout).tags;
}

bool codes_fields(AVCodecID codec) {
  return codec == AV_CODEC_ID_H264 || codec == AV_CODEC_ID_MPEG2VIDEO ||
         codec == AV_CODEC_ID_MPEG4 || codec == AV_CODEC_ID_PRORES;
}

void copy_captions(const AVFrame& from, AVFrame& to) {
  const AVFrameSideData* captions = av_frame_get_side_data(&from, AV_FRAME_DATA_A53_CC);
  if (captions == nullptr) return;
  AVFrameSideData* copy = allocated(av_frame_new_side_data(&to, captions->type, captions->size));
  std::copy_n(captions->data, captions->size, copy->data);
}

}  // namespace

Encoder::Encoder(const EncoderSettings& settings)
    : codec_(owned(avcodec_alloc_context3(settings.choice.codec))),
      model_(owned(av_frame_alloc())) {
  const AVCodec* codec = settings.choice.codec;
  const AVPixelFormat pixels = settings.choice.pixels;
  const Layout& layout = settings.layout;
  model_->format = pixels;
  set_tags(*model_, encoded_tags(settings), settings.source);
  codec_->opaque = &log_;
  codec_->width = layout.width;
  codec_->height = layout.height;
  codec_->pix_fmt = pixels;
  codec_->time_base = settings.time_base;
  codec_->framerate = settings.frame_rate;
  codec_->sample_aspect_ratio = model_->sample_aspect_ratio = settings.pixel_aspect;
  codec_->colorspace = model_->colorspace;
  codec_->color_range = model_->color_range;
  codec_->color_trc = model_->color_trc;
  codec_->color_primaries = model_->color_primaries;
  codec_->chroma_sample_location = model_->chroma_location;
  codec_->field_order = AV_FIELD_PROGRESSIVE;
  if (layout.tags.field_order != FieldOrder::progressive) {
    codec_->field_order =
        layout.tags.field_order == FieldOrder::top_first ? AV_FIELD_TB : AV_FIELD_BT;
    if (codes_fields(codec->id)) {
      codec_->flags |= AV_CODEC_FLAG_INTERLACED_DCT | AV_CODEC_FLAG_INTERLACED_ME;
    }
  }
  codec_->thread_count = 0;
  for (const auto& [name, value] : settings.choice.options) set_option(name, value);
  if (settings.global_header) codec_->flags |= AV_CODEC_FLAG_GLOBAL_HEADER;
  set_private_parameters(settings);
  if (settings.gpu && settings.choice.wants_gpu_frames && pixels_of(layout.format) == pixels)
    gpu_frames_ = gpu_frames_for(*settings.gpu, pixels, {layout.width, layout.height});
  if (gpu_frames_ && std::ranges::count(pixel_formats_of(*codec), AV_PIX_FMT_CUDA) > 0) {
    codec_->pix_fmt = AV_PIX_FMT_CUDA;
    codec_->sw_pix_fmt = pixels;
    codec_->hw_frames_ctx = allocated(av_buffer_ref(gpu_frames_.get()));
  }

  const int result = avcodec_open2(codec_.get(), codec, nullptr);
  if (result == AVERROR(ENOMEM)) check(result);
  if (result < 0) {
    const AVPixFmtDescriptor& about = *av_pix_fmt_desc_get(pixels);
    const bool odd = (about.log2_chroma_w > 0 && layout.width % 2 != 0) ||
                     (about.log2_chroma_h > 0 && layout.height % 2 != 0);
    fail<UsageError>("{} cannot encode {}x{} {} as asked ({}){}", codec->name, layout.width,
                     layout.height, about.name, log_.cause(result),
                     odd ? "; crop or pad to even sides, or use another codec" : "");
  }
  model_->quality = codec_->global_quality;
  if (codec->id == AV_CODEC_ID_GIF) gif_.emplace(layout.width, layout.height);
}

void Encoder::set_option(const std::string& name, const std::string& value) {
  const char* encoder = codec_->codec->name;
  // As for the ffmpeg program, `q` is a fixed quantiser.
  const bool fixed = name == "q";
  if (fixed) codec_->flags |= AV_CODEC_FLAG_QSCALE;
  const std::string setting = fixed ? fmt::format("({})*{}", value, FF_QP2LAMBDA) : value;
  const int result = av_opt_set(codec_.get(), fixed ? "global_quality" : name.c_str(),
                                setting.c_str(), AV_OPT_SEARCH_CHILDREN);
  if (result == AVERROR_OPTION_NOT_FOUND) {
    const std::string hint = did_you_mean(name, option_names(*codec_));
    fail<UsageError>(
        "{} has no option '{}'{}", encoder, name,
        hint.empty() ? fmt::format("; 'ffmpeg -h encoder={}' lists them", encoder) : hint);
  }
  if (result < 0) {
    fail<UsageError>("{0} does not take {1}={2}; 'ffmpeg -h encoder={0}' gives the values", encoder,
                     name, value);
  }
}

// x264 and x265 repeat HDR metadata in the stream, where televisions look for it.
void Encoder::set_private_parameters(const EncoderSettings& settings) {
  const std::string_view encoder = codec_->codec->name;
  if (encoder != "libx264" && encoder != "libx265") return;
  const bool x265 = encoder == "libx265";
  const std::string name = x265 ? "x265-params" : "x264-params";
  std::string parameters =
      (x265 ? ":log-level=error" : "") + light_parameters(settings.light, x265);
  for (const auto& option : settings.choice.options) {
    if (option.first == name) parameters += ':' + option.second;
  }
  if (!parameters.empty()) set_option(name, parameters.substr(1));
}

void Encoder::fill_frame(const ConstView& view, const AVFrame* decoded) {
  if (codec_->pix_fmt == AV_PIX_FMT_CUDA) {
    frame_ = gpu_frame_of(view, *gpu_frames_);
    return check(av_frame_copy_props(frame_.get(), model_.get()));
  }
  if (!frame_ || av_frame_is_writable(frame_.get()) == 0) {
    frame_ = allocate_frame(codec_->pix_fmt, codec_->width, codec_->height);
    check(av_frame_copy_props(frame_.get(), model_.get()));
  }
  if (gpu_frames_)
    return check(av_hwframe_transfer_data(frame_.get(), gpu_frame_of(view, *gpu_frames_).get(), 0));
  if (decoded != nullptr && decoded->format == frame_->format && decoded->width == frame_->width &&
      decoded->height == frame_->height) {
    return check(av_frame_copy(frame_.get(), decoded));
  }
  const Owned<AVFrame> given = owned(av_frame_alloc());
  borrow_samples(*given, view);
  set_tags(*given, view.layout.tags, nullptr);
  converter_.convert(*given, *frame_);
}

void Encoder::encode(const ConstView& view, const AVFrame* decoded, bool samples, std::int64_t time,
                     std::int64_t duration, const Take& take) {
  durations_[time] = duration;
  if (gif_) {
    const Owned<AVFrame> given = owned(av_frame_alloc());
    borrow_samples(*given, view);
    given->pts = time;
    return send(given.get(), take);
  }
  fill_frame(view, samples ? decoded : nullptr);
  av_frame_remove_side_data(frame_.get(), AV_FRAME_DATA_A53_CC);
  if (decoded != nullptr) copy_captions(*decoded, *frame_);
  frame_->pts = time;
  send(frame_.get(), take);
}

void Encoder::drain(const Take& take) { send(nullptr, take); }

void Encoder::give(AVPacket& packet, const Take& take) {
  // Not every encoder passes it on, and it is all that says how long the last frame shows.
  if (const auto known = durations_.extract(packet.pts)) packet.duration = known.mapped();
  take(packet);
}

void Encoder::send(const AVFrame* frame, const Take& take) {
  if (gif_) {
    if (const Owned<AVPacket> packet = gif_->encode(frame)) give(*packet, take);
    return;
  }
  const Owned<AVPacket> packet = owned(av_packet_alloc());
  int result = avcodec_send_frame(codec_.get(), frame);
  while (result >= 0 && (result = avcodec_receive_packet(codec_.get(), packet.get())) >= 0) {
    give(*packet, take);
  }
  if (result != AVERROR(EAGAIN) && result != AVERROR_EOF) {
    fail("{} failed: {}", codec_->codec->name, log_.cause(result));
  }
}

}  // namespace gaso::ffmpeg
