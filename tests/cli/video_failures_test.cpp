// Whatever goes wrong with a video, no file is harmed and no work is lost.
#include <netinet/in.h>
#include <sys/socket.h>

#include <csignal>

#include "video_shell.hpp"

namespace gaso::test {
namespace {

using testing::AllOf;
using testing::HasSubstr;

class VideoFailure : public VideoCli {
 protected:
  void expect_partial(const Outcome& outcome, const std::string& type, int least_frames) const {
    SCOPED_TRACE(type + ": " + outcome.err);
    EXPECT_EQ(read_file(work / ("out." + type)), "old");
    EXPECT_GE(frame_count("out.partial." + type), least_frames);
  }

  // Feeds 200 frames down a pipe that then stays open, and sends the signal once some are written.
  Outcome signalled(std::string_view signal, const std::string& type) const {
    work.write("out." + type, "old");
    return shell(
        fmt::format("rm -f pipe; mkfifo pipe; env --default-signal gaso run -y - out.{1} < pipe & "
                    "exec 3> pipe; gaso run noise:64x64x200:yuv420p - >&3; "
                    "for try in $(seq 1000); do "
                    "  [ $(stat -c %s out.partial.{1} 2> /dev/null || echo 0) -gt 200000 ] && "
                    "break; sleep 0.02; "
                    "done; kill -{0} $!; wait $!",
                    signal, type));
  }

