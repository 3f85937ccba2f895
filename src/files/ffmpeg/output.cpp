#include "output.hpp"

#include <utility>

#include "base/error.hpp"

namespace gaso::ffmpeg {

Output::Output(const std::filesystem::path& path, const OutputOptions& options,
               const Contents& contents, bool fragments)
    : file_(path, options),
      muxer_(contents.container->muxer, std::bind_front(&Output::write_bytes, this),
             !is_stream(path)),
      time_base_(contents.encoder->time_base) {
  const std::string_view name = contents.container->muxer;
  const bool stands_by = fragments && options.partial;
  add_video(contents);
  for (const Companion& companion : contents.companions) {
    // Fragments start only once every track has data, which for these could be never.
    if (stands_by && kind_of(*companion.source) != "audio") continue;
    indices_[companion.source->index] = add_companion(muxer_, companion);
  }
  if (contents.chapters) copy_chapters(*contents.stream->origin, contents.zero, muxer_);

  if (fragments) {
    muxer_.set("frag_duration", "1000000");
  } else if (is_quicktime(name)) {
    muxer_.put_index_first(std::bind_front(&OutputFile::read_at, &file_));
  }
  // Otherwise a start after 0 is rounded to milliseconds.
  const int ticks = contents.encoder->time_base.den;
  if (ticks > 1000 && ticks <= 1000000) muxer_.set("movie_timescale", std::to_string(ticks));
  // Audio that starts just before 0, to prime its decoder, must not move every other timestamp.
  if (name == "matroska" || name == "webm") muxer_.format().avoid_negative_ts = 0;
  muxer_.set("cluster_time_limit", "1000");
  const std::string_view extension = contents.container->extension;
  if (extension == ".m2ts" || extension == ".mts") stamper_.emplace();
  // GIF counts the repeats, with -1 for none.
  const int plays = std::min<int>(contents.stream->plays, UINT16_MAX);
  muxer_.set("loop", std::to_string(name != "gif" || plays == 0 ? plays
                                    : plays == 1                ? -1
                                                                : plays - 1));
  muxer_.set("plays", std::to_string(plays));
  withholds_ = apply_policy(contents.policy, muxer_);
  for (const auto& [option, value] : contents.muxer_options) {
    if (!stands_by) muxer_.set_checked(option, value);
  }

  try {
    muxer_.start();
  } catch (const Error& error) {
    if (position_ > 0) throw;
    fail<UsageError>("{} cannot hold {} as asked ({})", contents.container->extension,
                     avcodec_get_name(contents.encoder->codec_id), error.what());
  }
  for (const Companion& companion : contents.companions) {
    const auto index = indices_.find(companion.source->index);
    if (index != indices_.end()) write_cover(muxer_, companion, index->second);
  }
}

void Output::add_video(const Contents& contents) {
  const AVCodecContext& encoder = *contents.encoder;
  AVStream& stream = muxer_.add_stream(encoder.time_base);
  check(avcodec_parameters_from_context(stream.codecpar, &encoder));
  if (encoder.pix_fmt == AV_PIX_FMT_CUDA) stream.codecpar->format = encoder.sw_pix_fmt;
  stream.sample_aspect_ratio = encoder.sample_aspect_ratio;
  stream.avg_frame_rate = encoder.framerate;
  // Apple's players take HEVC only under this name.
  if (encoder.codec_id == AV_CODEC_ID_HEVC && is_quicktime(contents.container->muxer)) {
    stream.codecpar->codec_tag = MKTAG('h', 'v', 'c', '1');
  }
  if (encoder.codec_id == AV_CODEC_ID_RAWVIDEO) {
    stream.codecpar->codec_tag = avcodec_pix_fmt_to_codec_tag(encoder.pix_fmt);
  }
  for (const SideData& data : contents.side_data) add_side_data(stream, data);
  if (contents.stream->origin) copy_metadata(*contents.stream->origin, muxer_, stream);
}

std::size_t Output::write_bytes(std::int64_t position, std::span<char> part) {
  const std::string_view bytes(part.data(), part.size());
  if (position != position_) file_.seek(position);
  position_ = position + std::ssize(bytes);
  file_.write(stamper_ ? stamper_->stamped(bytes) : bytes);
  file_.flush();
  return bytes.size();
}

void Output::write_video(const AVPacket& packet) {
  muxer_.write(packet, 0);
  // These two take each delay from the next frame's time, and the last from an option.
  const std::string_view name = muxer_.format().oformat->name;
  if (name != "gif" && name != "apng") return;
  const double seconds = static_cast<double>(packet.duration) * av_q2d(time_base_);
  muxer_.set("final_delay",
             name == "gif" ? fmt::format("{:.0f}", seconds * 100) : fmt::format("{:.3f}", seconds));
}

void Output::write_companion(const AVPacket& packet, int source_index) {
  const auto index = indices_.find(source_index);
  if (index != indices_.end()) muxer_.write(packet, index->second);
}

void Output::finish() {
  if (finished_) return;
  // A muxer frees its state at the first try.
  if (std::exchange(finishing_, true)) fail("its index could not be written");
  muxer_.finish();
  finished_ = true;
}

}  // namespace gaso::ffmpeg
