#include "jobs/frames/pump.hpp"

#include <atomic>

#include "base/error.hpp"
#include "engine/pieces.hpp"
#include "frames.hpp"
#include "support/devices.hpp"

namespace gaso::jobs {
namespace {

using test::fails_with;
using test::identical;
using test::layout_of;
using test::noise_at;
using testing::ElementsAre;
using testing::HasSubstr;

class Pump : public test::OnEveryDevice {
 protected:
  void run_through(std::string_view text, test::NoiseReader& reader,
                   const PumpOptions& options = {}) {
    const VideoChain chain(Pipeline::parse(text), reader.stream());
    pump(reader, chain, *make_lane(device(), [](std::string_view, double) {}), writer, options);
  }

  const Layout small = layout_of(37, 21, "yuv420p");
  test::KeepingWriter writer;
};
GASO_ON_EVERY_BACK_END(Pump);

TEST_P(Pump, GivesEachFrameWhatTheChainMakesOfIt) {
  for (const char* format : {"yuv420p", "p010", "rgb8"}) {
    const Layout layout = layout_of(37, 21, format);
    test::NoiseReader reader(std::vector(20, layout));
    writer = {};
    run_through("flip(x) | box(3)", reader);
    ASSERT_EQ(writer.images.size(), 20);
    for (int time = 0; time < 20; ++time) {
      EXPECT_EQ(writer.times[time], time);
      EXPECT_TRUE(identical(
          writer.images[time],
          test::interpret(Pipeline::parse("flip(x) | box(3)"), noise_at(layout, time).view)));
    }
  }
}

TEST_P(Pump, KeepsTheOutputsLayoutWhenTheInputsChanges) {
  const Layout larger = layout_of(64, 48, "yuv420p");
  test::NoiseReader reader({small, larger, layout_of(37, 21, "yuv444p10"), small});
  std::vector<std::string> notes;
  run_through("resize(20, 10)", reader, {.note = [&](const auto& note) { notes.push_back(note); }});
  ASSERT_EQ(writer.images.size(), 4);
  for (const Image& image : writer.images) EXPECT_EQ(describe(image.layout()), "20x10 yuv420p");
  EXPECT_TRUE(identical(writer.images[1], test::interpret(Pipeline::parse("resize(20, 10)"),
                                                          noise_at(larger, 1).view)));
  EXPECT_THAT(notes, ElementsAre(HasSubstr("changes from 37x21 yuv420p to 64x48 yuv420p")));
}

TEST_P(Pump, ResizesFirstWhenTheChainNoLongerFits) {
  const Layout tiny = layout_of(8, 8, "yuv420p");
  test::NoiseReader reader({small, tiny});
  run_through("crop(4, 4, 30, 16)", reader);
  EXPECT_TRUE(identical(writer.images.at(1),
                        test::interpret(Pipeline::parse("resize(37, 21) | crop(4, 4, 30, 16)"),
                                        noise_at(tiny, 1).view)));
}

TEST_P(Pump, RetimesFramesEvenAcrossAChangeOfSize) {
  std::vector layouts(10, small);
  layouts.resize(20, layout_of(64, 48, "yuv420p"));
  test::NoiseReader reader(layouts);
  run_through("fps(50) | resize(20, 10)", reader);
  ASSERT_EQ(writer.images.size(), 40);
  for (int time = 0; time < 40; ++time) {
    EXPECT_EQ(writer.times[time], time);
    EXPECT_TRUE(identical(writer.images[time],
                          test::interpret(Pipeline::parse("resize(20, 10)"),
                                          noise_at(layouts[time / 2], time / 2).view)));
  }
}

TEST_P(Pump, ReadsOnlyAFewFramesAhead) {
  test::NoiseReader reader(std::vector(200, small));
  std::atomic<std::int64_t> read = 0;
  std::int64_t lead = 0;
  reader.before_read = [&](std::int64_t index) { read = index; };
  writer.before_write = [&](std::int64_t index) { lead = std::max(lead, read - index); };
  run_through("flip(x)", reader);
  EXPECT_EQ(writer.images.size(), 200);
  EXPECT_LE(lead, 8);
}

TEST_P(Pump, WritesWhatWasReadBeforeAFailure) {
  test::NoiseReader reader(std::vector(20, small));
  reader.before_read = [](std::int64_t index) {
    if (index == 7) fail("unreadable");
  };
  EXPECT_THAT([&] { run_through("flip(x)", reader); }, fails_with("unreadable"));
  EXPECT_EQ(writer.images.size(), 7);
}

TEST_P(Pump, StopsReadingWhenWritingFails) {
  test::NoiseReader reader(std::vector(200, small));
  std::atomic<std::int64_t> read = 0;
  reader.before_read = [&](std::int64_t index) { read = index; };
  writer.before_write = [](std::int64_t index) {
    if (index == 3) fail("full");
  };
  EXPECT_THAT([&] { run_through("flip(x)", reader); }, fails_with("full"));
  EXPECT_LE(read, 12);
}

TEST(CopyForUpload, CopiesEveryRowWhateverTheStrides) {
  for (const Layout& layout : {layout_of(37, 9, "yuv420p"), layout_of(1501, 1000, "rgb8", 2),
                               layout_of(1'500'001, 2, "gray8")}) {
    for (const int alignment : {1, 32}) {
      const Image from = noise_image(layout, 1);
      std::vector<std::byte> memory(aligned_size(layout, alignment));
      const View to = aligned_view(memory.data(), layout, Device::cpu(), alignment);
      engine::copy_for_upload(from, to);
      EXPECT_TRUE(identical(to, from));
    }
  }
}

}  // namespace
}  // namespace gaso::jobs
