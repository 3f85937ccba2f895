// Every way of running a network, against the definition of its steps.
#include <algorithm>
#include <cmath>

#include "backend/cuda/inspect.hpp"
#include "backend/cuda/network/loaded_network.hpp"
#include "base/cores.hpp"
#include "engine/devices.hpp"
#include "gaso/cuda/copy.hpp"
#include "gaso/cuda/module.hpp"
#include "image/memory.hpp"
#include "network/merge.hpp"
#include "network/winograd.hpp"
#include "random_network.hpp"
#include "support/images.hpp"
#include "tasks/network/runner.hpp"

namespace gaso::test {
namespace {

using gpu::TensorCores;
using network::Network;
using Samples = std::vector<double>;

constexpr std::int64_t no_limit = std::int64_t{1} << 40;
constexpr std::int64_t little_memory = 6000;

Network made_fast(Network network) {
  network.is_fast = true;
  return network;
}

// As a share of the largest value that is expected.
double worst_error(const Samples& actual, const Samples& expected) {
  double worst = actual.size() == expected.size() ? 0 : INFINITY;
  double largest = 1;
  for (std::size_t i = 0; i < std::min(actual.size(), expected.size()); ++i) {
    worst = std::isnan(actual[i]) ? INFINITY : std::max(worst, std::abs(actual[i] - expected[i]));
    largest = std::max(largest, std::abs(expected[i]));
  }
  return worst / largest;
}

// A last bit may tip the rounding to a half.
double tolerance_of(const Network& network) {
  const auto rounds = [&](const network::Step& step) { return network[step.result].holds_halves; };
  return std::ranges::any_of(network.steps, rounds) ? 2e-3 : 1e-5;
}

Samples on_host(const tasks::HostNetwork& runner, const Network& network) {
  verify(network);
  std::vector<Image> images = sources_for(network);
  images.push_back(noise_image(result_layout(network, 1)));
  std::vector<tasks::Plane> planes(images.size());
  std::ranges::transform(images, planes.begin(),
                         [](Image& image) { return image.view().planes[0]; });
  const std::shared_ptr<void> scratch = allocate_on_host(runner.scratch_bytes());
  std::fill_n(static_cast<std::byte*>(scratch.get()), runner.scratch_bytes(), std::byte{0xFF});
  runner.run(planes, 0, static_cast<std::byte*>(scratch.get()), tasks::one_by_one);
  return results_in(network, images.back());
}

Samples on_host(const Network& network, std::int64_t budget = no_limit,
                tasks::Vectors vectors = tasks::widest_vectors()) {
  return on_host(tasks::HostNetwork(std::make_shared<Network>(network), budget, vectors), network);
}

// Up to `cuts` across and down.
std::vector<tasks::NetworkPart> cut_in_parts(const Network& network, int cuts, int strips) {
  const auto [width, height] = network[network.results[0]].size;
  std::vector<tasks::NetworkPart> parts;
  for (int index = 0; index < cuts * cuts; ++index) {
    const int x = index % cuts, y = index / cuts;
    const network::Area area{
        {{width * x / cuts, width * (x + 1) / cuts}, {height * y / cuts, height * (y + 1) / cuts}}};
    if (!area[0].empty() && !area[1].empty())
      parts.push_back(tasks::part_in_strips(network, area, std::min(strips, area[1].size())));
  }
  return parts;
}

// Layers from one source of three channels.
Network plain_network(Size size, const std::vector<int>& widths) {
  Random random(1);
  Network network;
  network::TensorId last = network.add_source({size, 3});
  for (const int channels : widths)
    last =
        network.add_step("layer", {size, channels}, plain_layer(random, network, last, channels));
  network.results = {last};
  return network;
}

TEST(NetworksOnTheHost, GiveWhatTheirStepsDefine) {
  for (unsigned seed = 0; seed < 80; ++seed) {
    const Network network = random_network(seed);
    const Samples expected = defined_results(network, sources_for(network));
    EXPECT_LE(worst_error(on_host(network), expected), tolerance_of(network)) << seed;
    EXPECT_LE(worst_error(on_host(made_fast(network)), expected), tolerance_of(network)) << seed;
  }
}

TEST(NetworksOnTheHost, HaveTheSameBitsWithAnyVectors) {
  for (unsigned seed = 0; seed < 20; ++seed) {
    const Network network = random_network(seed);
    const Samples expected = on_host(network, no_limit, tasks::Vectors::portable);
    for (const auto vectors : {tasks::Vectors::avx2, tasks::Vectors::avx512})
      EXPECT_EQ(on_host(network, no_limit, std::min(vectors, tasks::widest_vectors())), expected)
          << seed;
  }
}

TEST(NetworksOnTheHost, HaveTheSameBitsInTiles) {
  int tiled = 0;
  for (unsigned seed = 0; seed < 80; ++seed) {
    const Network network = network::without_unused_steps(random_network(seed));
    tiled +=
        tasks::HostNetwork(std::make_shared<Network>(network), little_memory).tiles() > 1 ? 1 : 0;
    EXPECT_EQ(on_host(network, little_memory), on_host(network)) << seed;
  }
  EXPECT_GT(tiled, 20);
}

TEST(NetworksOnTheHost, UseFewerWorkersWhereMemoryIsShort) {
  if (core_count() == 1) GTEST_SKIP() << "there is one core";
  const auto network = std::make_shared<Network>(plain_network({8, 8}, {64, 64}));
  const tasks::HostNetwork cramped(network, 64 << 10);
  ASSERT_EQ(cramped.tiles(), 1);
  EXPECT_LT(cramped.scratch_bytes(), tasks::HostNetwork(network, no_limit).scratch_bytes());
}

// A shallow network has bands of four rows, and a deep one of two.
TEST(NetworksOnTheHost, HaveTheSameBitsWhereverATileCutsABand) {
  for (const auto& [depth, band_rows] : {std::pair{4, 4}, {70, 2}}) {
    const Network network = plain_network({5, depth * 19 + 3}, std::vector(depth, 16));
    ASSERT_EQ(band_rows_of(network, network.steps[1]), band_rows);
    EXPECT_GT(tasks::HostNetwork(std::make_shared<Network>(network), little_memory).tiles(), 1);
    const Samples whole = on_host(network);
    const tasks::HostNetwork cut(std::make_shared<Network>(network), cut_in_parts(network, 2, 7));
    EXPECT_EQ(on_host(cut, network), whole);
    EXPECT_LE(worst_error(whole, defined_results(network, sources_for(network))), 1e-5);
    EXPECT_EQ(on_host(network, little_memory), whole);
  }
}

TEST(NetworksOnTheHost, HaveTheSameBitsInStrips) {
  int in_rings = 0;
  for (unsigned seed = 0; seed < 80; ++seed) {
    const Network network = network::without_unused_steps(random_network(seed));
    const std::vector parts = cut_in_parts(network, 1 + seed % 3, 2 + seed % 9);
    const int rows = parts[0].results[1].size();
    in_rings += parts[0].tiling.largest[network.results[0]].height < rows ? 1 : 0;
    EXPECT_EQ(on_host(tasks::HostNetwork(std::make_shared<Network>(network), parts), network),
              on_host(network))
        << seed;
  }
  EXPECT_GT(in_rings, 20);
}

TEST(NetworksOnTheHost, GiveEachWorkerPartsOfItsOwnUnlessTheyWouldOverlapMuch) {
  EXPECT_GE(tasks::plan_parts(plain_network({1920, 1080}, {16, 16, 16}), no_limit, 8).size(), 8);
  EXPECT_EQ(tasks::plan_parts(plain_network({96, 64}, std::vector(20, 16)), no_limit, 8).size(), 1);
}

TEST(NetworksOnTheHost, HoldOnlyAFewRowsOfATallPicture) {
  const auto network = std::make_shared<Network>(plain_network({64, 400'000}, {16, 16, 16}));
  const std::int64_t one_tensor = std::int64_t{64} * 400'000 * 16 * sizeof(float);
  EXPECT_LT(tasks::HostNetwork(network, no_limit).scratch_bytes(), one_tensor);
}

TEST(NetworksOnTheHost, HaveTheSameBitsWithTheirStepsMerged) {
  std::size_t saved = 0;
  for (unsigned seed = 0; seed < 80; ++seed) {
    const Network network = random_network(seed);
    const Network merged = network::merge_steps(network);
    saved += network.steps.size() - merged.steps.size();
    EXPECT_EQ(on_host(merged), on_host(network)) << seed;
  }
  EXPECT_GT(saved, 5);
}

TEST(NetworkTiles, KeepALargePictureWithinTheBudget) {
  const Network network = plain_network({20000, 15000}, {64, 64, 64, 12});
  const network::Tiling tiling = plan_tiles(gpu::TensorFormats(network, TensorCores::none));
  EXPECT_LE(tiling.bytes, gpu::usual_network_budget);
  EXPECT_GT(tiling.bytes, gpu::usual_network_budget / 2);
}

TEST(NetworkKernels, AreSharedBetweenLayersAndSizesAndDoNotSpill) {
  if (const auto problem = cuda::why_no_nvrtc()) GTEST_SKIP() << *problem;
  for (const char* name : {"sm_75", "sm_90", "sm_120"}) {
    const auto card = cuda::Architecture::parse(name);
    if (!gpu::has_machine_code_for(card)) continue;
    for (const bool is_fast : {false, true}) {
      const auto source_of = [&](Size size, int step) {
        Network network = plain_network(size, {48, 48, 48, 3});
        network.is_fast = is_fast;
        return step_kernel(gpu::TensorFormats(network, gpu::tensor_cores_of(card)),
                           network.steps[step])
            .source;
      };
      const std::string source = source_of({1920, 1080}, 1);
      EXPECT_EQ(source, source_of({37, 5}, 2));
      const gpu::CompiledKernel compiled = gpu::compile_kernel(source, card);
      EXPECT_EQ(gpu::inspect(compiled).resources.stack_bytes, 0) << name << is_fast;
      EXPECT_EQ(compiled.code.ptx.find("mma.") != std::string::npos, is_fast);
    }
  }
}

class NetworksOnCuda : public testing::TestWithParam<TensorCores> {
 protected:
  void SetUp() override {
    if (const std::string problem = engine::problem_with(Device::cuda()); !problem.empty())
      GTEST_SKIP() << problem;
    if (gpu::tensor_cores_of(cuda::Device(0).properties()) < GetParam())
      GTEST_SKIP() << "this card lacks those instructions";
  }

  static Samples on_gpu(const Network& network, std::int64_t budget = no_limit) {
    const cuda::Context context = cuda::Context::primary(cuda::Device(0));
    gpu::LoadedNetwork loaded(context, network, GetParam(), budget);
    const auto load = [&](const gpu::StepKernel& step) {
      const auto compiled =
          gpu::compile_cached(step.source, context.properties(), DiskCache::from_environment());
      return cuda::Module::load(context, compiled.code).kernel(compiled.symbol);
    };
    for (const auto& job : loaded.loading_jobs(load)) job();
    std::vector<Image> images = sources_for(network);
    images.push_back(noise_image(result_layout(network, 1)));
    const auto bytes_of = [](Image& image) {
      return std::span(image.view().planes[0].data, packed_size(image.layout()));
    };
    std::vector<cuda::Buffer<std::byte>> buffers;
    std::vector<lower::Plane> planes;
    for (Image& image : images) {
      cuda::copy(bytes_of(image), buffers.emplace_back(context, bytes_of(image).size()), context);
      planes.push_back({buffers.back().data(), image.view().planes[0].row_stride, 0});
    }
    const std::vector<std::byte> not_numbers(loaded.scratch_bytes() + 1, std::byte{0xFF});
    cuda::Buffer<std::byte> scratch(context, not_numbers.size());
    cuda::copy(not_numbers, scratch, context);
    loaded.launch(planes, 0, scratch.data(), context);
    cuda::copy(buffers.back(), bytes_of(images.back()), context);
    return results_in(network, images.back());
  }

  static void check(const Network& network, unsigned seed) {
    const bool is_exact = GetParam() == TensorCores::none;
    const Network tried = is_exact ? network : made_fast(network);
    const Samples actual = on_gpu(tried);
    EXPECT_LE(worst_error(actual, on_host(network)), is_exact ? 0 : 4e-3) << seed;
    EXPECT_EQ(worst_error(on_gpu(tried, little_memory), actual), 0) << seed;
  }
};

std::string name_of(const testing::TestParamInfo<TensorCores>& instance) {
  return std::array{"floats", "turing", "ampere", "hopper"}.at(instance.index);
}

INSTANTIATE_TEST_SUITE_P(, NetworksOnCuda,
                         testing::Values(TensorCores::none, TensorCores::turing,
                                         TensorCores::ampere, TensorCores::hopper),
                         name_of);

TEST_P(NetworksOnCuda, AgreeWithTheHostWholeAndInTiles) {
  for (unsigned seed = 0; seed < 24; ++seed)
    check(network::without_unused_steps(random_network(seed)), seed);
}

TEST_P(NetworksOnCuda, TakeMoreWeightsThanSharedMemoryHolds) {
  check(plain_network({21, 11}, {192, 64, 1024, 24}), 0);
}

TEST_P(NetworksOnCuda, TakeTheRowsOfWideLayersInBands) {
  check(plain_network({75, 67}, {64, 64, 32, 128, 3}), 0);
  check(plain_network({35, 291}, std::vector(70, 16)), 1);
}

TEST_P(NetworksOnCuda, ShareALargePictureAmongAllTheirBlocks) {
  check(plain_network({701, 403}, {32, 32, 4}), 0);
}

TEST_P(NetworksOnCuda, AddWholeNumbersExactly) {
  Network network = plain_network({90, 31}, {32, 32});
  auto& layer = std::get<network::Layer>(network.steps[1].work);
  ir::Builder builder;
  const ir::Value level = clamp(leaf(builder, network::Leaf::operand) + 0.8, -1, 1);
  layer.inputs[0].feature.code = builder.finish(std::array{floor(level * 127)});
  for (float& weight : layer.inputs[0].weights)
    weight = std::min(127.0F, std::round(100 + 999 * weight));
  std::ranges::fill(layer.bias, 1);
  layer.is_whole = true;
  const Samples expected = on_host(network);
  EXPECT_GT(std::ranges::max(expected), 2e6);
  EXPECT_EQ(worst_error(on_gpu(network), expected), 0);
}

}  // namespace
}  // namespace gaso::test
