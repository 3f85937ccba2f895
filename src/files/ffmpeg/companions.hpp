// All that goes from one file to another beside the video.
#pragma once

#include "muxer.hpp"
#include "origin.hpp"
#include "sound.hpp"
#include "subtitles.hpp"
#include "video/containers.hpp"

namespace gaso::ffmpeg {

struct Companion {
  bool converts_sound() const { return sound != nullptr; }

  const AVStream* source = nullptr;
  std::shared_ptr<SubtitleConverter> converter;
  std::shared_ptr<SoundConverter> sound;
  std::optional<std::string> cover;  // In place of the source's picture.
};

struct Companions {
  std::vector<Companion> chosen;
  std::vector<std::string> notes;
  std::vector<std::string> losses;
};

// The streams to copy. Throws UsageError for one that the container cannot hold and that a viewer
// would miss; of others there is a note.
Companions choose_companions(const video::Origin& origin, const video::Container& container,
                             const video::WriteOptions& options);

// Returns its index.
int add_companion(Muxer& muxer, const Companion& companion);
// After the header: cover pictures, which are not among a file's packets in every container.
void write_cover(Muxer& muxer, const Companion& companion, int index);

// `zero` is the time in microseconds that the new file starts at.
void copy_chapters(const video::Origin& origin, std::int64_t zero, Muxer& muxer);
void copy_metadata(const video::Origin& origin, Muxer& muxer, AVStream& video);
// Takes from every tag of the muxer what the policy does not allow. Returns whether any was
// private.
bool apply_policy(MetadataPolicy policy, Muxer& muxer);

}  // namespace gaso::ffmpeg
