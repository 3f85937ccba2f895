// A few seeded mutations for each target, so that they keep working between runs of the fuzzer.
#include <gtest/gtest.h>

#include "fuzz/targets.hpp"
#include "support/random.hpp"

namespace gaso::test {
namespace {

using Parser = testing::TestWithParam<std::size_t>;
INSTANTIATE_TEST_SUITE_P(, Parser, testing::Range<std::size_t>(0, fuzz_targets().size()),
                         [](const auto& instance) {
                           return std::string(fuzz_targets()[instance.param].name);
                         });

TEST_P(Parser, TakesItsExamplesAndSurvivesTheirDamage) {
  const FuzzTarget& target = fuzz_targets()[GetParam()];
  const std::vector<std::string> examples = target.examples();
  for (const std::string& example : examples) EXPECT_NO_THROW(target.read(example)) << example;
  Random random(1);
  int refused = 0;
  for (std::size_t round = 0; round < 400; ++round) {
    std::string bytes = examples[round % examples.size()];
    const int place = random.between(0, std::ssize(bytes) - 1);
    random.one_in(4) ? bytes.resize(place) : void(bytes[place] = random.between(0, 255));
    refused += target.accepts(bytes) ? 0 : 1;
  }
  EXPECT_GT(refused, 0);
}

}  // namespace
}  // namespace gaso::test
