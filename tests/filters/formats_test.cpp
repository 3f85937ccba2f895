// What holds for every filter in the registry, whatever the format.
#include <atomic>
#include <set>
#include <thread>

#include "filters/registry.hpp"
#include "gaso/io.hpp"
#include "support/files.hpp"
#include "support/models.hpp"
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
  if (name == "network") {
    return "network(" + file("luma.onnx", upscaler_onnx(1)) + ") | network(" +
           file("rgb.onnx", upscaler_onnx(3)) + ")";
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

// The kinds of format that a filter takes.
std::vector<std::string> formats_for(const filters::Filter& filter) {
  const std::set<std::string_view> untried{
      "cuda_kernel", "output", "use", "pack24", "unpack24", "fps", "inverse_telecine", "subtitles"};
  if (untried.contains(filter.name)) return {};
  std::vector<std::string> formats{"gray8", "graya16+a", "rgb16f", "bgra32f", "rgbp8"};
  if (filter.name == "color_matrix" || filter.name == "lut3d") {
    std::erase_if(formats, [](const std::string& format) { return format.starts_with("gray"); });
  }
  // Planes of two sizes make no one array.
  if (filter.name == "integral" || filter.name == "patchify") return formats;
  formats.insert(formats.end(),
                 {"nv12", "p210", "yuv420p10", "yuv444p", "yuv422p16f", "yuv420p32f"});
  return formats;
}

TEST(EveryFilter, TakesEveryKindOfFormat) {
  const TemporaryFolder folder;
  for (const filters::Filter& filter : filters::all_filters()) {
    for (const std::string& format : formats_for(filter)) {
      try {
        interpret(Pipeline::parse(chain_for(filter, folder)), test_image(17, 9, format));
      } catch (const Error& error) {
        ADD_FAILURE() << filter.name << " on " << format << ": " << error.what();
      }
    }
  }
}

using EveryFilterOn = OnEveryDevice;
GASO_ON_EVERY_BACK_END(EveryFilterOn);

// A GPU tries every format. The CPU, which is tested at every change, takes them in turn.
TEST_P(EveryFilterOn, AgreesWithTheInterpreter) {
  const auto& all = filters::all_filters();
  const TemporaryFolder folder;
  std::vector<std::pair<Pipeline, std::string>> cases;
  for (std::size_t index = 0; index < all.size(); ++index) {
    const std::vector<std::string> formats = formats_for(all[index]);
    for (std::size_t turn = 0; turn < formats.size(); ++turn) {
      if (device() == Device::cpu() && turn != index % formats.size()) continue;
      cases.emplace_back(Pipeline::parse(chain_for(all[index], folder)), formats[turn]);
    }
  }
  std::atomic<std::size_t> next = 0;
  const auto take_turns = [&] {
    for (std::size_t index = 0; (index = next++) < cases.size();) {
      const auto& [pipeline, format] = cases[index];
      SCOPED_TRACE(pipeline.text() + " on " + format);
      const Image image = test_image(85, 19, format);
      const Chance chance(index);
      EXPECT_NO_THROW(EXPECT_TRUE(
          identical(run(pipeline, image, {chance}), interpret(pipeline, image, {chance}))));
    }
  };
  std::vector<std::jthread> threads(std::max(1U, std::thread::hardware_concurrency()));
  for (std::jthread& thread : threads) thread = std::jthread(take_turns);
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
