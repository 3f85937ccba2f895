// Runs one test body on every device:
//
//   using Blur = test::OnEveryDevice;
//   GASO_ON_EVERY_DEVICE(Blur);
//   TEST_P(Blur, KeepsAConstant) { ... run("box(3)", image) ... }
#pragma once

#include <gtest/gtest.h>

#include "gaso/pipeline.hpp"

namespace gaso::test {

// The result according to the interpreter.
Image interpret(const Pipeline& pipeline, const ConstView& input, Variables variables = {});
inline Image filtered(std::string_view chain, const ConstView& input, Variables variables = {}) {
  return interpret(Pipeline::parse(chain), input, variables);
}

// Those devices; and "gl" beside "cpu", if GASO_TEST_GL is set.
std::vector<std::string> devices_to_test(std::vector<std::string> names);

// The parameter is "interpreter" or a device's name. An absent device is reported as skipped.
class OnEveryDevice : public testing::TestWithParam<std::string> {
 protected:
  void SetUp() override;

  // From host memory to host memory.
  static Image run(const Pipeline& pipeline, const ConstView& input, Variables variables = {});
  static Image run(std::string_view chain, const ConstView& input, Variables variables = {});
  // Not for the interpreter.
  static Device device() { return Device::parse(GetParam()); }
};

}  // namespace gaso::test

#define GASO_ON_DEVICES(Suite, ...)                                                         \
  INSTANTIATE_TEST_SUITE_P(, Suite,                                                         \
                           testing::ValuesIn(::gaso::test::devices_to_test({__VA_ARGS__})), \
                           [](const auto& instance) { return instance.param; })
#define GASO_ON_EVERY_DEVICE(Suite) GASO_ON_DEVICES(Suite, "interpreter", "cpu", "cuda")
#define GASO_ON_EVERY_BACK_END(Suite) GASO_ON_DEVICES(Suite, "cpu", "cuda")
