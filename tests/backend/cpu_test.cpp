// What only the CPU's back end has. Code for older processors runs on this one too.
#include <gtest/gtest.h>

#include <map>

#include "agreement.hpp"
#include "engine/build_graph.hpp"
#include "engine/program_state.hpp"
#include "support/devices.hpp"
#include "support/images.hpp"

#if defined(GASO_CPU) && defined(__x86_64__)
#include "backend/cpu/backend.hpp"
#include "backend/cpu/fingerprint.hpp"
#include "backend/cpu/jit.hpp"
#endif

namespace gaso::test {
namespace {

using OlderProcessor = testing::TestWithParam<int>;
INSTANTIATE_TEST_SUITE_P(, OlderProcessor, testing::Values(2, 3), [](const auto& instance) {
  return instance.param == 2 ? "sse4" : "avx2";
});

TEST_P(OlderProcessor, AgreesWithTheInterpreter) {
#if defined(GASO_CPU) && defined(__x86_64__)
  const bool avx2 = GetParam() == 3;
  if (avx2 && cpu::Processor::host().vector_bytes < 32) GTEST_SKIP() << "this processor lacks AVX2";
  const auto backend =
      cpu::make_backend({"x86-64-v" + std::to_string(GetParam()), "", avx2 ? 32 : 16, avx2, avx2});
  for (unsigned seed = 0; seed < seeds(16); ++seed)
    expect_random_chain_agrees(backend, 1000 + seed, true);
  for (unsigned seed = 0; seed < seeds(6); ++seed)
    expect_random_operations_agree(backend, 1000 + seed);
  // Only a kernel for many sizes loops over a resize's taps.
  const Image input = noise_image(layout_of(331, 97, "rgb8"), 1);
  for (const char* chain : {"resize(70, 20) | center_crop(50, 16)", "letterbox(400, 150)"}) {
    const Pipeline pipeline = Pipeline::parse(chain);
    const auto variants = std::make_shared<engine::Variants>(pipeline, CompileOptions{}, backend);
    const Program program =
        engine::program_of(variants->find(input.layout()), variants, input.layout());
    EXPECT_TRUE(identical(program(input), interpret(pipeline, input))) << chain;
  }
#else
  GTEST_SKIP() << "this build has no CPU back end for x86-64";
#endif
}

TEST(Lanes, FitANarrowImage) {
#if defined(GASO_CPU) && defined(__x86_64__)
  const cpu::Processor processor = cpu::Processor::host();
  for (const int width : {12, 28, 50}) {
    const graph::Graph graph =
        engine::build_graph(Pipeline::parse("median(3)"), layout_of(width, 20, "gray8"), {});
    const lower::Kernel kernel = lower::make_plan(graph, lower::cpu_target(), true).kernels.at(0);
    for (const lower::Phase& phase : kernel.phases)
      EXPECT_LE(cpu::lanes_for(kernel, phase, processor), width);
  }
#else
  GTEST_SKIP() << "this build has no CPU back end for x86-64";
#endif
}

TEST(Fingerprints, AreEqualOnlyForEqualCode) {
#if defined(GASO_CPU) && defined(__x86_64__)
  const cpu::Processor processor = cpu::Processor::host();
  const auto backend = cpu::make_backend(processor);
  std::map<std::string, std::string> code_of;
  for (const char* chain :
       {"box(21)", "box(23)", "clahe", "deband", "convert(yuv420p) | resize(90, 50)",
        "erode(15) | flip(x) | rotate(10, border=wrap)", "expr('texture(image, uv * uv)')"}) {
    const Pipeline pipeline = Pipeline::parse(chain);
    engine::Variants variants(pipeline, CompileOptions{}, backend);
    int repeats = 0;
    for (const Size size : {Size{300, 200}, {302, 204}, {256, 256}, {304, 202}, {1030, 40}}) {
      const auto compiled = variants.find(layout_of(size.width, size.height, "rgb8"));
      for (const lower::Kernel& kernel : compiled->plan.kernels) {
        if (kernel.task) continue;
        std::string fingerprints;
        for (const lower::Phase& phase : kernel.phases)
          fingerprints += cpu::fingerprint_of(kernel, phase, processor);
        const std::string code = cpu::emit_llvm({.kernels = {kernel}}, processor);
        const auto [known, is_new] = code_of.try_emplace(fingerprints, code);
        EXPECT_TRUE(known->second == code) << chain;
        repeats += is_new ? 0 : 1;
      }
    }
    EXPECT_GE(repeats, 2) << chain;
  }
#else
  GTEST_SKIP() << "this build has no CPU back end for x86-64";
#endif
}

}  // namespace
}  // namespace gaso::test
