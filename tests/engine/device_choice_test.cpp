#include "engine/devices.hpp"
#include "support/images.hpp"

namespace gaso::test {
namespace {

using engine::DeviceChoice;
using Data = engine::Workload::Data;
using testing::HasSubstr;

// The cases are clear enough to hold for any number of cores.
class Auto : public testing::Test {
 protected:
  void SetUp() override {
    const std::string problem = engine::problem_with(Device::cpu());
    if (!problem.empty()) GTEST_SKIP() << problem;
  }

  static DeviceChoice choice(const char* chain, int side, engine::Workload workload = {}) {
    return engine::choose_device(Pipeline::parse(chain), layout_of(side, side, "rgb8"), {},
                                 workload);
  }
};

TEST_F(Auto, KeepsSmallWorkOnTheCpuAndSaysWhy) {
  const DeviceChoice small = choice("box(3)", 640);
  EXPECT_EQ(small.device, Device::cpu());
  EXPECT_FALSE(small.balance.favours_gpu());
  EXPECT_THAT(small.reason, testing::ContainsRegex("CPU .* to start, .* to copy and .* to work$"));
}

TEST_F(Auto, TakesHeavyWorkToCudaIfItIsThere) {
  const DeviceChoice heavy = choice("bilateral(8, 0.1)", 16384);
  EXPECT_TRUE(heavy.balance.favours_gpu());
  const std::string problem = engine::problem_with(Device::cuda());
  EXPECT_EQ(heavy.device, problem.empty() ? Device::cuda() : Device::cpu());
  EXPECT_THAT(heavy.reason, HasSubstr(problem));
}

TEST_F(Auto, ManyRunsRepayTheStartButNotTheCopies) {
  EXPECT_FALSE(choice("median(15)", 128).balance.favours_gpu());
  EXPECT_TRUE(choice("median(15)", 128, {.runs = 10000}).balance.favours_gpu());
  EXPECT_FALSE(choice("invert", 4096, {.runs = 10000}).balance.favours_gpu());
}

TEST_F(Auto, KnowsThatAWideMedianCostsFarMoreThanAHistogram) {
  EXPECT_GT(choice("median(31)", 4096).balance.on_cpu,
            2 * choice("histogram", 4096).balance.on_cpu);
}

TEST_F(Auto, WeighsWhereTheDataIs) {
  EXPECT_LT(choice("invert", 4096, {Data::streamed}).balance.gpu_copies,
            choice("invert", 4096).balance.gpu_copies);
  const DeviceChoice resident = choice("invert", 4096, {Data::on_device});
  EXPECT_TRUE(resident.balance.favours_gpu());
  EXPECT_THAT(resident.reason, HasSubstr("already there"));
  EXPECT_FALSE(choice("invert", 16, {Data::on_device}).balance.favours_gpu());
}

}  // namespace
}  // namespace gaso::test
