// Lists of images of different sizes, and values for each image, against the interpreter.
#include <fmt/format.h>

#include <random>

#include "engine/backends.hpp"
#include "engine/build_graph.hpp"
#include "engine/program_state.hpp"
#include "graph/evaluate.hpp"
#include "host_cuda.hpp"
#include "support/images.hpp"

namespace gaso::test {
namespace {

struct Case {
  const char* format;
  const char* chain;
};

// Everything that the chains below may ask for, as one value for each image.
std::map<std::string, std::vector<double>> random_values(std::span<const Size> sizes) {
  std::mt19937 random(5);
  const auto up_to = [&](int most) { return static_cast<int>(random() % (most + 1)); };
  std::map<std::string, std::vector<double>> values;
  for (const auto [width, height] : sizes) {
    const int x = up_to(width - 12);
    const int y = up_to(height - 9);
    values["x"].push_back(x);
    values["y"].push_back(y);
    values["w"].push_back(1 + up_to(width - x - 1));
    values["h"].push_back(1 + up_to(height - y - 1));
    values["f"].push_back(up_to(1));
    values["s"].push_back(14 + up_to(30));
    values["g"].push_back(0.5 + up_to(20) / 10.0);
    for (const double number : {0.5, 0.1 * up_to(5), 1.0, -0.2, 0.7, -1.0 * up_to(9)}) {
      values["m"].push_back(number);
    }
  }
  return values;
}

class Lists : public testing::TestWithParam<std::string> {
 protected:
  void SetUp() override {
    if (GetParam() == "cuda_on_host") {
      if (!has_host_compiler()) GTEST_SKIP() << "there is no C++ compiler";
      backend_ = host_cuda_backend();
      return;
    }
    const std::string problem = engine::problem_with(Device::parse(GetParam()));
    if (!problem.empty()) GTEST_SKIP() << problem;
    backend_ = engine::backend_for(Device::parse(GetParam()));
  }

  // With `as_list` false, the images are of one size and lie in one batch.
  void expect_agreement(const Case& given, const std::vector<Size>& sizes, bool as_list,
                        bool fuse = true) const {
    SCOPED_TRACE(fmt::format("{} through {}", given.format, given.chain));
    const int count = static_cast<int>(sizes.size());
    Layout layout = layout_of(sizes[0].width, sizes[0].height, given.format, count);
    if (as_list) layout.width = layout.height = any_size;
    const graph::Graph graph =
        engine::build_graph(Pipeline::parse(given.chain), layout, DiskCache::from_environment());
    const Program program = engine::compile(lower::make_plan(graph, backend_->target(), fuse),
                                            backend_, DiskCache::from_environment());
    const auto values = random_values(sizes);
    std::vector<Variable> variables;
    const std::map<std::string, int> wanted = program.variables();
    for (const auto& [name, numbers] : values) {
      if (wanted.contains(name)) variables.emplace_back(name, numbers);
    }
    if (!as_list) {
      const Image batch = noise_image(layout);
      EXPECT_TRUE(identical(program(batch, variables), graph::evaluate(graph, batch, variables)));
      return;
    }
    std::vector<Image> images;
    std::vector<ConstView> views;
    for (const auto [width, height] : sizes) {
      ConstView view = images.emplace_back(noise_image(layout_of(width, height, given.format)));
      // Every other image is upside down in memory.
      for (int plane = 0; views.size() % 2 == 1 && plane < layout.format.plane_count(); ++plane) {
        view.planes[plane] = {view.planes[plane].row(height - 1), -view.planes[plane].row_stride};
      }
      views.push_back(view);
    }
    EXPECT_TRUE(identical(program(views, variables), graph::evaluate(graph, views, variables)));
  }

 private:
  std::shared_ptr<const lower::Backend> backend_;
};

INSTANTIATE_TEST_SUITE_P(, Lists, testing::Values("cpu", "cuda", "cuda_on_host"),
                         [](const auto& instance) { return instance.param; });

const std::vector<Size> mixed{{12, 9}, {131, 37}, {37, 19}, {23, 90}, {700, 11}};

TEST_P(Lists, AreResized) {
  for (const Case& each : std::initializer_list<Case>{
           {"rgb8",
            "crop($x, $y, $w, $h) | resize(37, 19) | flip(x, $f) | normalize(0.4, 0.2) | "
            "planar"},
           {"rgbp16", "gamma($g) | resize(37, 19, bilinear) | flip(both, $f)"},
           {"rgba8", "assume(alpha=straight) | resize(21, 10, area) | gaussian(1)"},
           {"gray32f", "resize(short=$s, method=lanczos) | center_crop(13, 11)"},
           {"graya16f", "letterbox(30, 20, fill=0.5, method=nearest)"},
           {"bgr8", "keep(a) | resize(20, 7) | keep(b) | use(a) | letterbox(20, 7) | blend(b)"}}) {
    expect_agreement(each, mixed, true);
  }
  expect_agreement({"rgb8", "invert | resize(37, 19) | invert"}, mixed, true, false);
}

TEST_P(Lists, AreCroppedAndWarped) {
  for (const Case& each : std::initializer_list<Case>{
           {"rgba8", "crop(0, 0, 12, 9)"},
           {"rgb8", "expr('c * c') | crop($x, $y, 12, 9) | box(3)"},
           {"gray16", "warp_affine($m, 40, 13, fill=0.3)"},
           {"rgb8", "crop($x, $y, $w, $h) | warp_affine([[2, 1, 0], [0, 1, 3]], 17, 9)"}}) {
    expect_agreement(each, mixed, true);
  }
}

TEST_P(Lists, MayBeLongerThanALaunchCanCarry) {
  std::vector<Size> sizes(400);
  for (int index = 0; index < 400; ++index) sizes[index] = {12 + index % 7, 9 + index % 5};
  expect_agreement({"gray8", "crop($x, $y, $w, $h) | resize(3, 2)"}, sizes, true);
}

TEST_P(Lists, FramesOfOneSizeHaveTheirOwnValues) {
  const std::vector<Size> sizes(3, {150, 41});
  for (const Case& each : std::initializer_list<Case>{
           {"rgb8", "box(3) | crop($x, $y, $w, $h) | resize(37, 19)"},
           {"gray8", "resize(short=$s) | crop(1, 2, 13, 11)"},
           {"rgba8", "gaussian($g, radius=3) | crop($x, $y, 12, 9) | gamma($g)"},
           {"nv12", "flip(x, $f) | rotate($s, expand=false) | crop($x, $y, 12, 8)"}}) {
    expect_agreement(each, sizes, false);
  }
}

}  // namespace
}  // namespace gaso::test
