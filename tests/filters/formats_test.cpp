// What holds for every filter in the registry, whatever the format.
#include <set>

#include "filters/registry.hpp"
#include "gaso/io.hpp"
#include "support/files.hpp"
#include "sweep.hpp"

namespace gaso::test {
namespace {

// The filter's own example, unless that needs a file, an output or a large image.
std::string chain_for(const filters::Filter& filter, const TemporaryFolder& folder) {
  const auto file = [&](std::string_view name, std::string_view text) {
    return "'" + folder.write(name, text).string() + "'";
  };
  const std::string_view name = filter.name;
  if (name == "resize" || name == "letterbox" || name == "center_crop") {
    return std::string(name) + "(7, 6)";
  }
  if (name == "crop") return "crop(1, 2, 5, 4)";
  if (name == "pad") return "pad(1, 2, 3, 4)";
  if (name == "normalize") return "normalize(0.5, 0.2)";
  if (name == "overlay") return "keep(a) | overlay(a, 2, 1, 0.5)";
  if (name == "blend") return "keep(a) | blend(a, 1, multiply)";
  if (name == "remap") {
    save(test_image(5, 3, "graya32f"), folder / "map.npy");
    return "remap('" + (folder / "map.npy").string() + "')";
  }
  if (name == "lut3d") {
    return "lut3d(" +
           file("same.cube",
                "LUT_3D_SIZE 2\n0 0 0\n1 0 0\n0 1 0\n1 1 0\n0 0 1\n1 0 1\n0 1 1\n1 1 1\n") +
           ")";
  }
  if (name == "shader") {
    return "shader(" +
           file("moved.glsl",
                "uniform sampler2D i; varying vec2 uv;"
                "void main() { gl_FragColor = texture2D(i, uv * 0.9); }") +
           ", 7, 4)";
  }
  return std::string(filter.example);
}

TEST(EveryFilter, TakesEveryKindOfFormat) {
  const TemporaryFolder folder;
  const std::set<std::string_view> untried{"cuda_kernel", "output", "use"};
  const std::set<std::string_view> needs_colour{"color_matrix", "lut3d"};
  for (const filters::Filter& filter : filters::all_filters()) {
    if (untried.contains(filter.name)) continue;
    const Pipeline pipeline = Pipeline::parse(chain_for(filter, folder));
    for (const std::string format : {"gray8", "graya16+a", "rgb16f", "bgra32f", "rgbp8", "nv12",
                                     "p210", "yuv420p10", "yuv444p", "yuv422p16f", "yuv420p32f"}) {
      if (format.starts_with("gray") && needs_colour.contains(filter.name)) continue;
      const Image image = test_image(17, 9, format);
      // Planes of two sizes make no one array.
      if (filter.name == "integral" && image.layout().format.is_yuv()) continue;
      try {
        interpret(pipeline, image);
      } catch (const Error& error) {
        ADD_FAILURE() << filter.name << " on " << format << ": " << error.what();
      }
    }
  }
}

TEST(EveryFilter, RefusesSamplesGivenAsLevels) {
  for (const char* chain : {"pad(1, 1, 1, 1, 255)", "letterbox(9, 9, 114)",
                            "rotate(5, fill=[0, -1, 0])", "levels(16, 235)", "levels(0, 255)"}) {
    const Pipeline pipeline = Pipeline::parse(chain);
    for (const char* format : {"rgb8", "p010"}) {
      EXPECT_THAT([&] { interpret(pipeline, test_image(4, 4, format)); },
                  fails_with<UsageError>("divide an 8-bit sample by 255"));
    }
    EXPECT_NO_THROW(interpret(pipeline, test_image(4, 4, "rgb32f")));
  }
}

}  // namespace
}  // namespace gaso::test
