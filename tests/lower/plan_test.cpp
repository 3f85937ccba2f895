#include "backend/cuda/compile.hpp"
#include "backend/cuda/emit.hpp"
#include "backend/cuda/strips.hpp"
#include "base/arithmetic.hpp"
#include "engine/build_graph.hpp"
#include "ir/interpreter.hpp"
#include "lower/coordinates.hpp"
#include "lower/parts.hpp"
#include "support/images.hpp"
#include "support/random.hpp"

namespace gaso::lower {
namespace {

using test::layout_of;

const Target gpu = gpu::target_for({9, 0});
constexpr std::string_view preprocess =
    "convert(rgb32f, chroma=nearest) | resize(960, 540, method=area) | "
    "normalize([.485,.456,.406], [.229,.224,.225]) | planar";

Plan plan_of(std::string_view chain, const Layout& input, const Target& target, bool fuse = true) {
  return make_plan(engine::build_graph(Pipeline::parse(chain), input, {}), target, fuse);
}

TEST(Plan, CurvesOnBytesBecomeOneTable) {
  const auto count = [](std::string_view chain, const char* format, ir::Op op, bool fuse = true) {
    std::ptrdiff_t found = 0;
    for (const Kernel& kernel : plan_of(chain, layout_of(640, 480, format), gpu, fuse).kernels)
      found += std::ranges::count(kernel.phases.back().pixel.code.nodes, op, &ir::Node::op);
    return found;
  };
  constexpr std::string_view curves = "invert | gamma(2.2) | levels(0.1, 0.9) | gamma(0.8)";
  EXPECT_EQ(count(curves, "gray8", ir::Op::table), 1);
  EXPECT_EQ(count(curves, "gray8", ir::Op::to_float), 0);
  EXPECT_EQ(count(curves, "rgb8", ir::Op::table), 3);
  EXPECT_EQ(count(curves, "gray8", ir::Op::table, false), 2);
  for (const char* chain : {"exposure(0.5)", "linearize | gamma(1.2) | delinearize | cast(u8)"}) {
    EXPECT_EQ(count(chain, "rgb8", ir::Op::table), 3) << chain;
    EXPECT_EQ(count(chain, "rgb8", ir::Op::fma), 0) << chain;
  }
  EXPECT_EQ(count("invert | threshold(0.3)", "gray8", ir::Op::table), 0);
  EXPECT_EQ(count("gamma(2.2) | flip(x) | gamma(0.8)", "gray8", ir::Op::table), 2);
}

TEST(Plan, FusedStagesHaveNoBufferBetweenThem) {
  const std::vector<std::pair<std::string_view, const char*>> cases{
      {preprocess, "nv12"},
      {"invert | cast(f32) | normalize(0.5, 0.2) | flip(y) | planar", "rgb8"},
      {"box(3) | invert | separable([1,2,1])", "gray8"},
      {"cast(f32) | resize(2400, 1400) | box(3) | cast(u8)", "gray8"},
      {"threshold(0.5) | erode(15) | invert", "gray8"},
      {"box(15) | normalize(0.4, 0.2) | planar", "rgb8"},
      {"adaptive_threshold(21)", "rgb8"},
  };
  for (const auto& [chain, format] : cases) {
    for (const Target& target : {cpu_target(), gpu}) {
      const Plan plan = plan_of(chain, layout_of(1920, 1080, format), target);
      EXPECT_EQ(plan.kernels.size(), 1) << chain;
      EXPECT_EQ(plan.temporary_bytes, 0) << chain;
    }
  }
}

TEST(Plan, UnfusedFiltersEachHaveAKernelAndShareTwoTemporaries) {
  const Plan plan = plan_of("invert | box(3) | invert | box(5) | invert",
                            layout_of(1024, 100, "gray8"), gpu, false);
  EXPECT_EQ(plan.kernels.size(), 5);
  EXPECT_EQ(plan.temporary_bytes, 2 * 1024 * 100);
}

TEST(Plan, DoesNotFuseWhereHalosWouldSwampTheBlock) {
  EXPECT_GT(
      plan_of("gaussian(40) | gaussian(40)", layout_of(4000, 4000, "rgb32f"), gpu).kernels.size(),
      1);
}

TEST(Plan, ALargeWindowLeavesOutCostlyWorkAndWhatOthersRead) {
  const auto kernels = [](std::string_view chain, bool fuse = true) {
    return plan_of(chain, layout_of(1920, 1080, "gray32f"), gpu, fuse).kernels.size();
  };
  EXPECT_EQ(kernels("invert | erode(15) | invert"), 1);
  EXPECT_EQ(kernels("invert | erode(15) | invert", false), 3);
  EXPECT_EQ(kernels("gamma(2.2) | gamma(1.3) | erode(15)"), 2);
  EXPECT_EQ(kernels("erode(15) | flip(x)"), 2);
  EXPECT_EQ(kernels("erode(15) | output($eroded) | invert"), 2);
}

TEST(Plan, ACpuFusesATurnOnlyWithCheapPointsOrSparseReads) {
  const auto plan = [](std::string_view chain) {
    return plan_of(chain, layout_of(1920, 1080, "rgb32f"), cpu_target());
  };
  const Plan cheap = plan("invert | transpose | flip(x) | cast(u8)");
  ASSERT_EQ(cheap.kernels.size(), 1);
  EXPECT_TRUE(cheap.kernels[0].phases[0].needs_whole_groups);
  EXPECT_EQ(plan("rotate(90) | resize(scale=0.2, method=nearest)").kernels.size(), 1);
  for (const char* chain :
       {"rotate(90) | sobel", "rotate(90) | rotate(9)", "median(3) | transpose"})
    EXPECT_EQ(plan(chain).kernels.size(), 2) << chain;
}

TEST(Plan, ACpuKeepsWholePixelsForAWarp) {
  for (const char* chain : {"gaussian(3) | rotate(9)", "resize(scale=0.4) | rotate(9)"}) {
    const Plan plan = plan_of(chain, layout_of(1920, 1080, "rgb8"), cpu_target());
    EXPECT_EQ(plan.kernels.back().buffers.front().pixel_bytes(), 3) << chain;
  }
}

TEST(Plan, ACpusLastBlockFillsItsVectors) {
  for (const int width : {769, 1537, 1603, 3090}) {
    const Plan plan =
        plan_of("median(3) | gaussian(1)", layout_of(width, 500, "gray8"), cpu_target());
    EXPECT_GT((width - 1) % plan.kernels.back().block.width, 128) << width;
  }
}

TEST(Plan, AGpusTemporariesFollowThePixelsWhateverTheShape) {
  const auto bytes_for = [](int width, int height) {
    return plan_of("denoise", layout_of(width, height, "gray8"), gpu).temporary_bytes;
  };
  EXPECT_LT(bytes_for(1, 4'000'000), 2 * bytes_for(2000, 2000));
  EXPECT_LT(bytes_for(4'000'000, 1), 2 * bytes_for(2000, 2000));
}

TEST(Plan, DoesNotSumAWholePictureOnOneCore) {
  const Plan plan = plan_of("autocontrast", layout_of(4000, 3000, "rgb8"), cpu_target());
  EXPECT_GT(plan.kernels.front().grid.height, 8);
}

TEST(Plan, UsesNoTilesWhoseAddressesWouldOverflow) {
  setenv("GASO_MAX_PIXELS", "1T", 1);
  const auto tile_bytes = [](int height) {
    return plan_of("resize(scale=0.9)", layout_of(8000, height, "gray32f"), gpu)
        .kernels.at(0)
        .tile_bytes;
  };
  EXPECT_GT(tile_bytes(1000), 0);
  EXPECT_EQ(tile_bytes(16'000'000), 0);
}

TEST(Plan, OneKernelServesEverySize) {
  for (const char* chain :
       {"box(3)", "gaussian(2, border=symmetric) | median(3)", R"x(expr("c * c"))x"}) {
    const auto source = [&](int width, int height) {
      return gpu::emit_cuda(plan_of(chain, layout_of(width, height, "rgb8"), gpu).kernels.at(0));
    };
    EXPECT_EQ(source(640, 480), source(4001, 3003)) << chain;
  }
}

TEST(Plan, PacksSmallIntegersTwoToARegister) {
  const Plan plan = plan_of("median(3)", layout_of(640, 480, "gray8"), gpu);
  const ir::Function& code = plan.kernels.at(0).phases.at(0).group.code;
  EXPECT_GT(std::ranges::count(code.nodes, ir::Op::min_pair, &ir::Node::op), 0);
  for (ir::Id id = 0; id < code.size(); ++id) {
    EXPECT_FALSE(code[id].op == ir::Op::min && code.bounds[id].within(0, 255)) << "a lone sample";
  }
}

std::ptrdiff_t count_of(ir::Op op, const Phase& phase) {
  return std::ranges::count(phase.group.code.nodes, op, &ir::Node::op);
}

TEST(Plan, AWalkSumsEachRowAcrossOnceAndKeepsOnlyPartialSums) {
  const Plan plan = plan_of("gaussian(2)", layout_of(640, 480, "gray8"), gpu);
  const Phase& phase = plan.kernels.at(0).phases.at(0);
  ASSERT_TRUE(phase.slides);
  EXPECT_EQ(phase.pixel.warm_up, 12);
  EXPECT_EQ(count_of(ir::Op::dot_pair, phase), 7 * phase.shape.width);
  EXPECT_EQ(std::ranges::count(phase.pixel.code.nodes, ir::Op::previous, &ir::Node::op), 12);
}

TEST(Plan, WalksWhereArithmeticAndNotMemoryIsTheLimit) {
  const auto slides = [](const char* chain, const char* format) {
    return plan_of(chain, layout_of(640, 480, format), gpu).kernels.at(0).phases.back().slides;
  };
  EXPECT_TRUE(slides("harris", "gray8"));
  EXPECT_TRUE(slides("unsharp(1)", "rgba8"));
  EXPECT_FALSE(slides("separable([1,4,6,4,1])", "rgba8"));
}

TEST(Plan, AGroupsPixelsShareOneLoop) {
  for (const Kernel& kernel : plan_of("gaussian(12)", layout_of(640, 480, "gray16"), gpu).kernels) {
    for (const Phase& phase : kernel.phases) {
      EXPECT_GT(phase.shape.width * phase.shape.height, 4);
      EXPECT_LE(count_of(ir::Op::loop, phase), 1);
      EXPECT_EQ(count_of(ir::Op::read, phase), 0) << "a load of one sample";
    }
  }
}

TEST(Parts, LeaveOutTheBlocksThatACropDrops) {
  const auto first_part = [](std::string_view chain) {
    const Plan plan = plan_of(chain, layout_of(4000, 3000, "gray8"), gpu, false);
    std::vector<Part> parts(plan.kernels.size());
    EXPECT_EQ(find_parts(plan, Binding(plan), {}, parts), plan.crops_temporaries);
    return parts.at(0);
  };
  const auto [columns, rows] = first_part("invert | crop(1500, 1000, 640, 480)");
  EXPECT_TRUE(columns.begin <= 1500 && columns.end >= 2140 && columns.size() < 2000);
  EXPECT_TRUE(rows.begin <= 1000 && rows.end >= 1480 && rows.size() < 600);
  for (const char* chain : {"invert | equalize | crop(0, 0, 8, 8)", "invert | flip(y)"}) {
    EXPECT_EQ(first_part(chain)[0].size(), 4000) << chain;
    EXPECT_EQ(first_part(chain)[1].size(), 3000) << chain;
  }
}

TEST(Strips, CoverTheImageInWholeWaves) {
  for (const auto [width, height, frames] :
       {std::array{8192, 8192, 1}, {1920, 1080, 1}, {224, 224, 5000}, {9, 1, 1}}) {
    const Plan plan = plan_of("gaussian(2)", layout_of(width, height, "gray8", frames), gpu);
    const Kernel& kernel = plan.kernels.at(0);
    constexpr int slots = 396;
    const gpu::Strips strips =
        gpu::fit_strips(kernel, kernel.grid.width, {0, height}, frames, slots);
    const int block_height = kernel.block.height / kernel.phases[0].shape.height * strips.height;
    EXPECT_GE(strips.block_rows.end * block_height, height);
    EXPECT_LT((strips.block_rows.end - 1) * block_height, height);
    const int blocks = strips.block_rows.end * kernel.grid.width * frames;
    if (height > 1) {
      EXPECT_GT(blocks, 0.85 * round_up(blocks, slots)) << width;
    }
  }
}

TEST(Coordinate, ReachAndInsideAgreeWithTheInterpreter) {
  for (unsigned seed = 0; seed < 500; ++seed) {
    test::Random random(seed);
    ir::Builder builder;
    ir::Value value = builder.x() * random.between(-4, 4);
    value = value + random.between(-30, 30);
    value = floor_div(value, random.between(1, 4));
    const ir::Function function = builder.finish(ir::Values{value + random.between(-9, 60)});
    const Coordinate coordinate = coordinate_of(function, function.results[0], 0);
    ASSERT_TRUE(coordinate.regular());
    const Span inside = coordinate.inside({0, 40}, 50);
    ir::Interpreter interpreter(function, {}, {});
    for (int x = 0; x < 40; ++x) {
      const int at = static_cast<int>(interpreter.run(x, 0)[0]);
      ASSERT_EQ(coordinate.reach({x, x + 1}).low, at) << seed;
      ASSERT_EQ(x >= inside.begin && x < inside.end, at >= 0 && at < 50) << seed;
    }
  }
}

TEST(Coordinate, TheSpanAfterABorderHoldsEveryPixelRead) {
  using enum ir::Border;
  for (unsigned seed = 0; seed < 2000; ++seed) {
    test::Random random(seed);
    const ir::Border border = random.pick({clamp, symmetric, reflect101, wrap});
    const int extent = random.between(1, 12);
    const int low = random.between(-30, 30);
    const int high = low + random.between(0, 9);
    const Span span = after_border({low, high}, border, extent);
    for (int position = low; position <= high; ++position) {
      const int read = ir::apply_border(border, position, extent);
      ASSERT_TRUE(read >= span.begin && read < span.end) << seed;
    }
  }
}

}  // namespace
}  // namespace gaso::lower
