#include "engine/devices.hpp"
#include "gaso/video.hpp"

#include "image/samples.hpp"
#include "support/devices.hpp"
#include "support/files.hpp"
#include "support/images.hpp"

namespace gaso {
namespace {

using test::identical;

class Streams : public test::OnEveryDevice {
 protected:
  const Image clip = noise_image(test::layout_of(38, 22, "yuv420p", 20), 1);
};
GASO_ON_EVERY_BACK_END(Streams);

std::vector<TimedFrame> all_of(std::string_view chain, const ConstView& clip, Device device,
                               int step) {
  FrameStream stream = Pipeline::parse(chain).stream({.rate = {30, 1}, .device = device});
  std::vector<TimedFrame> all;
  for (int first = 0; first < clip.layout.frames; first += step)
    std::ranges::move(stream.push(frames_of(clip, first, step)), std::back_inserter(all));
  std::ranges::move(stream.flush(), std::back_inserter(all));
  return all;
}

TEST_P(Streams, PassOnTheFramesThatFpsChooses) {
  const std::vector<TimedFrame> all = all_of("flip(x) | fps(10) | box(3)", clip, device(), 4);
  ASSERT_EQ(all.size(), 7);
  for (int index = 0; index < 7; ++index) {
    EXPECT_DOUBLE_EQ(all[index].time, index * 0.1);
    EXPECT_TRUE(
        identical(all[index].image, test::interpret(Pipeline::parse("flip(x) | box(3)"),
                                                    frames_of(clip.view(), 3 * index + 1))));
  }
}

TEST_P(Streams, GiveTheSameFramesHoweverTheyArePushed) {
  if (const std::string problem = engine::problem_with(Device::cpu()); !problem.empty())
    GTEST_SKIP() << problem;
  for (const char* chain :
       {"inverse_telecine | text('{frame}')", "deinterlace(rate=field, ahead=true) | fps(45)"}) {
    const std::vector<TimedFrame> whole = all_of(chain, clip, Device::cpu(), 20);
    const std::vector<TimedFrame> singly = all_of(chain, clip, device(), 1);
    ASSERT_EQ(singly.size(), whole.size());
    EXPECT_GE(whole.size(), 16);
    for (std::size_t index = 0; index < whole.size(); ++index) {
      EXPECT_EQ(singly[index].time, whole[index].time);
      EXPECT_TRUE(identical(singly[index].image, whole[index].image)) << chain << index;
    }
  }
}

TEST_P(Streams, AreTheOnlyWayToChangeTime) {
  EXPECT_THAT([&] { Pipeline::parse("fps(10)").compile(clip.layout(), device()); },
              test::fails_with<UsageError>("pipeline.stream()"));
}

TEST_P(Streams, GoIntoAFileAndComeBackByNumber) {
  const test::TemporaryFolder folder;
  VideoWriter writer(folder / "a.y4m", {.rate = {50, 1}});
  writer.write(copy_to(device(), clip));
  EXPECT_TRUE(writer.close().empty());
  Video video(folder / "a.y4m");
  EXPECT_EQ(video.size(), 20);
  EXPECT_DOUBLE_EQ(video.time(10), 0.2);
  const std::array<std::int64_t, 2> wanted{17, 3};
  const Image batch =
      copy_to(Device::cpu(), video.read(wanted, Pipeline::parse("flip(y)"), device()));
  for (int place = 0; place < 2; ++place) {
    EXPECT_TRUE(
        identical(frames_of(batch.view(), place),
                  test::interpret(Pipeline::parse("flip(y) | convert(rgb8)"),
                                  frames_of(clip.view(), static_cast<int>(wanted[place])))));
  }
  EXPECT_THAT([&] { video[20]; }, test::fails_with<UsageError>("no frame 20"));
}

}  // namespace
}  // namespace gaso
