#include "companions.hpp"

#include <algorithm>
#include <array>

#include "base/bytes.hpp"
#include "base/error.hpp"
#include "base/privacy.hpp"
#include "base/text.hpp"

namespace gaso::ffmpeg {
namespace {

std::string_view cover_of(const Companion& companion) {
  if (companion.cover) return *companion.cover;
  const AVPacket& picture = companion.source->attached_pic;
  return as_text(picture.data, picture.size);
}

// Matroska holds a cover as a file among its attachments.
void turn_into_attachment(std::string_view picture, AVStream& stream) {
  AVCodecParameters& parameters = *stream.codecpar;
  const bool png = parameters.codec_id == AV_CODEC_ID_PNG;
  parameters.codec_type = AVMEDIA_TYPE_ATTACHMENT;
  av_freep(static_cast<void*>(&parameters.extradata));
  parameters.extradata = static_cast<std::uint8_t*>(
      allocated(av_mallocz(picture.size() + AV_INPUT_BUFFER_PADDING_SIZE)));
  parameters.extradata_size = static_cast<int>(picture.size());
  std::ranges::copy(picture, parameters.extradata);
  stream.disposition = 0;
  av_dict_set(&stream.metadata, "filename", png ? "cover.png" : "cover.jpg",
              AV_DICT_DONT_OVERWRITE);
  av_dict_set(&stream.metadata, "mimetype", png ? "image/png" : "image/jpeg",
              AV_DICT_DONT_OVERWRITE);
}

// This muxer takes anything, as private data that no player would know.
bool suits_transport_stream(AVCodecID codec) {
  constexpr std::array known{AV_CODEC_ID_AAC,          AV_CODEC_ID_AAC_LATM, AV_CODEC_ID_AC3,
                             AV_CODEC_ID_EAC3,         AV_CODEC_ID_MP2,      AV_CODEC_ID_MP3,
                             AV_CODEC_ID_DTS,          AV_CODEC_ID_TRUEHD,   AV_CODEC_ID_OPUS,
                             AV_CODEC_ID_DVB_SUBTITLE, AV_CODEC_ID_S302M,    AV_CODEC_ID_SMPTE_KLV,
                             AV_CODEC_ID_DVB_TELETEXT, AV_CODEC_ID_H264,     AV_CODEC_ID_HEVC,
                             AV_CODEC_ID_MPEG2VIDEO,   AV_CODEC_ID_MPEG4};
  return std::ranges::count(known, codec) > 0;
}

// Muxers' own lists of codecs are incomplete, so this tries one.
bool can_hold(const video::Container& container, const Companion& companion) {
  const std::string_view name = container.muxer;
  const AVStream& source = *companion.source;
  const AVCodecID codec =
      companion.sound ? companion.sound->target().codec_id : source.codecpar->codec_id;
  if (name == "mpegts" && !suits_transport_stream(codec)) return false;
  if (kind_of(source) == "attachments") {
    return name == "matroska" ||
           (name == "mp4" && source.codecpar->codec_type == AVMEDIA_TYPE_VIDEO);
  }
  // This one wants its video first, and takes only PCM beside it.
  if (name == "mxf") return av_get_exact_bits_per_sample(codec) >= 16;
  try {
    std::string bytes;
    Muxer trial(container.muxer, sink_into(bytes));
    add_companion(trial, companion);
    trial.start();
    return true;
  } catch (const Error&) {
    return false;
  }
}

// A file that is already of this type keeps what its maker chose.
bool keeps_sound(const video::Origin& origin, const AVStream& stream,
                 const video::Container& container, const video::WriteOptions& options) {
  const AVFormatContext& format = origin.demuxer.format();
  const char* brand = tag_of(format.metadata, "major_brand");
  const bool is_same_type = brand != nullptr && std::string_view(brand).starts_with("qt") ==
                                                    (container.extension == ".mov");
  return options.audio.empty() &&
         (is_same_type || players_take(container, stream.codecpar->codec_id));
}

std::shared_ptr<SoundConverter> converter_of_sound(const AVStream& stream, const std::string& name,
                                                   const video::Container& container,
                                                   const video::WriteOptions& options) {
  const AVCodec& encoder = find_sound_encoder(container, options.audio);
  Companion companion{&stream};
  try {
    companion.sound = std::make_shared<SoundConverter>(stream, encoder, container, options.options);
  } catch (const UsageError& error) {
    fail<UsageError>("{} cannot be converted: {}; name a codec with --audio, or use --drop audio",
                     name, error.what());
  }
  if (can_hold(container, companion)) return companion.sound;
  fail<UsageError>("{} cannot hold {} audio; name another codec with --audio, or write .mkv",
                   container.extension, avcodec_get_name(encoder.id));
}

std::vector<std::string> keys_of(const AVDictionary* tags, const char* prefix = "") {
  std::vector<std::string> keys;
  for (const AVDictionaryEntry* tag = nullptr;
       (tag = av_dict_get(tags, prefix, tag, AV_DICT_IGNORE_SUFFIX)) != nullptr;) {
    keys.emplace_back(tag->key);
  }
  return keys;
}

// MP4's own list of tags is short. The other way holds any, but fewer players read it.
bool has_unusual_tags(const AVDictionary* tags) {
  constexpr auto usual = std::to_array<std::string_view>(
      {"title",    "artist",        "album_artist", "composer", "album",        "date",
       "comment",  "genre",         "copyright",    "grouping", "lyrics",       "description",
       "synopsis", "show",          "episode_id",   "network",  "keywords",     "track",
       "disc",     "creation_time", "timecode",     "location", "location-eng", "media_type",
       "hd_video", "season_number", "episode_sort"});
  return std::ranges::any_of(keys_of(tags), [&](const std::string& key) {
    return std::ranges::count(usual, lower_case(key)) == 0;
  });
}

// The tracks in which action cameras and drones log their path.
bool is_telemetry(const AVStream& stream) {
  constexpr std::array tags{MKTAG('g', 'p', 'm', 'd'), MKTAG('c', 'a', 'm', 'm'),
                            MKTAG('d', 'j', 'm', 'd'), MKTAG('r', 't', 'm', 'd')};
  return stream.codecpar->codec_id == AV_CODEC_ID_SMPTE_KLV ||
         std::ranges::count(tags, stream.codecpar->codec_tag) > 0;
}

// Without these, a player cannot choose a track or find a font.
bool is_needed_tag(const std::string& key) {
  constexpr std::array<std::string_view, 4> needed{"language", "filename", "mimetype",
                                                   "stereo_mode"};
  return std::ranges::count(needed, lower_case(key)) > 0;
}

bool apply_policy_to(AVDictionary*& tags, MetadataPolicy policy) {
  bool withheld = false;
  for (const std::string& key : keys_of(tags)) {
    const bool is_private = policy == MetadataPolicy::safe && is_private_name(key);
    withheld |= is_private;
    if (is_private || is_preview_name(key) ||
        (policy == MetadataPolicy::none && !is_needed_tag(key))) {
      av_dict_set(&tags, key.c_str(), nullptr, 0);
    }
  }
  return withheld;
}

void erase_tags(AVDictionary** tags, std::initializer_list<const char*> prefixes) {
  for (const char* prefix : prefixes) {
    for (const std::string& key : keys_of(*tags, prefix))
      av_dict_set(tags, key.c_str(), nullptr, 0);
  }
}

void erase_tags_of_encoding(AVStream& stream) {
  erase_tags(&stream.metadata, {"encoder", "BPS", "DURATION", "NUMBER_OF_", "_STATISTICS_",
                                "alpha_mode", "vendor_id"});
}

}  // namespace

Companions choose_companions(const video::Origin& origin, const video::Container& container,
                             const video::WriteOptions& options) {
  Companions companions;
  auto& [chosen, notes, losses] = companions;
  for (const AVStream* stream : streams_of(origin.demuxer.format())) {
    const std::string kind = kind_of(*stream);
    if (stream == origin.video || kind.empty() || std::ranges::count(options.drop, kind) > 0) {
      continue;
    }
    const std::string name = fmt::format("stream {} ({}, {})", stream->index, kind,
                                         avcodec_get_name(stream->codecpar->codec_id));
    if (stream->codecpar->codec_id == AV_CODEC_ID_NONE && kind != "attachments") {
      losses.push_back(
          fmt::format("stream {} ({}) is of a kind that FFmpeg does not know, so it is left out",
                      stream->index, kind));
      continue;
    }
    if (kind == "data" && (options.policy == MetadataPolicy::none ||
                           (options.policy == MetadataPolicy::safe && is_telemetry(*stream)))) {
      if (options.policy == MetadataPolicy::safe) notes.emplace_back(privacy_note);
      continue;
    }
    Companion companion{stream};
    bool held = can_hold(container, companion);
    if (!held && kind == "subtitles") {
      companion.converter = SubtitleConverter::create(*stream, container.muxer);
      held = companion.converter && can_hold(container, companion);
    }
    // Newer versions of FFmpeg have a name for a phone's spatial sound, but cannot decode it.
    const bool is_opaque =
        kind == "data" ||
        (kind == "audio" && avcodec_find_decoder(stream->codecpar->codec_id) == nullptr);
    if (kind == "audio" && !is_opaque && options.audio != "copy" &&
        !(held && keeps_sound(origin, *stream, container, options))) {
      companion.sound = converter_of_sound(*stream, name, container, options);
      held = true;
      if (options.audio.empty()) {
        losses.push_back(fmt::format("{} becomes {}, which players of {} take", name,
                                     avcodec_get_name(companion.sound->target().codec_id),
                                     container.extension));
      }
    }
    if (!held && is_opaque) {
      losses.push_back(
          fmt::format("{} cannot hold {}, so it is left out", container.extension, name));
      continue;
    }
    if (!held) {
      fail<UsageError>("{} cannot hold {}; write {}, or leave it out with --drop {}",
                       container.extension, name,
                       container.extension == ".mkv" ? "the input's type of file" : ".mkv", kind);
    }
    if (companion.converter) {
      losses.push_back(
          fmt::format("{} becomes {}, which keeps its words but perhaps not its styles", name,
                      avcodec_get_name(companion.converter->target().codec_id)));
    }
    if (is_cover(*stream) && options.rewrite_cover != nullptr) {
      companion.cover = options.rewrite_cover(cover_of(companion), options.policy);
      if (companion.cover && options.policy == MetadataPolicy::safe) {
        notes.emplace_back(privacy_note);
      }
    }
    if (kind == "video") notes.push_back(fmt::format("{} is copied, and not filtered", name));
    chosen.push_back(std::move(companion));
  }
  for (const auto& [option, value] : options.options) {
    if (!option.ends_with(":a") || std::ranges::any_of(chosen, &Companion::converts_sound))
      continue;
    notes.push_back(
        fmt::format("{} has no effect, since no audio is encoded; see --audio", option));
  }
  return companions;
}

int add_companion(Muxer& muxer, const Companion& companion) {
  const AVStream& source = *companion.source;
  const AVOutputFormat& type = *muxer.format().oformat;
  AVStream& stream =
      muxer.add_stream(companion.sound ? companion.sound->target().time_base : source.time_base);
  AVCodecParameters& parameters = *stream.codecpar;
  if (companion.sound) {
    check(avcodec_parameters_from_context(&parameters, &companion.sound->target()));
  } else if (companion.converter) {
    check(avcodec_parameters_from_context(&parameters, &companion.converter->target()));
  } else {
    copy_parameters(source, stream);
  }
  if (type.codec_tag == nullptr ||
      av_codec_get_id(type.codec_tag, parameters.codec_tag) != parameters.codec_id) {
    parameters.codec_tag = 0;
  }
  // AVI counts these in bytes or frames, which would be taken for the size of a block.
  if (parameters.codec_id == AV_CODEC_ID_AC3 || parameters.codec_id == AV_CODEC_ID_MP3) {
    parameters.block_align = 0;
  }
  stream.disposition = source.disposition;
  stream.sample_aspect_ratio = parameters.sample_aspect_ratio;
  stream.avg_frame_rate = source.avg_frame_rate;
  check(av_dict_copy(&stream.metadata, source.metadata, 0));
  if (companion.sound) erase_tags_of_encoding(stream);
  if (is_cover(source) && std::string_view(type.name) == "matroska") {
    turn_into_attachment(cover_of(companion), stream);
  }
  return stream.index;
}

void write_cover(Muxer& muxer, const Companion& companion, int index) {
  if (!is_cover(*muxer.format().streams[index])) return;
  const std::string_view picture = cover_of(companion);
  const Owned<AVPacket> packet = owned(av_packet_alloc());
  check(av_new_packet(packet.get(), static_cast<int>(picture.size())));
  check(av_packet_copy_props(packet.get(), &companion.source->attached_pic));
  std::ranges::copy(picture, packet->data);
  muxer.write(*packet, index);
}

void copy_chapters(const video::Origin& origin, std::int64_t zero, Muxer& muxer) {
  const AVFormatContext& from = origin.demuxer.format();
  AVFormatContext& to = muxer.format();
  to.chapters =
      static_cast<AVChapter**>(allocated(av_calloc(from.nb_chapters + 1, sizeof(AVChapter*))));
  for (const AVChapter* chapter : std::span(from.chapters, from.nb_chapters)) {
    if (!is_believable(chapter->start, chapter->time_base)) continue;
    const auto local = [&](std::int64_t time) {
      return av_rescale_q(time, microseconds, chapter->time_base);
    };
    const std::int64_t end = origin.end ? std::min(chapter->end, local(*origin.end)) : chapter->end;
    if (end < chapter->start || (zero > 0 && end <= local(zero))) continue;
    auto* copy = static_cast<AVChapter*>(allocated(av_memdup(chapter, sizeof(AVChapter))));
    to.chapters[to.nb_chapters++] = copy;
    copy->start = std::max<std::int64_t>(chapter->start - local(zero), 0);
    copy->end = end - local(zero);
    copy->metadata = nullptr;
    check(av_dict_copy(&copy->metadata, chapter->metadata, 0));
  }
}

void copy_metadata(const video::Origin& origin, Muxer& muxer, AVStream& video) {
  AVDictionary*& tags = muxer.format().metadata;
  check(av_dict_copy(&tags, origin.demuxer.format().metadata, 0));
  check(av_dict_copy(&video.metadata, origin.video->metadata, 0));
  // These describe the old file or the old encoding.
  erase_tags(&tags, {"encoder", "major_brand", "minor_version", "compatible_brands"});
  erase_tags_of_encoding(video);
  video.disposition = origin.video->disposition;
}

bool apply_policy(MetadataPolicy policy, Muxer& muxer) {
  AVFormatContext& format = muxer.format();
  bool withheld = apply_policy_to(format.metadata, policy);
  for (AVStream* stream : streams_of(format)) withheld |= apply_policy_to(stream->metadata, policy);
  if (has_unusual_tags(format.metadata)) muxer.set("movflags", "+use_metadata_tags");
  return withheld;
}

}  // namespace gaso::ffmpeg
