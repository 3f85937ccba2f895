// The interpreter is the reference for every schedule and back end.
#include "agreement.hpp"

#include "engine/backends.hpp"
#include "engine/build_graph.hpp"
#include "host_cuda.hpp"
#include "support/images.hpp"

namespace gaso::test {
namespace {

// The second parameter splits the seeds, so that the parts can run side by side.
class Agreement : public testing::TestWithParam<std::tuple<std::string, unsigned>> {
 protected:
  static constexpr unsigned parts = 4;

  void SetUp() override {
    const std::string& name = std::get<0>(GetParam());
    if (name == "cuda_on_host") {
      if (!has_host_compiler()) GTEST_SKIP() << "there is no C++ compiler";
      backend = host_cuda_backend();
      return;
    }
    const Device device = Device::parse(name);
    if (const std::string problem = engine::problem_with(device); !problem.empty())
      GTEST_SKIP() << problem;
    backend = engine::backend_for(device);
  }

  static unsigned part() { return std::get<1>(GetParam()); }

  BackendPointer backend;
};

INSTANTIATE_TEST_SUITE_P(, Agreement,
                         testing::Combine(testing::Values("cpu", "cuda", "cuda_on_host"),
                                          testing::Range(0U, 4U)),
                         [](const auto& instance) {
                           return std::get<0>(instance.param) + "_" +
                                  std::to_string(std::get<1>(instance.param));
                         });

TEST_P(Agreement, RandomChainsFusedAndUnfused) {
  for (unsigned seed = part(); seed < seeds(48); seed += parts) {
    expect_random_chain_agrees(backend, seed, true);
    expect_random_chain_agrees(backend, seed, false);
  }
}

TEST_P(Agreement, RandomOperations) {
  for (unsigned seed = part(); seed < seeds(16); seed += parts)
    expect_random_operations_agree(backend, seed);
}

TEST_P(Agreement, ChainsOverManyBlocks) {
  const std::vector<std::pair<Layout, std::string>> cases{
      {layout_of(1100, 70, "gray8"), "box(3, round=down)"},
      {layout_of(300, 70, "rgba8"), "separable([1,4,6,4,1])"},
      {layout_of(1100, 40, "gray8"), "median(3)"},
      {layout_of(640, 24, "nv12", 2),
       "convert(rgb32f, chroma=nearest) | resize(320, 12, method=area) | normalize(0.4, 0.2) | "
       "planar"},
      {layout_of(1700, 70, "gray16"),
       "gaussian(2, border=reflect101) | median(3) | box(5, border=zero)"},
      {layout_of(300, 70, "rgb8"),
       "resize(600, 140, method=lanczos) | gaussian(1.5) | convolve([[-1,3,-1]])"},
      {layout_of(1700, 140, "gray32f"), "flip(both) | gaussian(1) | resize(613, 77)"},
      {layout_of(13000, 3, "graya8"), "box(3, border=wrap) | crop(3, 1, 12900, 2)"},
  };
  for (std::size_t index = part(); index < cases.size(); index += parts) {
    const auto& [layout, chain] = cases[index];
    SCOPED_TRACE(chain);
    expect_agreement(backend, engine::build_graph(Pipeline::parse(chain), layout, {}),
                     noise_image(layout));
  }
}

}  // namespace
}  // namespace gaso::test
