// Short mpv shaders, and the suite that runs them on every device.
#pragma once

#include "base/error.hpp"
#include "engine/explain.hpp"
#include "harness.hpp"

namespace gaso::test {

inline constexpr double half_step = 0x1p-10;

// A pass that binds what it hooks. `directives` are whole lines.
inline std::string pass(std::string_view point, std::string_view color,
                        std::string_view directives = {}) {
  return fmt::format("//!HOOK {}\n//!BIND HOOKED\n{}vec4 hook() {{ return {}; }}\n", point,
                     directives, color);
}

inline std::string copying(std::string_view point, std::string_view directives = {}) {
  return pass(point, "HOOKED_texOff(0)", directives);
}

inline constexpr std::string_view doubling = "//!WIDTH HOOKED.w 2 *\n//!HEIGHT HOOKED.h 2 *\n";

inline Image noise(std::string_view format, int width = 12, int height = 8, int frames = 1) {
  return noise_image(layout_of(width, height, format, frames));
}

inline Image flat_image(std::string_view format, double level) {
  const Layout layout = layout_of(4, 2, format);
  return image_of(layout, std::vector(std::size_t{8} * layout.format.channel_count(), level));
}

inline std::string mpv_error_of(const std::string& text, std::string_view arguments = {},
                                std::string_view format = "rgb8") {
  try {
    ShaderFile(text).interpret(noise(format), arguments);
  } catch (const UsageError& error) {
    return error.what();
  }
  return "no error";
}

inline std::vector<shader::PassReport> passes_of(const std::string& text, std::string_view format,
                                                 std::string_view arguments = {}) {
  return engine::explain(ShaderFile(text).pipeline(arguments), layout_of(12, 8, format),
                         Device::cpu(), {})
      .passes;
}

class Mpv : public OnEveryDevice {
 protected:
  static Image filtered(const std::string& text, const ConstView& input,
                        std::string_view arguments = {}, Variables variables = {}) {
    const ShaderFile file(text);
    Image result = run(file.pipeline(arguments), input, variables);
    if (GetParam() != "interpreter") {
      EXPECT_TRUE(identical(result, file.interpret(input, arguments, variables)));
    }
    return result;
  }
};

}  // namespace gaso::test