  void spoil_middle_of(std::string_view name) const {
    std::string bytes = read_file(work / name);
    bytes.replace(bytes.size() / 2, 40, 40, '\x5A');
    work.write(name, bytes);
  }
};

TEST_F(VideoFailure, AnInterruptLeavesAPlayablePartialFile) {
  for (const char* type : {"mkv", "mp4", "y4m"}) {
    const Outcome outcome = signalled("INT", type);
    EXPECT_EQ(outcome.status, 128 + SIGINT);
    EXPECT_THAT(outcome.err, HasSubstr("interrupted; what was written is in 'out.partial."));
    expect_partial(outcome, type, 25);
    output_of(fmt::format("ffmpeg -v warning -i out.partial.{} -f null -", type));
  }
}

TEST_F(VideoFailure, SoDoesAKill) {
  for (const char* type : {"mkv", "mp4", "y4m"}) expect_partial(signalled("KILL", type), type, 25);
}

// A limit on the size of files stands in for a full disk.
TEST_F(VideoFailure, SoDoesAFullDisk) {
  for (const std::string type : {"mkv", "mp4", "y4m"}) {
    work.write("out." + type, "old");
    const Outcome outcome =
        shell(fmt::format("ulimit -f 600; gaso run -y noise:64x64x400:yuv420p out.{}", type));
    EXPECT_EQ(outcome.status, 1);
    EXPECT_THAT(outcome.err, AllOf(HasSubstr("larger than"), HasSubstr("out.partial." + type)));
    expect_partial(outcome, type, 25);
  }
}

TEST_F(VideoFailure, SoDoesAnInputThatIsCutOff) {
  for (const std::string type : {"mkv", "mp4", "avi", "y4m"}) {
    make("in." + type, 2, type == "y4m" ? "-an" : "-movflags faststart");
    const std::string whole = read_file(work / ("in." + type));
    work.write("cut." + type, whole.substr(0, whole.size() * 2 / 3));
    work.write("out." + type, "old");
    const Outcome outcome = shell(fmt::format("gaso run -y cut.{0} out.{0}", type));
    EXPECT_EQ(outcome.status, 1);
    EXPECT_THAT(outcome.err, HasSubstr("is cut off after"));
    expect_partial(outcome, type, 15);
  }
  make("late-index.mp4", 1);
  const Outcome half_an_index =
      shell("truncate -s -900 late-index.mp4; gaso run late-index.mp4 half.mkv");
  EXPECT_THAT(half_an_index.err, HasSubstr("cut off"));
  EXPECT_FALSE(exists("half.mkv"));
  shell("truncate -s -3000 late-index.mp4");
  expect_error("gaso run late-index.mp4 new.mkv", 1, "cannot read 'late-index.mp4'");
}

TEST_F(VideoFailure, DamageIsReportedAndTheFileFinished) {
  for (const char* codec : {"libx264 -qp 5", "ffv1 -level 3", "mpeg4 -q 1"}) {
    SCOPED_TRACE(codec);
    make("in.mkv", 2, fmt::format("-an -g 10 -c:v {}", codec));
    spoil_middle_of("in.mkv");
    const Outcome outcome = shell("rm -f out.mkv; gaso run in.mkv out.mkv");
    EXPECT_EQ(outcome.status, 1);
    EXPECT_THAT(outcome.err, AllOf(HasSubstr("is damaged near "), HasSubstr("is finished")));
    EXPECT_EQ(packet_times("out.mkv", "v").back(), 1.96);
    EXPECT_FALSE(exists("out.partial.mkv"));
  }
  const std::string only_copy = read_file(work / "in.mkv");
  EXPECT_THAT(shell("gaso run -y in.mkv in.mkv").err, HasSubstr("is not replaced"));
  EXPECT_EQ(read_file(work / "in.mkv"), only_copy);
  EXPECT_TRUE(exists("in.partial.mkv"));
}

TEST_F(VideoFailure, TheOutputMayBeTheInput) {
  make("in.mp4", 1);
  const std::string flipped = samples("in.mp4", "-vf vflip");
  expect_error("gaso run in.mp4 in.mp4", 1, "add -y");
  output_of("gaso run -y in.mp4 in.mp4 -f 'flip(y)' --crf 0");
  EXPECT_EQ(samples("in.mp4"), flipped);
  output_of("mv in.mp4 a.partial.mp4; gaso run a.partial.mp4 a.mp4 --crf 0");
  EXPECT_EQ(samples("a.partial.mp4"), flipped);
  EXPECT_FALSE(exists("in.partial.mp4") || exists("a.partial-2.mp4"));
}

TEST_F(VideoFailure, ANameIsNeverAProtocolOrAPattern) {
  make("in.mp4", 0.2);
  for (const char* name : {"pipe:1.mkv", "concat:in.mp4|in.mkv", "file:x.mkv", "50% 動画 %d.MKV"}) {
    output_of(
        fmt::format("gaso run in.mp4 '{0}' --crf 0 && gaso run -y '{0}' back.mkv --crf 0", name));
    EXPECT_TRUE(exists(name)) << name;
    EXPECT_EQ(samples("back.mkv"), samples("in.mp4")) << name;
  }
}

TEST_F(VideoFailure, NothingButTheNamedFileIsOpened) {
  const Descriptor server(socket(AF_INET, SOCK_STREAM | SOCK_NONBLOCK, 0));
  sockaddr_in address{.sin_family = AF_INET, .sin_addr = {htonl(INADDR_LOOPBACK)}};
  socklen_t size = sizeof address;
  auto* generic = reinterpret_cast<sockaddr*>(&address);
  if (bind(server.get(), generic, size) != 0) GTEST_SKIP() << "there is no loopback interface";
  ASSERT_EQ(listen(server.get(), 8), 0);
  getsockname(server.get(), generic, &size);
  const std::string url = fmt::format("http://127.0.0.1:{}/a.ts", ntohs(address.sin_port));

  make("a.ts", 0.2);
  work.write("hls.mp4",
             "#EXTM3U\n#EXT-X-TARGETDURATION:1\n#EXTINF:1,\n" + url + "\n#EXT-X-ENDLIST\n");
  work.write("concat.mp4", "ffconcat version 1.0\nfile a.ts\n");
  expect_error("gaso run hls.mp4 out.mkv", 1, "playlist");
  expect_error("gaso run concat.mp4 out.mkv", 1, "playlist");
  expect_error(fmt::format("gaso run {} out.mkv", url), 1, "no such file");
  expect_error(fmt::format("gaso run a.ts {}", url), 1, "folder does not exist");
  EXPECT_FALSE(Descriptor(accept(server.get(), nullptr, nullptr)));
}

// These need no FFmpeg.
using Y4mCli = CliOnDevice;
INSTANTIATE_TEST_SUITE_P(, Y4mCli, testing::Values("cpu", "cuda"),
                         [](const auto& device) { return device.param; });

TEST_P(Y4mCli, GoesDownAPipeAsItDoesIntoAFile) {
  output_of("gaso run noise:45x31x30:yuv422p10 in.y4m");
  output_of(run("in.y4m once.y4m -f 'flip(y)'"));
  output_of("cat in.y4m | " + run("- - -f 'flip(y)' | ") + run("- - -f 'flip(y)' > twice.y4m"));
  EXPECT_NE(read_file(work / "once.y4m"), read_file(work / "in.y4m"));
  EXPECT_EQ(read_file(work / "twice.y4m"), read_file(work / "in.y4m"));
  EXPECT_THAT(shell(run("in.y4m /dev/null -f 'flip(y)' --stats")).err,
              AllOf(HasSubstr("30 frames in"), HasSubstr("decode"), HasSubstr("filter"),
                    HasSubstr("encode"), HasSubstr("filtered on " + GetParam())));
}

TEST_P(Y4mCli, AClosedPipeEndsTheRun) {
  const Outcome outcome = shell("(" + run("noise:640x480x100000:yuv420p - -f 'flip(y)'") +
                                "; echo status $? >&2) | head -c 9");
  EXPECT_EQ(outcome.out, "YUV4MPEG2");
  EXPECT_THAT(outcome.err, AllOf(HasSubstr("the reader closed the pipe"), HasSubstr("status 1")));
}

TEST_F(Cli, WithoutItsModuleGasoSaysWhatNeedsFfmpeg) {
  // The module is sought beside the lowest library, or beside a program that has none.
  const std::string alone = fmt::format(
      "bin=$(dirname \"$(command -v gaso)\"); cp \"$bin/gaso\" \"$bin\"/libgaso_cuda.so.* '{0}' "
      "2>/dev/null; LD_LIBRARY_PATH='{0}':$bin '{0}/gaso' run noise:8x8x2:yuv420p ",
      scratch.path().string());
  output_of(alone + "out.y4m");
  expect_error(alone + "out.mkv", 1, "needs FFmpeg's libraries");
}

TEST_F(VideoCli, AColourCodeThatMeansNothingCountsAsNone) {
  make("a.mp4", 0.08,
       "-an -c:v mpeg4 -color_primaries bt709 -color_trc bt709 -movflags write_colr");
  std::string file = read_file(work / "a.mp4");
  ASSERT_THAT(file, testing::HasSubstr("nclx"));
  work.write("a.mp4", file.replace(file.rfind("nclx") + 4, 4, "\x01\xCD\x01\xCD"));
  const Tags tags = video::open_reader(work / "a.mp4")->stream().layout.tags;
  EXPECT_EQ(tags.primaries, Primaries::unspecified);
  EXPECT_EQ(tags.transfer, Transfer::unspecified);
}

TEST_F(VideoCli, AnAbsurdTimeIsDamage) {
  make("a.mkv", 0.12, R"(-an -c:v ffv1 -vf 'setpts=PTS+eq(N\,2)*5e9/TB' -fps_mode passthrough)");
  const auto reader = video::open_reader(work / "a.mkv");
  EXPECT_THAT(reader->video::Reader::index().times, testing::ElementsAre(0, 40, 80));
  EXPECT_THAT(reader->problems().damage, testing::Contains(testing::HasSubstr("absurd")));
}

}  // namespace
}  // namespace gaso::test
