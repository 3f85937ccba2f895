#include "base/files.hpp"
#include "base/error.hpp"
#include "frames.hpp"
#include "gaso/io.hpp"
#include "pictures/write.hpp"
#include "support/files.hpp"

#define GASO_NEED_FFMPEG() \
  if (const auto why = why_no_ffmpeg()) GTEST_SKIP() << "FFmpeg's libraries: " << *why

namespace gaso::video {
namespace {

namespace fs = std::filesystem;
using test::fails_with;
using test::identical;
using test::layout_of;
using test::noise_at;

class VideoFiles : public testing::Test {
 protected:
  std::unique_ptr<Writer> written(std::string_view name, const Stream& stream, int frames,
                                  const WriteOptions& options = {}) const {
    std::unique_ptr<Writer> writer = open_writer(folder / name, stream, options);
    for (int time = 0; time < frames; ++time) writer->write(noise_at(stream.layout, time));
    return writer;
  }

  static void expect_frames(Reader& reader, const Layout& layout, int first, int end) {
    for (int time = first; time < end; ++time) {
      const std::optional<Frame> frame = reader.read();
      ASSERT_TRUE(frame) << time;
      EXPECT_TRUE(identical(frame->view, noise_at(layout, time).view)) << time;
    }
    EXPECT_FALSE(reader.read());
  }

