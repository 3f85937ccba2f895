// One chain on images of many sizes.
#include <fmt/format.h>

#include <set>
#include <thread>

#include "backend/cuda/compile.hpp"
#include "engine/program_cache.hpp"
#include "engine/program_state.hpp"
#include "gaso/io.hpp"
#include "support/devices.hpp"
#include "support/files.hpp"
#include "support/images.hpp"

namespace gaso::test {
namespace {

using engine::ProgramCache;

using Sizes = OnEveryDevice;
GASO_ON_EVERY_BACK_END(Sizes);

void expect_the_specialised_pixels(Device device, std::string_view chain, std::string_view format,
                                   const std::vector<Size>& sizes) {
  const Pipeline pipeline = Pipeline::parse(chain);
  ProgramCache programs(pipeline, {.device = device, .specialises = false});
  for (const auto [width, height] : sizes) {
    SCOPED_TRACE(fmt::format("{} on {}x{} {}", chain, width, height, format));
    const Image input = noise_image(layout_of(width, height, format), width);
    const Program program = programs.get(input.layout());
    EXPECT_TRUE(program.state().is_general);
    EXPECT_TRUE(identical(program(input), interpret(pipeline, input)));
  }
}

TEST_P(Sizes, AResizeHasTheSameBitsAtEveryRatio) {
  // From one tap to more than are added in turn.
  const std::vector<Size> sizes{{1, 1},     {5, 3},    {24, 24},  {48, 72}, {131, 97},
                                {400, 333}, {701, 40}, {2500, 9}, {9, 2500}};
  for (const char* format : {"rgb8", "gray32f"}) {
    expect_the_specialised_pixels(device(), "resize(24, 24, method=lanczos)", format, sizes);
  }
  expect_the_specialised_pixels(device(), "resize(24, 24, method=area)", "gray16", sizes);
}

TEST_P(Sizes, AResizeByASimpleRatioHasTheSameBits) {
  // Shrinking by 2, 3/2, 4/3, 3 and 8, and enlarging by 3/2, 2, 3 and 4.
  const std::vector<Size> sizes{{768, 12}, {576, 9},  {512, 8},  {1152, 6}, {3072, 6},
                                {256, 4},  {192, 12}, {128, 10}, {96, 6}};
  expect_the_specialised_pixels(device(), "resize(384, 6, method=lanczos)", "yuv420p",
                                {{768, 12}, {576, 8}, {256, 4}, {192, 12}});
  expect_the_specialised_pixels(device(), "resize(384, 6)", "rgb8", sizes);
  expect_the_specialised_pixels(device(), "resize(384, 6, method=bilinear) | flip(x)", "gray16",
                                {{1152, 6}, {256, 4}, {96, 6}});
  expect_the_specialised_pixels(device(), "linearize | resize(384, 6)", "gray8",
                                {{768, 12}, {384, 6}, {256, 4}, {301, 7}});
}

TEST_P(Sizes, GeometryHasTheSameBits) {
  const std::vector<Size> sizes{{64, 48}, {37, 91}, {200, 201}, {641, 30}};
  expect_the_specialised_pixels(
      device(), "gaussian(1) | resize(short=32) | center_crop(30, 30) | flip(both)", "rgb8", sizes);
  expect_the_specialised_pixels(device(), "rotate(180) | letterbox(40, 40)", "nv12", sizes);
}

TEST_P(Sizes, AResizeThatIsCroppedOrPaddedHasTheSameBits) {
  // Whichever comes first is the plan's example, and a plan for shrinking must also enlarge.
  std::vector<Size> sizes{{400, 90}, {131, 97}, {97, 131}, {70, 20}, {5, 9}, {33, 34}};
  for (int turn = 0; turn < 2; ++turn, std::ranges::reverse(sizes)) {
    for (const char* chain : {"resize(short=48) | center_crop(40, 40) | normalize(0.4, 0.2)",
                              "letterbox(90, 70) | cast(f16)"}) {
      expect_the_specialised_pixels(device(), chain, "rgb8", sizes);
    }
  }
}

TEST_P(Sizes, AResizeThatDoesNotWidenItsKernelHasTheSameBits) {
  const std::vector<Size> sizes{{400, 90}, {37, 21}, {90, 40}, {89, 97}, {6, 6}, {3, 200}, {1, 1}};
  for (const char* chain : {"resize(90, 40, method=bilinear, antialias=false)",
                            "resize(90, 40, method=lanczos, antialias=false) | flip(x)",
                            "resize(scale=2.3) | pad(3, 0, 0, 1)"}) {
    expect_the_specialised_pixels(device(), chain, "rgb8", sizes);
  }
  expect_the_specialised_pixels(device(), "linearize | resize(90, 40, antialias=false)", "gray8",
                                sizes);
}

TEST_P(Sizes, SidesOfAnyWidthAreFilledAlike) {
  expect_the_specialised_pixels(device(), "letterbox(300, 20, fill=0.4) | invert", "rgb8",
                                {{300, 20}, {299, 20}, {40, 20}, {1, 20}, {150, 31}, {700, 9}});
}

TEST_P(Sizes, AWindowThatIsWidenedStaysWithinItsRow) {
  std::vector<Size> sizes{{200, 6}};
  for (int width = 17; width < 42; ++width) sizes.push_back({width, 6});
  for (const char* chain : {"resize(16, 4, method=lanczos)", "resize(2, 4, method=lanczos)"})
    expect_the_specialised_pixels(device(), chain, "rgb8", sizes);
}

TEST_P(Sizes, InfinitiesReachOnlyTheirOwnWindow) {
  Image input = noise_image(layout_of(300, 200, "gray32f"), 1);
  write_sample(input, 150, 100, 0, 0, INFINITY);
  const Pipeline pipeline = Pipeline::parse("resize(70, 50, method=bilinear)");
  ProgramCache programs(pipeline, {.device = device(), .specialises = false});
  EXPECT_TRUE(identical(programs.get(input.layout())(input), interpret(pipeline, input)));
}

TEST_P(Sizes, NewSizesNeedNoNewPlan) {
  // The CPU has a plan of its own for enlarging.
  const std::size_t of_a_resize = device() == Device::cpu() ? 2 : 1;
  const std::pair<const char*, std::size_t> cases[] = {
      {"gaussian(1) | resize(short=800, method=lanczos) | unsharp(1)", of_a_resize},
      {"resize(short=256) | center_crop(224, 224) | flip(x) | normalize(0.5, 0.2)", of_a_resize},
      {"letterbox(640, 640) | cast(f16)", of_a_resize},
      {"flip(x) | median(3) | expr('c * c')", 1},
      // The largest of these sizes need more than a float to place a warp's pixels.
      {"equalize | rotate(10, method=bicubic)", 2}};
  for (const auto& [chain, plan_count] : cases) {
    ProgramCache programs(Pipeline::parse(chain), {.device = device(), .specialises = false});
    std::set<std::shared_ptr<const engine::Compiled>> plans;
    for (int step = 0; step < 40; ++step) {
      const Layout layout = layout_of(301 + 143 * step, 150 + 131 * (step * 7 % 40), "rgb8");
      plans.insert(programs.get(layout).state().compiled);
    }
    EXPECT_EQ(plans.size(), plan_count) << chain;
  }
}

TEST_P(Sizes, OneRunnerServesThemAll) {
  const Pipeline pipeline =
      Pipeline::parse("box(3) | resize(scale=0.6) | canny(0.1, 0.2) | pad(1, 2, 3, 4)");
  ProgramCache programs(pipeline, {.device = device(), .specialises = false});
  Runner runner = programs.get(layout_of(50, 40, "gray8")).runner();
  for (const auto [width, height] : {Size{50, 40}, {333, 201}, {333, 201}, {9, 500}, {50, 40}}) {
    const Image input = noise_image(layout_of(width, height, "gray8"), width);
    Image output = allocate(programs.get(input.layout()).output_layout(), device());
    const Image there = copy_to(device(), input);
    runner.run(there, output);
    runner.wait();
    EXPECT_TRUE(identical(copy_to(Device::cpu(), output), interpret(pipeline, input)));
    EXPECT_THAT([&] { runner.run(there, allocate(input.layout(), device()).view()); },
                fails_with<UsageError>("the chain makes it"));
  }
}

TEST_P(Sizes, TheFirstSizeAndOneThatKeepsComingAreSpecialised) {
  ProgramCache programs(Pipeline::parse("flip(x)"), {.device = device()});
  const auto is_general = [&](int width) {
    return programs.get(layout_of(width, 9, "gray8")).state().is_general;
  };
  EXPECT_FALSE(is_general(10));
  for (int call = 0; call < 40; ++call) EXPECT_TRUE(is_general(11 + call % 2));
  EXPECT_FALSE(is_general(10));
  for (int call = 1; call < 16; ++call) EXPECT_TRUE(is_general(11));
  EXPECT_FALSE(is_general(11));
  EXPECT_TRUE(is_general(12));
  EXPECT_FALSE(is_general(11));
}

TEST_P(Sizes, ASizeThatIsRefusedDoesNotHarmTheNext) {
  ProgramCache programs(Pipeline::parse("center_crop(20, 20)"), {.device = device()});
  for (int attempt = 0; attempt < 2; ++attempt) {
    EXPECT_THAT([&] { programs.get(layout_of(10, 30, "gray8")); },
                fails_with<UsageError>("does not fit"));
  }
  EXPECT_EQ(programs.get(layout_of(30, 30, "gray8")).output_layout().width, 20);
}

TEST_P(Sizes, ACacheIsSharedByThreads) {
  const Pipeline pipeline = Pipeline::parse("resize(20, 20) | box(3)");
  ProgramCache programs(pipeline, {.device = device()});
  std::vector<std::jthread> threads(4);
  for (int first = 30; std::jthread & thread : threads) {
    thread = std::jthread([&, start = first++] {
      for (int width = start; width < start + 20; ++width) {
        const Image input = noise_image(layout_of(width, 33, "gray8"), width);
        EXPECT_TRUE(identical(programs.get(input.layout())(input), interpret(pipeline, input)));
      }
    });
  }
}

// They take several pieces of pinned memory: by rows, by parts of a row, and by frames.
TEST_P(Sizes, LargeImagesGoToTheDeviceAndBack) {
  for (const Layout& layout :
       {layout_of(2001, 1500, "rgb8"), layout_of(700'001, 2, "gray32f"),
        layout_of(1, 300'000, "gray8"), layout_of(1281, 1001, "yuv420p", 3)}) {
    const Image input = noise_image(layout, 1);
    const Program program = Pipeline::parse("flip(y)").compile(layout, device());
    ConstView upside_down = input;
    if (layout.format.is_yuv()) {
      EXPECT_TRUE(identical(Pipeline().compile(layout, device())(input), input));
      continue;
    }
    upside_down.planes[0] = {input.view().planes[0].row(layout.height - 1),
                             -input.view().planes[0].row_stride};
    EXPECT_TRUE(identical(program(upside_down), input));
  }
}

TEST_P(Sizes, MemoryFollowsThePixelsWhateverTheShape) {
  const auto bytes_for = [&](int width, int height) {
    return Pipeline::parse("denoise")
        .compile(layout_of(width, height, "gray8"), device())
        .scratch_bytes();
  };
  const std::size_t square = bytes_for(2000, 2000);
  EXPECT_LT(bytes_for(1, 4'000'000), 2 * square);
  EXPECT_LT(bytes_for(4'000'000, 1), 2 * square);
}

TEST(Pipelines, ReadTheirFilesAgainAtEachCall) {
  const TemporaryFolder folder;
  const Image input = noise_image(layout_of(8, 8, "rgb8"), 1);
  const Pipeline pipeline = Pipeline::parse("blend('other.png', 1)", folder.path());
  for (const unsigned seed : {2, 3}) {
    const Image other = noise_image(input.layout(), seed);
    save(other, folder / "other.png");
    EXPECT_TRUE(identical(pipeline(input), other));
  }
}

}  // namespace
}  // namespace gaso::test
