#include "engine/pace.hpp"

#include "engine/program_cache.hpp"
#include "engine/staging.hpp"
#include "image/samples.hpp"
#include "support/devices.hpp"
#include "support/images.hpp"

namespace gaso::test {
namespace {

// Rows come only when they are awaited, and leave as soon as they are said to be there.
class Trickle final : public engine::Pace {
 public:
  Trickle(const Program& program, const ConstView& input)
      : input_(input),
        from_(copy_to(program.device(), noise_image(input.layout, 7))),
        to_(copy_to(program.device(), noise_image(program.output_layout(), 8))),
        result_(program.output_layout()) {
    Runner runner = program.runner();
    engine::run_at_pace(runner, from_, to_, {}, *this);
  }

  const Image& result() const { return result_; }
  // When the first rows left.
  std::int64_t rows_come_early() const { return come_early_; }

  int steps() const override { return 9; }
  std::int64_t await_input(std::int64_t rows) override {
    copy_rows(input_, from_, come_, rows);
    return come_;
  }
  void has_output(std::int64_t rows) override {
    if (gone_ == 0) come_early_ = come_;
    copy_rows(to_, result_, gone_, rows);
  }

 private:
  static void copy_rows(const ConstView& from, const View& to, std::int64_t& done,
                        std::int64_t end) {
    const std::int64_t height = from.layout.height;
    while (done < std::min(end, height * from.layout.frames)) {
      const int frame = static_cast<int>(done / height);
      const int top = static_cast<int>(done % height);
      const int rows = static_cast<int>(std::min(height - top, end - done));
      copy(rows_of(frames_of(from, frame), top, rows), rows_of(frames_of(to, frame), top, rows));
      done += rows;
    }
  }

  ConstView input_;
  Image from_;
  Image to_;
  Image result_;
  std::int64_t come_ = 0;
  std::int64_t gone_ = 0;
  std::int64_t come_early_ = 0;
};

class Paces : public OnEveryDevice {
 protected:
  // The share of the input that had come when the first of the result left.
  static double check(const std::string& chain, const Layout& layout, bool specialises = true) {
    const Image input = noise_image(layout);
    const Program program = engine::ProgramCache(Pipeline::parse(chain),
                                                 {.device = device(), .specialises = specialises})
                                .get(layout);
    const Trickle trickle(program, input);
    EXPECT_TRUE(
        identical(trickle.result(), copy_to(Device::cpu(), program(copy_to(device(), input)))))
        << chain;
    return 1.0 * static_cast<double>(trickle.rows_come_early()) / layout.height / layout.frames;
  }
};
GASO_ON_EVERY_BACK_END(Paces);

TEST_P(Paces, LetTheTopOfAResultLeaveBeforeTheInputHasAllCome) {
  const Layout tall = layout_of(203, 2511, "rgb8");
  for (const char* chain :
       {"invert", "gaussian(2)", "unsharp(1) | resize(90, -1, method=lanczos)", "gaussian(12)",
        "box(41)", "resize(scale=1.7) | dither(3)", "pad(3, 200, 5, 300) | sobel | planar"}) {
    EXPECT_LT(check(chain, tall), 0.5) << chain;
  }
  EXPECT_LT(check("resize(short=90) | unsharp(1)", tall, false), 0.5);
  EXPECT_LT(check("planar | median(3)", layout_of(203, 2511, "gray32f")), 0.5);
}

TEST_P(Paces, WaitForWhatAChainReadsFromFarAway) {
  for (const char* chain :
       {"flip(y) | box(3)", "rotate(7)", "box(5, border=wrap)", "gaussian(2) | equalize | box(3)",
        "crop(9, 700, 99, 50)", "gaussian(12) | box(41) | gaussian(20) | erode(25)"}) {
    check(chain, layout_of(203, 1511, "rgb8"));
  }
  check("convert(rgb8)", layout_of(202, 1510, "nv12"));
}

TEST_P(Paces, TakeABatchAFewFramesAtATime) {
  EXPECT_LT(check("flip(y) | equalize | resize(40, 30) | dither(3)", layout_of(70, 50, "rgb8", 20)),
            0.2);
  EXPECT_LT(check("gaussian(12)", layout_of(70, 50, "yuv420p", 20), false), 0.2);
  EXPECT_EQ(check("denoise", layout_of(70, 50, "gray8", 5)), 1);
}

TEST_P(Paces, ServeLargeImagesInHostMemory) {
  for (const Layout& layout : {layout_of(1921, 1081, "rgb8"), layout_of(641, 481, "yuv420p", 9),
                               layout_of(3'000'001, 1, "gray8")}) {
    const Program program = Pipeline::parse("flip(x) | gaussian(1)").compile(layout, device());
    Image input = noise_image(layout);
    const Image expected = copy_to(Device::cpu(), program(copy_to(device(), input)));
    EXPECT_TRUE(identical(program(input), expected));
    if (device() == Device::cpu()) continue;
    Runner runner = program.runner();
    engine::Staging(program, {}).run(runner, input, input);
    EXPECT_TRUE(identical(input, expected));
  }
}

}  // namespace
}  // namespace gaso::test
