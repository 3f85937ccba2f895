// A `$name` gives what the constant gives, and a list gives what its images give one at a time.
#include <fmt/format.h>

#include "allocations.hpp"
#include "engine/build_graph.hpp"
#include "graph/evaluate.hpp"
#include "support/devices.hpp"
#include "support/images.hpp"

namespace gaso::test {
namespace {

using Numbers = std::vector<double>;
using Calls = OnEveryDevice;
GASO_ON_EVERY_BACK_END(Calls);

Layout list_of(std::string_view format, int most) {
  return {any_size, any_size, Format::parse(format), most};
}

Image interpreted_for_any_size(std::string_view chain, const ConstView& image) {
  const graph::Graph general = engine::build_graph(Pipeline::parse(chain), image.layout, {}, {},
                                                   nullptr, {graph::Sizes::general});
  return graph::evaluate(general, image);
}

// The accuracy that docs/filters.md promises, between two results.
testing::AssertionResult alike(const ConstView& actual, const ConstView& expected) {
  if (!same_shape(actual.layout, expected.layout)) return identical(actual, expected);
  const SampleType type = actual.layout.format.type;
  const double tolerance = !is_float(type) ? 1 : type == SampleType::f16 ? 1e-3 : 1e-5;
  const Numbers found = samples_of(actual);
  const Numbers wanted = samples_of(expected);
  double drift = 0;
  for (std::size_t i = 0; i < found.size(); ++i) {
    drift += found[i] - wanted[i];
    if (std::abs(found[i] - wanted[i]) <= tolerance) continue;
    return testing::AssertionFailure() << found[i] << " is not " << wanted[i] << " at " << i;
  }
  if (std::abs(drift) <= 2 + 0.02 * found.size() * tolerance) return testing::AssertionSuccess();
  return testing::AssertionFailure() << "the errors add up to " << drift;
}

TEST(AChance, IsCopiedIntoItsVariable) {
  Chance chance(5, 2, 9);
  const std::vector<Variable> variables{chance};
  chance = Chance(6);
  EXPECT_TRUE(std::ranges::equal(variables[0].numbers(), Chance(5, 2, 9).numbers()));
}

TEST(AnImageOfAnySize, IsResizedAsAtItsOwn) {
  for (const char* format : {"gray8", "gray16", "gray32f"}) {
    for (const Size size : {Size{1, 1}, {12, 9}, {24, 18}, {48, 36}, {61, 7}, {5, 83}, {4001, 2}}) {
      const Image image = noise_image(layout_of(size.width, size.height, format));
      for (const char* method : {"nearest", "bilinear", "bicubic", "lanczos", "area",
                                 "bilinear, false", "lanczos, false"}) {
        const std::string chain = fmt::format("resize(24, 18, {})", method);
        const Image expected = interpret(Pipeline::parse(chain), image);
        EXPECT_TRUE(identical(interpreted_for_any_size(chain, image), expected))
            << describe(image.layout()) << " through " << chain;
      }
    }
  }
}

TEST(AnImageOfAnySize, KeepsItsPlacesOnALongSide) {
  const Image image = noise_image(layout_of(65535, 1, "gray32f"));
  for (const char* chain : {"resize(65521, 1, nearest)", "resize(50001, 1, bilinear)"}) {
    EXPECT_TRUE(identical(interpreted_for_any_size(chain, image),
                          interpret(Pipeline::parse(chain), image)));
  }
}

TEST(AnImageOfAnySize, GoesThroughOtherChainsAsAtItsOwn) {
  Image image = noise_image(layout_of(53, 31, "rgba8"));
  image.tags().alpha = Alpha::straight;
  for (const char* chain :
       {"resize(short=20) | center_crop(17, 15)", "resize(-1, 40) | crop(9, 3, 20, 20)",
        "letterbox(30, 30, fill=0.2)", "letterbox(70, 20)", "center_crop(10, 8)",
        "convert(gray16) | invert | crop(3, 4, 40, 20) | resize(9, 9)",
        "warp_affine([[1, 0.2, -4], [0, 1, 3]], 60, 40, bicubic, fill=1)"}) {
    EXPECT_TRUE(
        identical(interpreted_for_any_size(chain, image), interpret(Pipeline::parse(chain), image)))
        << chain;
  }
}

TEST(AVariable, GivesWhatItsConstantGives) {
  const Image image = noise_image(layout_of(40, 30, "rgb8"));
  for (const auto& [form, value] : std::initializer_list<std::pair<const char*, double>>{
           {"crop({0}, {0}, 20, 10)", 7},
           {"crop(3, 2, {0}, {0}) | resize(16, 16)", 25},
           {"center_crop({0}, 9) | resize(16, 16)", 25},
           {"resize({0}, -2) | center_crop(16, 16)", 29},
           {"resize(scale={0}) | center_crop(16, 16)", 0.7},
           {"rotate({0}, expand=false)", -33},
           {"rotate({0}, expand=false)", 180},
           {"gaussian({0}, radius=5, border=reflect101)", 1.7},
           {"gaussian({0}, radius=2)", 0}}) {
    const auto chain = [form = form](const auto& given) {
      return Pipeline::parse(fmt::format(fmt::runtime(form), given));
    };
    EXPECT_TRUE(
        alike(interpret(chain("$v"), image, {{"v", value}}), interpret(chain(value), image)))
        << form;
  }
}

TEST(AVariable, ChoosesWhetherToFlip) {
  for (const char* format : {"rgb8", "nv12"}) {
    const Image image = noise_image(layout_of(9, 6, format));
    const Pipeline maybe = Pipeline::parse("flip(both, when=$f)");
    EXPECT_TRUE(identical(interpret(maybe, image, {{"f", 0}}), image));
    EXPECT_TRUE(identical(interpret(Pipeline::parse("flip(x, false)"), image), image));
    EXPECT_TRUE(identical(interpret(maybe, image, {{"f", 1}}),
                          interpret(Pipeline::parse("flip(both)"), image)));
  }
}

TEST(AVariable, IsCheckedAtEachCall) {
  const Image batch = noise_image(layout_of(8, 8, "gray8", 2));
  const auto refuses = [&](const char* chain, const Numbers& values, const std::string& message) {
    EXPECT_THAT([&] { Pipeline::parse(chain)(batch, {{"v", values}}); },
                fails_with<UsageError>(message));
  };
  refuses("gamma($v)", {0}, "gamma: g must be a number from 0.01 to 100, but $v is 0");
  refuses("flip(x, $v)", {1, 2}, "image 1: flip: when must be true or false, but $v is 2");
  refuses("crop($v, 0, 4, 4)", {-1}, "a whole number from 0");
  refuses("crop($v, 0, 4, 4)", {0.5}, "a whole number from 0");
  refuses("crop($v, 0, 4, 4)", {4, 5},
          "image 1: crop: the rectangle does not fit in its 8x8 input");
  refuses("crop($v, 0, 4, 4)", {1, 2, 3}, "a value for each of 2 images takes 2");
  refuses("resize($v, 4) | crop(0, 0, 2, 2)", {0}, "cannot be 0");
  refuses("resize($v, -1) | crop(0, 0, 2, 2)", {-1}, "only one side");
  refuses("resize(scale=$v) | crop(0, 0, 2, 2)", {1e9}, "a side can be at most 16777216");
  refuses("normalize(0, $v)", {0}, "cannot divide");
  refuses("levels($v, 1)", {1}, "must differ");
  refuses("rotate($v, expand=false)", {NAN}, "finite");
  refuses("gamma($v) | warp_affine($v)", {1}, "use two names");
}

TEST(ASizeThatVaries, MustBeSettledByTheEnd) {
  const auto refuses = [](const char* chain, const std::string& message,
                          const Layout& layout = list_of("rgb8", 4)) {
    EXPECT_THAT([&] { engine::build_graph(Pipeline::parse(chain), layout, {}); },
                fails_with<UsageError>(message));
  };
  for (const char* chain : {"invert", "gaussian(1)", "expr('uv.x')", "output($a) | resize(4, 4)",
                            "resize(short=9) | invert", "convert(nv12)", "crop(0, 0, $w, 4)",
                            "warp_affine($m)", "resize(8, 8) | crop(0, 0, $w, 4) | clahe(1)"}) {
    refuses(chain, "bring it to one size");
  }
  refuses("crop(0, 0, $w, 4)", "put convert(rgb8) before it", layout_of(8, 8, "nv12"));
  refuses("rotate($a)", "add expand=false");
}

TEST_P(Calls, TakeNewSizesAndCountsWithoutAllocating) {
  const Pipeline pipeline =
      Pipeline::parse("crop($x, 0, $w, 19) | resize(32, 24) | flip(x, $f) | normalize(0.5, 0.25)");
  const Program program = pipeline.compile(list_of("rgb8", 5), device());
  EXPECT_LE(program.launches(), 3);
  Runner runner = program.runner();
  const Image whole = copy_to(device(), noise_image(layout_of(400, 300, "rgb8")));
  Image output = allocate(program.output_layout(), device());
  std::vector<ConstView> images(5, whole);
  const Numbers flips{1, 0, 0, 1, 1};
  const auto run_often = [&] {
    for (int call = 0; call < 100; ++call) {
      const std::size_t count = 1 + call % 5;
      images[count - 1].layout.width = 300 + call;
      View part = output;
      part.layout.frames = static_cast<int>(count);
      runner.run(std::span(images).first(count), part,
                 {{"x", 1.0 * call}, {"w", 1 + 2.0 * call}, {"f", std::span(flips).first(count)}});
    }
  };
  run_often();  // Threads start on first use, and scratch memory grows.
  EXPECT_EQ(count_allocations(run_often), 0);
  runner.wait();
  const Image expected = pipeline(images, {{"x", 99}, {"w", 199}, {"f", flips}});
  EXPECT_TRUE(identical(copy_to({}, output), copy_to({}, expected)));
}

TEST_P(Calls, ForAnySizeTakeABatchToo) {
  const Pipeline pipeline = Pipeline::parse("center_crop(4, 3)");
  const Program program = pipeline.compile(list_of("gray8", 4), device());
  const Image batch = noise_image(layout_of(9, 7, "gray8", 3));
  EXPECT_TRUE(identical(program(batch), interpret(pipeline, batch)));
}

TEST_P(Calls, RefuseListsThatDoNotFit) {
  const Pipeline pipeline = Pipeline::parse("center_crop(4, 4)");
  const Program program = pipeline.compile(list_of("gray8", 2), device());
  Runner runner = program.runner();
  const auto image = [](int width, int height, const char* format = "gray8", int frames = 1) {
    return allocate(layout_of(width, height, format, frames), device());
  };
  const Image good = image(5, 5);
  Image output = image(4, 4, "gray8", 2);
  const auto refuses = [&](const std::vector<ConstView>& images, const std::string& message) {
    EXPECT_THAT([&] { runner.run(images, output); }, fails_with<UsageError>(message));
  };
  ConstView inside = output;
  inside.layout.frames = 1;
  refuses({}, "compiled for 1 to 2");
  refuses({good, good, good}, "compiled for 1 to 2");
  refuses({good}, "the output is 2 x 4x4 gray8, but the program needs 4x4 gray8");
  refuses({good, image(5, 5, "rgb8")}, "image 1: the input is 5x5 rgb8");
  refuses({good, image(5, 5, "gray8", 2)}, "image 1: the input is 2 x 5x5");
  refuses({good, image(3, 5)}, "image 1: center_crop: the rectangle does not fit in its 3x5");
  refuses({good, inside}, "overlaps");
  const std::vector<ConstView> one{good};
  EXPECT_THAT([&] { pipeline.compile(good.layout(), device())(one); },
              fails_with<UsageError>("any_size"));
}

}  // namespace
}  // namespace gaso::test
