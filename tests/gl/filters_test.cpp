// A sample of each built-in. With GASO_TEST_GL set, tests/filters runs on gl in full.
#include "engine/chain_time.hpp"
#include "filters/registry.hpp"
#include "gaso/io.hpp"
#include "on_gl.hpp"
#include "support/models.hpp"
#include "support/random.hpp"
#include "support/shaders.hpp"

namespace gaso::test {
namespace {

// For the filters whose own example needs a larger image, or more than one call can give.
const std::map<std::string_view, std::string> samples{
    {"center_crop", "center_crop(20, 10)"},         {"crop", "crop(3, 2, 20, 10)"},
    {"letterbox", "letterbox(24, 24, fill=0.447)"}, {"pad", "pad(1, 2, 3, 4)"},
    {"resize", "resize(25, 30, method=lanczos)"},
};

class Filters : public OnGl, public testing::WithParamInterface<int> {
 public:
  static constexpr int parts = 4;

 protected:
  void write_files(const Layout& layout) const {
    folder.write("sharpen.glsl", sharpen_glsl);
    folder.write("upscaler.onnx", upscaler_onnx(3));
    folder.write("film.cube",
                 "LUT_3D_SIZE 2\n0 0 .1\n1 .2 0\n0 .9 0\n1 1 0\n.3 0 1\n1 0 .8\n0 1 1\n.9 1 1\n");
    save(noise_image(layout_of(16, 16, "rgba8"), 1), folder / "logo.png");
    save(noise_image(layout, 2), folder / "paper.jpg");
    save(noise_image(layout_of(9, 7, "graya32f"), 3), folder / "lens.npy");
  }
};

INSTANTIATE_TEST_SUITE_P(, Filters, testing::Range(0, Filters::parts));

TEST_P(Filters, EachIsWithinALevel) {
  Layout layout = layout_of(37, 23, "rgb8");
  write_files(layout);
  layout.frames = 2;
  const std::span all = filters::all_filters();
  for (std::size_t index = GetParam(); index < all.size(); index += parts) {
    const std::string_view name = all[index].name;
    if (name == "cuda_kernel" || name == "output") continue;  // See backend_test.cpp.
    if (engine::needs_clip(Pipeline::parse(all[index].example))) continue;
    const auto own = samples.find(name);
    expect_agreement(own != samples.end() ? own->second : std::string(all[index].example), layout);
  }
}

TEST_P(Filters, SoAreRandomChains) {
  for (unsigned seed = GetParam(); seed < 8; seed += parts) {
    const auto [layout, chain] = random_case(seed);
    expect_agreement(chain, layout, seed % 3 != 0);
  }
}

}  // namespace
}  // namespace gaso::test
