// What the engine promises of filters that read earlier frames.
#include "graph/history.hpp"
#include "allocations.hpp"
#include "support/clips.hpp"
#include "support/devices.hpp"
#include "support/images.hpp"

namespace gaso::test {
namespace {

using History = OnEveryDevice;
GASO_ON_EVERY_BACK_END(History);

// One runner takes the whole clip, `batch` frames at a time.
Image run_in_batches(Runner& runner, const Program& program, const ConstView& clip) {
  const int batch = program.input_layout().frames;
  const int rate = program.output_layout().frames / batch;
  Layout layout = program.output_layout();
  layout.frames = rate * clip.layout.frames;
  const Image input = copy_to(program.device(), clip);
  Image output = allocate(layout, program.device());
  for (int first = 0; first < clip.layout.frames; first += batch) {
    runner.run(frames_of(input.view(), first, batch),
               frames_of(output.view(), rate * first, rate * batch));
  }
  runner.wait();
  return copy_to(Device::cpu(), output);
}

TEST_P(History, ResultsDoNotDependOnTheBatches) {
  // More frames than are counted, with one history at each rate.
  const Image clip = moving_clip(layout_of(21, 10, "gray8", 21), 3);
  const Pipeline pipeline =
      Pipeline::parse("deinterlace | flip(y) | deinterlace(field) | flip(y) | deinterlace");
  const Image expected = interpret(pipeline, clip);
  ASSERT_EQ(expected.layout().frames, 42);
  for (const int batch : {1, 3, 21}) {
    const Program program = pipeline.compile(layout_of(21, 10, "gray8", batch), device());
    Runner runner = program.runner();
    EXPECT_TRUE(identical(run_in_batches(runner, program, clip), expected)) << batch;
  }
}

TEST_P(History, IsForgottenByResetAndNotSharedBetweenRunners) {
  const Image clip = moving_clip(layout_of(21, 10, "gray8", 4), 3);
  const Program program =
      Pipeline::parse("denoise(0.05)").compile(layout_of(21, 10, "gray8", 2), device());
  Runner runner = program.runner();
  const Image first = run_in_batches(runner, program, clip);
  Runner other = program.runner();
  EXPECT_TRUE(identical(run_in_batches(other, program, clip), first));
  EXPECT_FALSE(identical(run_in_batches(runner, program, clip), first));
  runner.reset();
  EXPECT_TRUE(identical(run_in_batches(runner, program, clip), first));
}

TEST_P(History, TakesVariablesAndFurtherImagesAtTheInputsRateWithoutAllocating) {
  const Image clip = moving_clip(layout_of(21, 10, "gray8", 3), 3);
  const Pipeline pipeline = Pipeline::parse(
      "invert | output($negative) | deinterlace(field) | levels(0, $white) | blend($other)");
  const Program program =
      pipeline.compile(clip.layout(), device(), {.inputs = {{"other", clip.layout()}}});
  ASSERT_EQ(program.further_outputs().size(), 1);
  const std::vector<double> whites{1, 0.7, 2};
  const Image input = copy_to(device(), clip);
  Image negative = allocate(program.further_outputs().at("negative"), device());
  Image output = allocate(program.output_layout(), device());
  Runner runner = program.runner();
  const auto once = [&] {
    runner.reset();
    runner.run(input, output,
               {{"white", whites}, {"other", input.view()}, {"negative", negative.view()}});
    runner.wait();
  };
  once();
  EXPECT_EQ(count_allocations(once), 0);

  EXPECT_TRUE(
      identical(copy_to(Device::cpu(), negative), interpret(Pipeline::parse("invert"), clip)));
  const Image fields = interpret(Pipeline::parse("invert | deinterlace(field)"), clip);
  const Image actual = copy_to(Device::cpu(), output);
  for (int field = 0; field < 6; ++field) {
    const Image expected = Pipeline::parse("levels(0, $white) | blend($other)")(
        copy_to(device(), frames_of(fields.view(), field, 1)).view(),
        {{"white", whites[field / 2]}, {"other", frames_of(input.view(), field / 2, 1)}});
    EXPECT_TRUE(identical(frames_of(actual.view(), field, 1), copy_to(Device::cpu(), expected)))
        << field;
  }
}

TEST(HistoryAtTwoRates, GivesTheFasterOneWhicheverComesFirst) {
  const Image clip = moving_clip(layout_of(9, 6, "gray8", 3), 3);
  const std::string both = "keep(frames) | deinterlace(field) | keep(fields) | ";
  EXPECT_TRUE(identical(
      interpret(Pipeline::parse(both + "use(frames) | blend(fields, 1, difference)"), clip),
      interpret(Pipeline::parse(both + "blend(frames, 1, difference)"), clip)));
}

TEST(HistoryOfAList, IsRefused) {
  const Layout any = layout_of(any_size, any_size, "gray8", 4);
  EXPECT_THAT([&] { Pipeline::parse("resize(8, 8) | denoise").compile(any, Device::cpu()); },
              fails_with<UsageError>("not a list"));
}

}  // namespace
}  // namespace gaso::test
