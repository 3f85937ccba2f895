// Video and subtitles. FFmpeg parses most of them, and gaso computes with what it finds.
#include "base/bytes.hpp"
#include "base/error.hpp"
#include "fuzz/targets.hpp"
#include "support/files.hpp"
#include "support/images.hpp"
#include "video/lettering.hpp"

namespace gaso::test {
namespace {

using namespace std::literals;

constexpr int most_frames = 8;

void draw_subtitles(const video::Source& source) {
  const video::Script script = video::read_subtitles(source, 0);
  video::Lettering lettering(script, {64, 48});
  if (!script.events.empty()) lettering.draw(script.events.back().start);
}

// With its sound and subtitles, which the writer copies or converts.
void copy_video(const video::Source& source, const char* name) {
  static const TemporaryFolder folder;
  const auto reader = video::open_reader(source);
  video::Stream stream = reader->stream();
  stream.layout = layout_of(16, 16, "yuv420p");
  const auto writer = video::open_writer(folder / name, stream, {.codec = "mpeg4"});
  static const video::Frame picture = video::frame_of(noise_image(stream.layout));
  for (int count = 0; count < most_frames; ++count) {
    const std::optional<video::Frame> frame = reader->read();
    if (!frame) break;
    writer->write({picture.view, picture.owner, frame->time, frame->duration});
  }
  writer->finish();
}

void read_frames(const video::Source& source, const video::ReadOptions& options) {
  const auto reader = video::open_reader(source, options);
  while (const std::optional<video::Frame> frame = reader->read()) {
    check_view(frame->view, "a frame");
    const Layout& layout = frame->view.layout;
    read_sample(frame->view, layout.width - 1, layout.height - 1, 0);
  }
}

// The length of the file chooses what else is done.
void read_video(std::string_view bytes) {
  const video::Source source{"a", std::make_shared<const std::string>(bytes)};
  if (!video::is_video(source) && succeeds([&] { draw_subtitles(source); })) return;
  succeeds([&] {
    switch (bytes.size() % 8) {
      case 0:
        return read_frames(source, {.start = 0.05, .end = 0.2, .frames = most_frames});
      case 1:
        return void(video::open_reader(source, {.frames = most_frames})->index());
      case 2:
        return draw_subtitles(source);
      case 3:
        return copy_video(source, "a.m2ts");
      case 4:
        return copy_video(source, "a.mp4");
      case 5:
        return copy_video(source, "a.mkv");
      default:
        return;
    }
  });
  read_frames(source, {.frames = most_frames});
}

// The crop takes the place of the colour's description, so that no size changes.
std::string with_matroska_crop(std::string file) {
  const std::size_t at = file.find("\x55\xB0");
  if (at == std::string::npos) return file;
  const std::size_t size = 3 + (file[at + 2] & 0x7F);
  std::string crop = "\x54\xCC\x81\x02\x54\xAA"s + static_cast<char>(0x80 + size - 7);
  return file.replace(at, size, crop + bytes_of(2, size - 7));
}

// The index comes last, so no offset changes.
std::string with_clean_aperture(std::string file) {
  std::string box = bytes_of(40, 4) + "clap";
  for (const int number : {12, 1, 10, 1, 1, 1, 0, 1}) box += bytes_of(number, 4);
  std::size_t at = file.rfind("moov");
  if (at == std::string::npos) return file;
  for (const char* type : {"moov", "trak", "mdia", "minf", "stbl", "stsd", "avc1"}) {
    at = file.find(type, at);
    file.replace(at - 4, 4, bytes_of(number_at(file, at - 4, 4) + box.size(), 4));
  }
  return file.insert(file.find("avcC", at) - 4, box);
}

Examples videos() {
  const std::string frames = "FRAME\n012345678901FRAME Ip\n012345678901FRAME\n012345678901";
  Examples examples{
      "YUV4MPEG2 W4 H2 F25:1 It A1:1 C420jpeg XYSCSS=420JPEG XCOLORRANGE=FULL\n" + frames,
      "YUV4MPEG2 W2 H1 F30000:1001 C444p10\n" + frames, "YUV4MPEG2 W3 H2 F25:1 Cmono16\n" + frames};
  if (video::why_no_ffmpeg()) return examples;
  const std::string srt = "1\n00:00:00,000 --> 00:00:00,100\n<i>One</i>\n\n";
  const std::string script = R"([Script Info]
ScriptType: v4.00+
PlayResY: 48
[Events]
Format: Layer, Start, End, Style, Text
Dialogue: 0,0:00:00.00,0:00:01.00,Default,{\pos(9,9)\p1}m 0 0 l 9 0 9 9{\p0}Three
)";
  const TemporaryFolder folder;
  const std::string subtitles = folder.write("a.srt", srt);
  const std::string sound = "-f lavfi -i anullsrc=r=8000:cl=mono:d=0.1 ";
  const std::string h264 = "-c:v libx264 -pix_fmt yuv420p -bsf:v filter_units=remove_types=6 ";
  examples.insert(
      examples.end(),
      {srt, "WEBVTT\n\n00:00.000 --> 00:01.000\n<b>Two</b>\n", script,
       with_matroska_crop(
           made_by_ffmpeg("a.mkv", fmt::format("{0}-i '{1}' -attach '{1}' -metadata:s:t "
                                               "mimetype=font/ttf -c:a mp2 -ar 16000 -b:a 8k "
                                               "-color_trc smpte2084 -colorspace bt2020nc {2}",
                                               sound, subtitles, h264))),
       with_clean_aperture(made_by_ffmpeg("a.mov", h264 + "-metadata:s:v rotate=90")),
       made_by_ffmpeg("a.mp4", fmt::format("{}-i '{}' -c:s mov_text -c:v mpeg4", sound, subtitles)),
       made_by_ffmpeg("a.ts", sound + "-c:a aac -c:v mpeg2video"),
       made_by_ffmpeg("a.avi", sound + "-c:a pcm_u8 -c:v mjpeg"),
       made_by_ffmpeg("a.nut", "-c:v ffv1 -pix_fmt yuv410p"), made_by_ffmpeg("a.gif", "-loop 2"),
       made_by_ffmpeg("a.apng", "-plays 2"), made_by_ffmpeg("a.webp", "-c:v libwebp_anim")});
  std::erase(examples, "");
  return examples;
}

}  // namespace

constinit const FuzzTarget video_target{"video", read_video, videos};

}  // namespace gaso::test
