#include "backend/gl/probe.hpp"

#include <algorithm>
#include <bit>
#include <chrono>
#include <cstdlib>

#include "backend/gl/shader.hpp"
#include "base/error.hpp"
#include "ir/builder.hpp"

namespace gaso::gl {
namespace {

// A kernel that writes one float from one uniform, which no compiler can fold.
class Trial {
 public:
  using Body = ir::Value (*)(ir::Builder& builder, ir::Value number);

  Trial(Body body, const Features& features, Size size)
      : target_({size, lower::Storage::bits32}, features.largest_side),
        shader_(sources_of(kernel_of(body), features).front(), features.version),
        painter_(features.version) {}

  double seconds(float number) {
    const auto begin = std::chrono::steady_clock::now();
    shader_.use();
    shader_.set_numbers(std::array<std::uint32_t, 4>{std::bit_cast<std::uint32_t>(number)});
    ensure(painter_.paint(shader_, target_), "a trial's loop was cut short");
    api().Finish();
    check("run a shader");
    return std::chrono::duration<double>(std::chrono::steady_clock::now() - begin).count();
  }

  // Of a trial of one pixel.
  float result(float number) {
    seconds(number);
    float value = 0;
    ReadBack read_back;
    read_back.start(target_, 0, {reinterpret_cast<std::byte*>(&value)}, 1);
    read_back.finish();
    return value;
  }

 private:
  static lower::Kernel kernel_of(Body body) {
    ir::Builder builder;
    const ir::Values results{body(builder, builder.uniform({ir::Type::f32, "number"}))};
    lower::Kernel kernel{.buffers = {{.storage = lower::Storage::bits32, .places = {{}}}}};
    const ir::Function& code = kernel.phases.emplace_back().pixel.code = builder.finish(results);
    kernel.uniforms = code.uniforms;
    return kernel;
  }

  Texture target_;
  Shader shader_;
  Painter painter_;
};

// What a square loses to rounding is 0 if fma() loses it too.
bool fuses(const Features& features) {
  const auto lost = [](ir::Builder&, ir::Value a) { return fma(a, a, -(a * a)); };
  return Trial(lost, features, {1, 1}).result(1 + 0x1p-12F) == 0x1p-24F;
}

ir::Value arithmetic(ir::Builder& builder, ir::Value steps) {
  constexpr int probe_steps = 1 << 14;
  const ir::OpenLoop loop =
      builder.begin_loop(ir::Values{to_float(builder.x() + builder.y())}, probe_steps);
  ir::Value value = loop.carried[0];
  for (int count = 0; count < 4; ++count) value = value * 0.75 + steps;
  return builder.end_loop(loop, ir::Values{value}, to_float(loop.iteration) < steps)[0];
}

// GPUs made for data centres draw with only a few of their cores.
bool computes_faster(Features features) {
  constexpr Size size{512, 512};
  constexpr double long_enough = 2e-3, clear_gain = 2;
  Trial drawn(arithmetic, features, size);
  features.computes = true;
  Trial computed(arithmetic, features, size);
  // The least of several, since the first run may finish compiling.
  const auto time = [](Trial& trial, float steps) {
    return std::min({trial.seconds(steps), trial.seconds(steps), trial.seconds(steps)});
  };
  for (int steps = 1;; steps *= 4) {
    const double seconds = time(drawn, steps);
    if (seconds > long_enough || steps >= 4096) return clear_gain * time(computed, steps) < seconds;
  }
}

bool chooses_compute(const Features& features) {
  const char* setting = std::getenv("GASO_GL_SHADERS");
  const std::string_view kind = setting != nullptr ? setting : "";
  if (kind.empty()) return features.version >= 310 && computes_faster(features);
  if (kind != "fragment" && kind != "compute") {
    fail<UsageError>("GASO_GL_SHADERS is '{}'; use fragment or compute", kind);
  }
  if (kind == "compute" && features.version < 310) {
    fail("compute shaders need OpenGL ES 3.1, and this is {}", describe_driver());
  }
  return kind == "compute";
}

Features find_features() {
  const Current current;
  std::array<GLint, 2> viewport{};
  api().GetIntegerv(GL_MAX_VIEWPORT_DIMS, viewport.data());
  Features features{
      .version =
          std::min(320, 100 * integer_of(GL_MAJOR_VERSION) + 10 * integer_of(GL_MINOR_VERSION)),
      .largest_side = std::min({integer_of(GL_MAX_TEXTURE_SIZE),
                                integer_of(GL_MAX_RENDERBUFFER_SIZE), viewport[0], viewport[1]})};
  features.computes = chooses_compute(features);
  features.fuses = fuses(features);
  return features;
}

}  // namespace

std::string describe_driver() {
  const Current current;
  return fmt::format("{}, {}", string_of(GL_RENDERER), string_of(GL_VERSION));
}

Features features_of_driver() {
  static const Features features = find_features();
  return features;
}

}  // namespace gaso::gl
