#include "entries.hpp"

extern "C" [[gnu::visibility("default")]] const gaso::video::Module* gaso_ffmpeg_module() {
  using namespace gaso::ffmpeg;
  static constexpr gaso::video::Module module{.is_video = is_video,
                                              .open_reader = open_reader,
                                              .medium_for = medium_for,
                                              .open_writer = open_writer,
                                              .read_subtitles = read_subtitles,
                                              .decode_still = decode_still,
                                              .encode_still = encode_still};
  return &module;
}
