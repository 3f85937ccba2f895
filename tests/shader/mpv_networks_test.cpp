// Passes that are layers of a network. A pass with the word `precise` is left as it is written, so
// the same shader with that word is the reference.
#include <fmt/ranges.h>

#include "engine/explain.hpp"
#include "harness.hpp"
#include "support/random.hpp"

namespace gaso::test {
namespace {

class NetworkText {
 public:
  // `count` passes, which save NAME0, NAME1 and so on. Each input is GLSL in x and y.
  void add_layer(std::string_view name, int count, const std::vector<std::string>& binds,
                 const std::vector<std::string>& inputs, std::string_view result, int radius = 1,
                 int scale = 1) {
    for (int index = 0; index < count; ++index) {
      text += fmt::format("//!HOOK MAIN\n//!BIND {}\n//!SAVE {}{}\n",
                          fmt::join(binds, "\n//!BIND "), name, index);
      text += fmt::format("//!WIDTH MAIN.w {0} *\n//!HEIGHT MAIN.h {0} *\n", scale);
      for (int place = 0; const std::string& input : inputs)
        text += fmt::format("#define in{}(x, y) {}\n", place++, input);
      text += fmt::format("vec4 hook() {{\nvec4 slope = vec4({}), r = vec4({});\n", numbers(4),
                          numbers(4));
      add_terms("r", std::ssize(inputs), radius);
      text += fmt::format("return {};\n}}\n", result);
    }
  }

  // One compute pass from texture `from`, which has `before` texels side by side for each pixel, to
  // one that has three. With `bytes`, it takes dot products of rounded samples.
  void add_packed_layer(std::string_view name, std::string_view from, int before, bool bytes) {
    text +=
        fmt::format(R"(//!HOOK MAIN
//!BIND {1}
//!SAVE {0}
//!WIDTH MAIN.w 3 *
//!COMPUTE 24 4 8 4
#extension GL_EXT_spirv_intrinsics : require
spirv_instruction (extensions = ["SPV_KHR_integer_dot_product"], capabilities = [6019, 6018], id = 4450)
int dot4(int a, int b, spirv_literal int format);
shared {3} tile[{2}][6][10];
void hook() {{
ivec2 own = ivec2(gl_LocalInvocationID), corner = ivec2(gl_WorkGroupID) * ivec2(8, 4);
for (int y = own.y; y < 6; y += 4) for (int x = own.x; x < 10; x += 8) for (int k = 0; k < {2}; k++)
  tile[k][y][x] = {4}texelFetch({1}_raw, (corner + ivec2(x, y) - 1) * ivec2({2}, 1) + ivec2(k, 0), 0)));
barrier();
)",
                    name, from, before, bytes ? "int" : "vec4", bytes ? "int(packSnorm4x8(" : "((");
    for (int k = 0; k < before; ++k)
      text += fmt::format("#define in{0}(dx, dy) tile[{0}][own.y + 1 + dy][own.x + 1 + dx]\n", k);
    for (int k = 0; k < 3; ++k) {
      text += fmt::format("{{\n{0} r = {0}(0);\n", bytes ? "ivec4" : "vec4");
      bytes ? add_dots(before) : add_terms("r", before, 1);
      text += fmt::format(
          "imageStore(out_image, (corner + own) * ivec2(3, 1) + ivec2({}, 0), clamp(vec4(r) * {} + "
          "vec4({}), 0, 1));\n}}\n",
          k, bytes ? 2e-5 : 1, numbers(4));
    }
    text += "}\n";
  }

  void add_last_pass(const std::vector<std::string>& binds, std::string_view color) {
    text += fmt::format("//!HOOK MAIN\n//!BIND {}\nvec4 hook() {{ return {}; }}\n",
                        fmt::join(binds, "\n//!BIND "), color);
  }

  std::string text;