  const Stream small{.layout = layout_of(5, 3, "yuv420p")};
  test::TemporaryFolder folder;
};

TEST_F(VideoFiles, Y4mKeepsSamplesAndWhatItsHeaderHolds) {
  for (const char* format : {"yuv420p", "yuv422p", "yuv444p", "yuv420p10", "yuv422p12", "yuv444p16",
                             "gray8", "gray16"}) {
    SCOPED_TRACE(format);
    Stream stream{.layout = layout_of(7, 5, format), .frame_rate = {30000, 1001}};
    stream.layout.tags.pixel_aspect = {10, 11};
    stream.layout.tags.range = Range::full;
    stream.layout.tags.field_order = FieldOrder::bottom_first;
    written("a.y4m", stream, 3)->finish();
    const auto reader = open_reader(folder / "a.y4m");
    EXPECT_EQ(reader->stream().layout, stream.layout);
    EXPECT_EQ(reader->stream().frame_rate, stream.frame_rate);
    EXPECT_EQ(reader->stream().layout.tags.pixel_aspect, stream.layout.tags.pixel_aspect);
    EXPECT_EQ(reader->stream().frames, 3);
    expect_frames(*reader, stream.layout, 0, 3);
    EXPECT_FALSE(reader->problems().cut_off);
  }
}

TEST_F(VideoFiles, Y4mWithoutColoursIsCentred420AndFramesMayHaveParameters) {
  const auto reader = open_reader(folder.write("a", "YUV4MPEG2 W2 H2 Xnew\nFRAME Ip\nabcdef"));
  EXPECT_EQ(reader->stream().layout.tags.siting, Siting::center);
  EXPECT_EQ(read_sample(reader->read()->view, 0, 0, 2), 'f');
}

TEST_F(VideoFiles, Y4mCutAnywhereIsAnErrorOrReported) {
  written("a.y4m", small, 2)->finish();
  const std::string whole = read_file(folder / "a.y4m");
  const std::size_t one_frame = whole.size() - packed_size(small.layout) - 6;
  for (std::size_t size = 9; size < whole.size(); ++size) {
    const fs::path cut = folder.write("cut.y4m", whole.substr(0, size));
    if (size < one_frame) {
      EXPECT_THAT([&] { open_reader(cut); }, fails_with("cut off")) << size;
      continue;
    }
    const auto reader = open_reader(cut);
    expect_frames(*reader, small.layout, 0, 1);
    EXPECT_EQ(reader->problems().cut_off, size > one_frame) << size;
  }
}

TEST_F(VideoFiles, Y4mHeadersAreChecked) {
  for (const char* fields : {"W0 H2", "W2", "W-2 H2", "W2 H99999999999", "W2 H2 C999", "W2 H2 F25",
                             "W2 H2 C420p32f", "W16777216 H16777216"}) {
    const fs::path file = folder.write("a", fmt::format("YUV4MPEG2 {}\nFRAME\nabcdef", fields));
    EXPECT_THAT([&] { open_reader(file); }, fails_with("cannot read")) << fields;
  }
}

TEST_F(VideoFiles, APartialFileNeverReplacesAnother) {
  folder.write("a.y4m", "old");
  EXPECT_EQ(written("a.y4m", small, 2)->keep_partial(), folder / "a.partial.y4m");
  EXPECT_EQ(written("a.y4m", small, 1)->keep_partial(), folder / "a.partial-2.y4m");
  EXPECT_EQ(written("a.y4m", small, 0)->keep_partial(), "");
  EXPECT_FALSE(fs::exists(folder / "a.partial-3.y4m"));
  EXPECT_EQ(read_file(folder / "a.y4m"), "old");
  expect_frames(*open_reader(folder / "a.partial.y4m"), small.layout, 0, 2);
}

TEST_F(VideoFiles, StartAndFramesPickARange) {
  const Stream stream{.layout = layout_of(16, 16, "yuv420p")};
  written("a.y4m", stream, 100)->finish();
  expect_frames(*open_reader(folder / "a.y4m", {.start = 3, .frames = 4}), stream.layout, 75, 79);
  GASO_NEED_FFMPEG();
  written("a.mkv", stream, 100, {.codec = "ffv1"})->finish();
  expect_frames(*open_reader(folder / "a.mkv", {.start = 3, .frames = 4}), stream.layout, 75, 79);
  expect_frames(*open_reader(folder / "a.mkv", {.start = 3.85}), stream.layout, 97, 100);
}

TEST_F(VideoFiles, ALosslessCodecKeepsSamplesAndTags) {
  GASO_NEED_FFMPEG();
  for (const char* format : {"yuv420p", "yuv422p10", "yuv444p16", "gray8", "gray16", "rgbp16"}) {
    SCOPED_TRACE(format);
    Stream stream{.layout = layout_of(33, 17, format)};
    Tags& tags = stream.layout.tags;
    if (stream.layout.format.is_yuv()) tags = {.matrix = Matrix::bt2020, .range = Range::full};
    tags.transfer = Transfer::hlg;
    tags.primaries = Primaries::display_p3;
    written("a.mkv", stream, 3, {.codec = "ffv1"})->finish();
    const auto reader = open_reader(folder / "a.mkv");
    EXPECT_EQ(reader->stream().layout, stream.layout);
    expect_frames(*reader, stream.layout, 0, 3);
  }
}

TEST_F(VideoFiles, FramesAreDecodedIntoThePreferredMemory) {
  GASO_NEED_FFMPEG();
  // The decoder's threads have begun the first ones before the reader is told.
  constexpr int frames = 40;
  const Stream stream{.layout = layout_of(33, 17, "yuv422p10")};
  written("a.mkv", stream, frames, {.codec = "ffv1"})->finish();
  const auto reader = open_reader(folder / "a.mkv");
  const MemoryPool pool;
  reader->prefer_memory(pool);
  std::vector<Frame> held;
  while (const std::optional<Frame> frame = reader->read()) held.push_back(*frame);
  ASSERT_EQ(held.size(), frames);
  for (int time = 0; time < frames; ++time) {
    EXPECT_TRUE(identical(held[time].view, noise_at(stream.layout, time).view)) << time;
  }
  for (int plane = 0; plane < 3; ++plane) {
    EXPECT_TRUE(pool.has_lent(held.back().view.planes[plane].row(16)));
  }
}

Image saved_and_loaded(const Image& image, const fs::path& path) {
  save(image, path, {.quality = 100});
  return load(path);
}

TEST_F(VideoFiles, LosslessStillsComeBackUnchanged) {
  GASO_NEED_FFMPEG();
  for (const char* name : {"a.bmp", "a.qoi", "a.dpx"}) {
    for (const char* wanted : {"rgb8", "rgba8", "rgb16"}) {
      const Format format = pictures::medium_for(layout_of(13, 9, wanted), name).format;
      const Image image = noise_image({13, 9, format});
      EXPECT_TRUE(identical(saved_and_loaded(image, folder / name), image))
          << name << ' ' << wanted;
    }
  }
}

TEST_F(VideoFiles, AGifKeepsFewColoursExactlyAndManyOnAverage) {
  GASO_NEED_FFMPEG();
  const Image few = noise_image(layout_of(16, 16, "rgb8"));
  EXPECT_TRUE(identical(saved_and_loaded(few, folder / "few.gif"), few));

  Image ramp(layout_of(64, 64, "rgb8"));
  for (int at = 0; at < 64 * 64; ++at) {
    for (int c = 0; c < 3; ++c) {
      write_sample(ramp, at % 64, at / 64, c, 0, c == 0 ? at % 64 * 4 : at / 64 * 2 * c);
    }
  }
  const std::vector<double> before = test::samples_of(ramp);
  const std::vector<double> after = test::samples_of(saved_and_loaded(ramp, folder / "ramp.gif"));
  double bias = 0, distance = 0;
  for (std::size_t i = 0; i < before.size(); ++i) {
    bias += after[i] - before[i];
    distance += std::abs(after[i] - before[i]);
  }
  EXPECT_LT(std::abs(bias) / before.size(), 0.2);
  EXPECT_LT(distance / before.size(), 5);
}

TEST(Noise, AFrameAloneIsThatFrameOfTheBatch) {
  for (const char* format : {"yuv420p", "yuv422p10", "rgb16f"}) {
    const Image batch = noise_image(layout_of(5, 3, format, 9));
    const Layout one = layout_of(5, 3, format);
    for (int frame = 0; frame < 9; ++frame) {
      EXPECT_TRUE(identical(noise_frame(batch.layout(), frame),
                            packed_view(batch.view().planes[0].row(0, frame), one)));
    }
  }
}

TEST(MemoryPool, LendsABlockAgainOnceItIsBack) {
  const MemoryPool pool;
  std::shared_ptr<void> first = pool.take(100);
  const void* address = first.get();
  const std::shared_ptr<void> second = pool.take(100);
  EXPECT_NE(second.get(), address);
  first.reset();
  EXPECT_EQ(pool.take(100).get(), address);
  EXPECT_FALSE(pool.has_lent(address));
  const auto* bytes = static_cast<const std::byte*>(second.get());
  EXPECT_TRUE(pool.has_lent(bytes));
  EXPECT_TRUE(pool.has_lent(bytes + 99));
  EXPECT_FALSE(pool.has_lent(bytes + 100));
  EXPECT_FALSE(MemoryPool().has_lent(bytes));
}

}  // namespace
}  // namespace gaso::video
