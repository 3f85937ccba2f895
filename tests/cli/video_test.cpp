// What goes through with a video.
#include "video_shell.hpp"

namespace gaso::test {
namespace {

namespace fs = std::filesystem;
using testing::AllOf;
using testing::DoubleNear;
using testing::HasSubstr;
using testing::Not;
using testing::Pointwise;

class RealClip : public VideoCli, public testing::WithParamInterface<const char*> {
 protected:
  void SetUp() override {
    VideoCli::SetUp();
    const char* folder = std::getenv("GASO_TEST_CLIPS");
    clip = (fs::path(folder != nullptr ? folder : "") / GetParam()).string();
    if (!fs::exists(clip)) GTEST_SKIP() << "GASO_TEST_CLIPS names no folder with " << GetParam();
  }

  std::string clip;
};
INSTANTIATE_TEST_SUITE_P(, RealClip,
                         testing::Values("cockatoo.mp4", "realshort.mp4", "vtest.avi",
                                         "Megamind.avi"),
                         [](const auto& clip) { return fs::path(clip.param).stem().string(); });

TEST_P(RealClip, FromALaterStartEndsWithTheSameFrames) {
  const auto from = [&](const char* start) {
    notes_of(fmt::format("gaso run -y '{}' out.y4m -f 'resize(8, 8)' --start {}", clip, start));
    const std::string video = read_file(work / "out.y4m");
    return video.substr(video.find("FRAME"));
  };
  const std::string later = from(clip.ends_with("realshort.mp4") ? "1.1" : "7");
  EXPECT_TRUE(from("0").ends_with(later));
}

TEST_P(RealClip, KeepsItsFramesTimesAndAudio) {
  notes_of(fmt::format("gaso run '{}' out.mkv -f 'resize(64, -2)' --preset ultrafast", clip));

  std::istringstream lines(probe(clip, "v", "frame=best_effort_timestamp_time"));
  const std::vector<double> times = packet_times("out.mkv", "v");
  std::size_t count = 0;
  for (std::string line; std::getline(lines, line); ++count) {
    // Matroska counts milliseconds, and an AVI has no time for a frame that its decoder held back.
    if (line == "N/A" || count >= times.size()) continue;
    EXPECT_NEAR(times[count], std::stod(line), 0.00051) << count;
  }
  EXPECT_EQ(times.size(), count);
  const auto hashes = [&](const std::string& name) {
    return shell(
               fmt::format("ffprobe -v quiet -select_streams a -show_packets -show_data_hash crc32 "
                           "'{}' | grep data_hash",
                           name))
        .out;
  };
  EXPECT_EQ(hashes("out.mkv"), hashes(clip));
  EXPECT_THAT(packet_times("out.mkv", "a"), Pointwise(DoubleNear(0.0011), packet_times(clip, "a")));
}

TEST_F(VideoCli, ALosslessCodecGivesBackEverySample) {
  for (const char* pixels :
       {"yuv420p", "yuv422p10le", "yuv411p", "yuva420p", "gbrp12le", "bgr0", "gray10le"}) {
    SCOPED_TRACE(pixels);
    ffmpeg(fmt::format("-f lavfi -i testsrc=s=45x31:d=0.2 -pix_fmt {} -c:v ffv1 in.mkv", pixels));
    EXPECT_EQ(notes_of("gaso run -y in.mkv out.mkv --codec ffv1"), "");
    EXPECT_EQ(frame_count("out.mkv"), 5);
    EXPECT_EQ(samples("out.mkv"), samples("in.mkv"));
  }
}

TEST_F(VideoCli, VariableFrameRateWithAudioKeepsEveryTimestamp) {
  make("in.mp4", 1,
       "-vf 'settb=1/90000,setpts=N*N*137+N*1001' -fps_mode passthrough "
       "-enc_time_base:v 1/90000");
  const std::vector<double> times = packet_times("in.mp4", "v");
  ASSERT_EQ(times.size(), 25);
  ASSERT_GT(times[24] - times[23], 4 * (times[1] - times[0]));
  for (const auto& [name, tolerance] : {std::pair{"out.mp4", 0.0}, {"out.mkv", 0.0011}}) {
    output_of(fmt::format("gaso run in.mp4 {} -f 'flip(x)'", name));
    for (const char* streams : {"v", "a"}) {
      EXPECT_THAT(packet_times(name, streams),
                  Pointwise(DoubleNear(tolerance), packet_times("in.mp4", streams)))
          << name;
    }
  }
  EXPECT_THAT(notes_of("gaso run in.mp4 out.y4m"),
              AllOf(HasSubstr("left out: audio"), HasSubstr("repeated or dropped")));
}

TEST_F(VideoCli, KeepsPixelAspectChaptersSubtitlesAttachmentsAndMetadata) {
  work.write("meta.txt",
             ";FFMETADATA1\ntitle=Tide\nmood=calm\n[CHAPTER]\nTIMEBASE=1/1000\nSTART=0\nEND=400\n"
             "title=Ebb\n[CHAPTER]\nTIMEBASE=1/1000\nSTART=400\nEND=1000\ntitle=Flow\n");
  work.write("words.srt", "1\n00:00:00,200 --> 00:00:00,800\nHello\n");
  make("in.mkv", 1,
       "-i meta.txt -i words.srt -map 0 -map 1 -map 3 -map_metadata 2 -vf setsar=32/27 -c:a flac "
       "-metadata:s:a language=jpn -attach sharpen.glsl -metadata:s:t mimetype=text/plain");
  const auto facts = [&](const char* name) {
    return output_of(fmt::format(
        "ffprobe -v error -of compact -show_entries stream=codec_type,sample_aspect_ratio:"
        "stream_tags=language,filename:chapter=start_time,end_time:chapter_tags=title:"
        "format_tags=title,mood {0}; ffmpeg -v error -i {0} -f srt -",
        name));
  };
  const auto complete =
      AllOf(HasSubstr("32:27"), HasSubstr("language=jpn"), HasSubstr("title=Tide"),
            HasSubstr("=calm"), HasSubstr("start_time=0.400000|end_time=1.000000|tag:title=Flow"),
            HasSubstr("00:00:00,200 --> 00:00:00,800\nHello"));
  output_of("gaso run in.mkv out.mkv -f 'box(3)'");
  EXPECT_EQ(facts("out.mkv"), facts("in.mkv"));
  EXPECT_THAT(facts("out.mkv"), AllOf(complete, HasSubstr("sharpen.glsl")));

  expect_error("gaso run in.mkv out.mp4", 2, "leave it out with --drop attachments");
  EXPECT_THAT(notes_of("gaso run in.mkv out.mp4 --drop attachments --audio copy"),
              HasSubstr("becomes mov_text"));
  EXPECT_THAT(facts("out.mp4"), complete);
  EXPECT_THAT(notes_of("gaso run out.mp4 back.mkv"), HasSubstr("becomes subrip"));
  EXPECT_THAT(facts("back.mkv"), complete);

  output_of("gaso run in.mkv part.mkv --start 0.4 --frames 5");
  EXPECT_THAT(facts("part.mkv"), AllOf(Not(HasSubstr("Ebb")), HasSubstr("00:00:00,000 --> "),
                                       HasSubstr("start_time=0.000000|end_time=0.200000")));
}

TEST_F(VideoCli, KeepsACover) {
  make("in.mp4", 0.2, "-i in.png -map 0 -map 1 -map 2 -c:v:1 copy -disposition:v:1 attached_pic");
  output_of("gaso run in.mp4 a.mkv && gaso run a.mkv b.mp4");
  ffmpeg("-i b.mp4 -map 0:v:1 -c copy cover.png");
  EXPECT_EQ(read_file(work / "cover.png"), read_file(work / "in.png"));
}

TEST_F(VideoCli, Bt709RedKeepsItsValuesAndTags) {
  ffmpeg(
      "-f lavfi -i 'nullsrc=s=32x32:d=0.1,format=yuv420p,geq=63:102:240,"
      "setparams=colorspace=bt709:color_primaries=bt709:color_trc=bt709:range=tv' "
      "-colorspace bt709 -color_primaries bt709 -color_trc bt709 -color_range tv -c:v ffv1 "
      "in.mkv");
  output_of("gaso run in.mkv out.mp4 -f 'gaussian(1)' --crf 0");
  EXPECT_EQ(samples("out.mp4"), samples("in.mkv"));
  EXPECT_EQ(probe("out.mp4", "v", "stream=color_range,color_space,color_transfer,color_primaries"),
            "tv,bt709,bt709,bt709\n");
}

TEST_F(VideoCli, KeepsHdrMetadataUntilTheTransferChanges) {
  make("hevc.mkv", 0.1,
       "-an -pix_fmt yuv420p10le -vf "
       "setparams=colorspace=bt2020nc:color_primaries=bt2020:color_trc=smpte2084 "
       "-x265-params 'log-level=error:master-display=G(13250,34500)B(7500,3000)R(34000,16000)"
       "WP(15635,16450)L(10000000,50):max-cll=900,300' -c:v libx265");
  const auto light = [&](const char* name) {
    return output_of(fmt::format("ffprobe -v error -show_streams -show_frames {}", name));
  };
  const auto hdr = AllOf(HasSubstr("smpte2084"), HasSubstr("max_content=900"),
                         HasSubstr("red_x=34000/50000"), HasSubstr("max_luminance=10000000/10000"));
  output_of("gaso run hevc.mkv a.mp4 -f 'flip(x)' && gaso run hevc.mkv b.hevc -f 'flip(x)'");
  EXPECT_THAT(light("a.mp4"), hdr);
  EXPECT_THAT(light("b.hevc"), hdr);
  output_of("gaso run hevc.mkv c.mp4 -f 'assume(transfer=bt1886)'");
  EXPECT_THAT(light("c.mp4"), AllOf(Not(HasSubstr("smpte2084")), Not(HasSubstr("max_content"))));
}

TEST_F(VideoCli, RotationIsKeptOrApplied) {
  make("flat.mp4", 0.2, "-an");
  if (shell("ffmpeg -v error -display_rotation 90 -i flat.mp4 -c copy in.mp4").status != 0) {
    ffmpeg("-i flat.mp4 -c copy -metadata:s:v rotate=90 in.mp4");
  }
  ASSERT_NE(samples("in.mp4"), samples("flat.mp4"));
  for (const char* output : {"kept.mp4 --crf 0 --no-upright", "turned.mp4 --crf 0", "out.y4m"}) {
    notes_of(fmt::format("gaso run in.mp4 {}", output));
  }
  for (const char* name : {"kept.mp4", "turned.mp4", "out.y4m"}) {
    EXPECT_EQ(samples(name), samples("in.mp4")) << name;
  }
  EXPECT_EQ(probe("kept.mp4", "v", "stream=width"), "96\n");
  EXPECT_EQ(probe("turned.mp4", "v", "stream=width"), "64\n");
}

TEST_F(VideoCli, StartAndFramesCutTheAudioToo) {
  make("in.mp4", 4, "-g 20");
  output_of("gaso run in.mp4 out.mkv --start 0:02.2 --frames 10 --codec ffv1");
  EXPECT_EQ(samples("out.mkv"), samples("in.mp4", "-vf trim=start_frame=55:end_frame=65"));
  EXPECT_EQ(packet_times("out.mkv", "v").front(), 0);
  const std::vector<double> audio = packet_times("out.mkv", "a");
  constexpr double packet = 1024 / 48000.0;
  EXPECT_NEAR(audio.front(), packet / 2, packet / 2);
  EXPECT_NEAR(audio.back(), 0.4 - packet / 2, packet / 2);
  expect_error("gaso run in.mp4 late.mkv --start 9", 1, "no frame from 9 s on");
}

TEST_F(VideoCli, FieldsBecomeFramesHalfADurationApart) {
  make("in.mp4", 0.2, "-vf setfield=bff -flags +ildct");
  output_of("gaso run in.mp4 same.y4m --drop audio");
  EXPECT_THAT(read_file(work / "same.y4m").substr(0, 60), HasSubstr(" Ib "));
  output_of("gaso run in.mp4 out.mp4 -f 'deinterlace(rate=field)'");
  EXPECT_THAT(
      packet_times("out.mp4", "v"),
      Pointwise(DoubleNear(1e-6), {0.0, 0.02, 0.04, 0.06, 0.08, 0.1, 0.12, 0.14, 0.16, 0.18}));
  EXPECT_EQ(probe("out.mp4", "v", "stream=field_order,duration"), "progressive,0.200000\n");
  EXPECT_EQ(packet_times("out.mp4", "a"), packet_times("in.mp4", "a"));
}

TEST_F(VideoCli, JoinedBroadcastsGoOnAtTheFirstSize) {
  make("a.ts", 1, "-c:v libx264 -c:a aac");
  make("b.ts", 1, "-c:v libx264 -c:a aac -s 48x32");
  // The join breaks the count of packets, which is reported as damage.
  const Outcome outcome = shell("cat a.ts b.ts > in.ts; gaso run in.ts out.mp4");
  EXPECT_THAT(outcome.err,
              HasSubstr("changes from 96x64 yuv420p to 48x32 yuv420p after 25 frames"));
  const std::vector<double> times = packet_times("out.mp4", "v");
  ASSERT_EQ(times.size(), 50) << outcome.err;
  EXPECT_NEAR(times.back(), 2, 0.1);
  EXPECT_NEAR(packet_times("out.mp4", "a").back(), 2, 0.1);
}

TEST_F(VideoCli, EveryContainerHasADefaultThatPlays) {
  make("in.mp4", 0.4, "-an");
  for (const char* type : {"mkv", "MP4", "mov", "webm", "ts", "flv", "avi", "nut", "mpg", "mxf",
                           "wmv", "h264", "ivf", "apng", "gif"}) {
    notes_of(fmt::format("gaso run in.mp4 out.{}", type));
    EXPECT_EQ(frame_count(fmt::format("out.{}", type)), 10) << type;
  }
  notes_of("gaso run out.gif gif.y4m && gaso run out.apng apng.y4m");
  EXPECT_EQ(frame_count("gif.y4m"), 10);
  EXPECT_EQ(frame_count("apng.y4m"), 10);
}

TEST_F(VideoCli, GoesToNumberedPicturesAndBack) {
  ffmpeg("-f lavfi -i testsrc=s=40x30:d=0.48 -c:v ffv1 in.mkv");
  output_of("gaso run in.mkv shots/f%d.png && gaso run shots/f%d.png a.mkv --codec ffv1 --rate 12");
  EXPECT_TRUE(exists("shots/f1.png") && exists("shots/f12.png") && !exists("shots/f13.png"));
  EXPECT_EQ(samples("a.mkv"), samples("in.mkv"));
  EXPECT_EQ(packet_times("a.mkv", "v").at(6), 0.5);
  expect_error("gaso run in.mkv shots/f%d.png", 1, "already exists");

  expect_error("gaso run in.mkv one.png", 2, "--frames 1");
  output_of("gaso run in.mkv one.png --start 0.2 --frames 1 && gaso run in.mkv all.npy");
  EXPECT_TRUE(identical(load(work / "one.png"), load(work / "shots/f6.png")));
  output_of("gaso run all.npy b.mkv --layout nhwc --codec ffv1");
  EXPECT_EQ(samples("b.mkv"), samples("in.mkv"));
}

TEST_F(VideoCli, EncoderOptionsAreCheckedAndUsed) {
  make("in.mp4", 0.4, "-c:a ac3");
  output_of("gaso run in.mp4 out.mkv --codec h264 --preset fast --crf 31 g=3 x264-params=ref=5");
  EXPECT_THAT(read_file(work / "out.mkv"),
              AllOf(HasSubstr("crf=31.0"), HasSubstr(" keyint=3 "), HasSubstr(" ref=5 ")));
  expect_error("gaso run in.mp4 a.mkv --codec libx246", 2, "did you mean 'libx264'");
  expect_error("gaso run in.mp4 a.mkv tuen=film", 2, "did you mean 'tune'");
  expect_error("gaso run in.mp4 a.mkv --crf high", 2, "--crf = high");
  expect_error("gaso run in.mp4 a.mkv pix_fmt=rgb24", 2, "use yuv420p, ");
  expect_error("gaso run in.mp4 a.webm --audio copy", 2, "cannot hold stream 1 (audio, ac3)");
  expect_error("gaso run in.mp4 a.webm --drop audio --codec h264", 2, "cannot hold h264");
  expect_error("gaso run in.mp4 a.mkv --start soon", 2, "--start takes");
  expect_error("gaso run in.mp4 a.mkv -f 'box($size)'", 2, "size");
  expect_error("gaso run in.mp4 a.xyz", 2, "end it in .mkv");
  expect_error("gaso run in.mp4 out.mkv", 1, "add -y");
}

}  // namespace
}  // namespace gaso::test
