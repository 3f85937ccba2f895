// What the real compiler makes of the emitted CUDA. No GPU is needed.
#include "backend/cuda/compile.hpp"
#include "backend/cuda/inspect.hpp"
#include "engine/build_graph.hpp"
#include "support/images.hpp"
#include "support/random.hpp"

namespace gaso::gpu {
namespace {

using test::layout_of;

class Nvrtc : public testing::TestWithParam<std::string> {
 protected:
  void SetUp() override {
    if (const auto problem = cuda::why_no_nvrtc()) GTEST_SKIP() << *problem;
  }

  static std::vector<Inspection> compile(const std::string& chain, const Layout& input) {
    const auto architecture = cuda::Architecture::parse(GetParam());
    const graph::Graph graph =
        engine::build_graph(Pipeline::parse(chain), input, DiskCache::from_environment());
    std::vector<Inspection> compiled;
    for (const lower::Kernel& kernel :
         lower::make_plan(graph, target_for(architecture), true).kernels) {
      compiled.push_back(inspect(kernel, architecture));
    }
    return compiled;
  }
};

INSTANTIATE_TEST_SUITE_P(, Nvrtc, testing::Values("sm_75", "sm_90", "sm_120"),
                         [](const auto& instance) { return instance.param; });

TEST_P(Nvrtc, StencilsMoveSixteenBytesAtATimeWithoutSpills) {
  const std::vector<std::pair<std::string, const char*>> cases{{"box(3, round=down)", "gray8"},
                                                               {"separable([1,4,6,4,1])", "rgba8"},
                                                               {"median(3)", "gray16"},
                                                               {"gaussian(0.6)", "gray32f"}};
  for (const auto& [chain, format] : cases) {
    const Inspection kernel = compile(chain, layout_of(1920, 1080, format)).at(0);
    EXPECT_EQ(kernel.resources.stack_bytes, 0) << chain;
    EXPECT_EQ(kernel.widest_load, 16) << chain;
    EXPECT_EQ(kernel.widest_store, 16) << chain;
  }
}

TEST_P(Nvrtc, PassesOverTheWholeImageDoNotSpill) {
  const std::vector<std::pair<std::string, const char*>> cases{
      {"equalize", "rgb8"}, {"threshold(otsu)", "gray16"}, {"stats", "rgb8"},
      {"stats", "rgba32f"}, {"integral", "gray16f"},       {"canny(0.2, 0.6)", "gray8"}};
  for (const auto& [chain, format] : cases) {
    int widest_load = 0;
    for (const Inspection& kernel : compile(chain, layout_of(1920, 1080, format))) {
      EXPECT_EQ(kernel.resources.stack_bytes, 0) << chain;
      widest_load = std::max(widest_load, kernel.widest_load);
    }
    EXPECT_GE(widest_load, chain == "integral" ? 8 : 16) << chain;
  }
}

// The assembler may choose to spill a few words, to fit one more block on a multiprocessor.
TEST_P(Nvrtc, RandomChainsFitInRegisters) {
  for (unsigned seed = 0; seed < 6; ++seed) {
    const auto [layout, chain] = test::random_case(2000 + seed);
    for (const Inspection& kernel : compile(chain, layout)) {
      EXPECT_LE(kernel.resources.stack_bytes, 32) << chain;
    }
  }
}

}  // namespace
}  // namespace gaso::gpu