 private:
  std::string numbers(int count) {
    std::vector<double> list(count);
    for (double& one : list) one = random_.between(1, 400'000) * random_.pick({-4e-7, 5e-7});
    return fmt::format("{:.8f}", fmt::join(list, ", "));
  }

  void add_terms(std::string_view sum, std::ptrdiff_t inputs, int radius) {
    for (int input = 0; input < inputs; ++input) {
      for (int x = -radius; x <= radius; ++x) {
        for (int y = -radius; y <= radius; ++y)
          text += fmt::format("{} += mat4({}) * in{}({}, {});\n", sum, numbers(16), input, x, y);
      }
    }
  }

  void add_dots(int inputs) {
    for (int i = 0; i < 36 * inputs; ++i) {
      text += fmt::format("r[{}] += dot4(in{}({}, {}), {}, 0);\n", i % 4, i / 36, i / 4 % 3 - 1,
                          i / 12 % 3 - 1, random_.between(1, 1 << 30) * 2 - (1 << 30));
    }
  }

  Random random_{7};
};

std::vector<std::string> each_of(std::string_view name, int count,
                                 std::string_view pattern = "{0}{1}") {
  std::vector<std::string> list(count);
  for (int index = 0; std::string & one : list)
    one = fmt::format(fmt::runtime(pattern), name, index++);
  return list;
}

std::vector<std::string> operator+(std::vector<std::string> a, const std::vector<std::string>& b) {
  a.insert(a.end(), b.begin(), b.end());
  return a;
}

constexpr std::string_view near = "{0}{1}_texOff(vec2(x, y))";

// Two layers with enough weights to make a network, of which the second saves a0, a1 and a2.
NetworkText with_first_layers() {
  NetworkText network;
  network.add_layer("wide", 4, {"MAIN"}, {"MAIN_texOff(vec2(x, y))"}, "r * 0.2");
  network.add_layer("a", 3, each_of("wide", 4), each_of("wide", 4, near), "r", 2);
  return network;
}

const std::vector<std::string> first_layers{"3x3, 3 to 16 channels", "5x5, 16 to 12 channels"};

std::string as_written(std::string text) {
  for (std::size_t at = 0; (at = text.find("hook() {", at)) != std::string::npos; at += 8)
    text.insert(at + 8, " precise float unused;");
  return text;
}

std::vector<std::string> layers_of(const std::string& text, Device device = Device::cpu(),
                                   std::string_view arguments = {}) {
  std::vector<std::string> layers;
  const auto plan = engine::explain(ShaderFile(text).pipeline(arguments),
                                    layout_of(40, 30, "rgb16f"), device, {});
  for (const engine::KernelReport& kernel : plan.kernels) {
    if (const std::size_t at = kernel.schedule.find("network: "); at != std::string::npos)
      layers.push_back(kernel.schedule.substr(at + 9));
  }
  return layers;
}

class MpvNetworks : public OnEveryDevice {
 protected:
  static void check(const std::string& text, const std::vector<std::string>& layers,
                    double tolerance = 2e-3) {
    EXPECT_EQ(layers_of(text), layers);
    EXPECT_THAT(layers_of(as_written(text)), testing::IsEmpty());
    const ShaderFile file(text);
    for (const Size size : {Size{1, 1}, Size{2, 3}, Size{21, 10}}) {
      const Image in = noise_image(layout_of(size.width, size.height, "rgb16f", 2));
      const Image expected = ShaderFile(as_written(text)).interpret(in);
      const auto written = [&](int x, int y, int c) { return clamped(expected, x, y, c); };
      const Image exact = run(file.pipeline(), in);
      EXPECT_TRUE(matches(exact, written, tolerance)) << size.width;
      if (GetParam() != "gl") {
        EXPECT_TRUE(identical(exact, file.interpret(in))) << size.width;
      }
      EXPECT_TRUE(matches(run(file.pipeline("fast=true"), in), written, 2 * tolerance))
          << size.width;
    }
  }
};
GASO_ON_EVERY_BACK_END(MpvNetworks);

TEST_P(MpvNetworks, PassesOfFourChannelsJoinIntoLayers) {
  NetworkText network = with_first_layers();
  network.add_layer("b", 3, each_of("a", 3), each_of("a", 3, near),
                    "max(r, 0) + slope * min(r, 0)");
  network.add_layer("c", 1, each_of("a", 3) + each_of("b", 3),
                    each_of("", 3, "(a{1}_texOff(vec2(x, y)) + b{1}_texOff(vec2(x, y)))"), "r");
  network.add_last_pass({"c0", "b1"}, "c0_texOff(0) * b1_texOff(1)");
  check(network.text,
        first_layers + std::vector<std::string>{"3x3, 12 to 12 channels", "3x3, 12 to 4 channels"});
}

TEST_P(MpvNetworks, BothSignsOfEarlierLayersAreFeatures) {
  NetworkText network = with_first_layers();
  const auto both_signs = [](std::string_view name, int count) {
    return each_of(name, count, "max({0}{1}_texOff(vec2(x, y)), 0.0)") +
           each_of(name, count, "max(-{0}{1}_texOff(vec2(x, y)), 0.0)");
  };
  network.add_layer("b", 2, each_of("a", 3), both_signs("a", 3), "r");
  network.add_layer("c", 1, each_of("a", 3) + each_of("b", 2) + std::vector<std::string>{"MAIN"},
                    both_signs("a", 3) + both_signs("b", 2), "r + MAIN_texOff(0)", 0);
  network.add_last_pass({"c0"}, "c0_texOff(0)");
  check(network.text,
        first_layers + std::vector<std::string>{"3x3, 24 to 8 channels", "1x1, 43 to 4 channels"});
}

TEST_P(MpvNetworks, ComputePassesMayPackLayersAndTakeDotProducts) {
  NetworkText network;
  network.add_packed_layer("a", "MAIN", 1, false);
  network.add_packed_layer("b", "a", 3, false);
  network.add_packed_layer("c", "b", 3, true);
  network.add_last_pass({"c"}, "c_texOff(-1) + c_texOff(0) * c_texOff(1)");
  // A last bit may tip the rounding to a byte.
  check(network.text, {"3x3, 3 to 12 channels", "3x3, 12 to 12 channels", "3x3, 12 to 12 channels"},
        5e-3);
}

TEST_P(MpvNetworks, AnotherPassMayLieBetweenTwoNetworks) {
  NetworkText network = with_first_layers();
  network.add_layer("b", 3, each_of("a", 3), each_of("a", 3, near), "r");
  network.add_last_pass({"b0", "b2"}, "b0_texOff(0) * b2_tex(b2_pos.yx)");
  network.add_layer("c", 4, each_of("b", 3) + std::vector<std::string>{"MAIN"},
                    each_of("b", 3, near) + std::vector<std::string>{"MAIN_texOff(vec2(x, y))"},
                    "r * 0.2", 2);
  network.add_last_pass({"c1"}, "c1_texOff(0)");
  check(network.text,
        first_layers + std::vector<std::string>{"3x3, 12 to 12 channels", "5x5, 16 to 16 channels"},
        4e-3);
}

TEST_P(MpvNetworks, ALayerMayEnlargeWhatItSamples) {
  NetworkText network = with_first_layers();
  const std::vector<std::string> binds = each_of("a", 3);
  network.add_layer("b", 4, binds,
                    each_of("a", 3, "max({0}{1}_texOff(vec2(x, y) * 0.6666666666), 0.0)"), "r", 2,
                    3);
  network.add_layer("c", 1, each_of("b", 4) + std::vector<std::string>{"MAIN"},
                    each_of("b", 4, near), "r + MAIN_tex(MAIN_pos)", 1, 3);
  network.add_last_pass({"c0"}, "c0_texOff(0)");
  check(network.text,
        first_layers + std::vector<std::string>{"5x5, 12 to 16 channels", "3x3, 19 to 4 channels"},
        4e-3);
}

TEST(MpvNetworkPlans, TheFirstMistakeInALongFileIsTheOneReported) {
  NetworkText network = with_first_layers();
  const auto line = std::ranges::count(network.text, '\n') + 3;
  network.add_last_pass({"a0"}, "first_mistake");
  network.add_layer("b", 4, each_of("a", 3), each_of("a", 3, near), "second_mistake", 2);
  ASSERT_GT(network.text.size(), 100'000);
  EXPECT_THAT([&] { layers_of(network.text); },
              fails_with<UsageError>(fmt::format(":{}: 'first_mistake'", line)));
}

TEST(MpvNetworkPlans, SumsThatDependOnThePlaceStayAsWritten) {
  NetworkText network = with_first_layers();
  network.add_layer("b", 3, each_of("a", 3), each_of("a", 3, near), "r * a0_pos.x");
  network.add_last_pass({"b0"}, "b0_texOff(0)");
  EXPECT_EQ(layers_of(network.text), first_layers);
}

TEST(MpvNetworkPlans, ASmallOneStaysAsWrittenUnlessItIsFast) {
  NetworkText network;
  network.add_layer("a", 4, {"MAIN"}, {"MAIN_texOff(vec2(x, y))"}, "r");
  network.add_layer("b", 2, each_of("a", 4), each_of("a", 4, near), "r");
  network.add_last_pass({"b0"}, "b0_texOff(0)");
  EXPECT_THAT(layers_of(network.text), testing::IsEmpty());
  EXPECT_THAT(layers_of(network.text, Device::cpu(), "fast=true"), testing::SizeIs(2));
}

TEST(MpvNetworkPlans, OpenGlKeepsTheShadersOwnPasses) {
  NetworkText network = with_first_layers();
  network.add_layer("b", 3, each_of("a", 3), each_of("a", 3, near), "r");
  network.add_last_pass({"b0"}, "b0_texOff(0)");
  EXPECT_THAT(layers_of(network.text), testing::SizeIs(3));
  EXPECT_THAT(layers_of(network.text, Device::gl()), testing::IsEmpty());
}

}  // namespace
}  // namespace gaso::test
