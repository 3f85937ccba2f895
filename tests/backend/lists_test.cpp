// Lists of images of different sizes, and values for each image, against the interpreter.
#include <fmt/format.h>

#include <random>
#include <regex>
#include <set>

#include "engine/backends.hpp"
#include "engine/build_graph.hpp"
#include "engine/program_state.hpp"
#include "filters/registry.hpp"
#include "host_cuda.hpp"
#include "image/samples.hpp"
#include "support/devices.hpp"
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
    const Pipeline pipeline = Pipeline::parse(given.chain);
    const graph::Graph graph = engine::build_graph(pipeline, layout, DiskCache::from_environment());
    const Program program = engine::compile(pipeline, layout, graph, backend_, {.fuse = fuse});
    const auto values = random_values(sizes);
    std::vector<Variable> variables;
    const std::map<std::string, int> wanted = program.variables();
    for (const auto& [name, numbers] : values) {
      if (wanted.contains(name)) variables.emplace_back(name, numbers);
    }
    variables.push_back(Chance(7, 1, 100));
    const Image batch =
        noise_image(layout_of(sizes[0].width, sizes[0].height, given.format, count));
    std::vector<Image> images;
    std::vector<ConstView> views;
    for (const auto [width, height] : sizes) {
      if (!as_list) {
        views.push_back(frames_of(batch.view(), static_cast<int>(views.size())));
        continue;
      }
      ConstView view = images.emplace_back(noise_image(layout_of(width, height, given.format)));
      // Every other image is upside down in memory.
      for (int plane = 0;
           views.size() % 2 == 1 && !layout.format.is_yuv() && plane < layout.format.plane_count();
           ++plane) {
        view.planes[plane] = {view.planes[plane].row(height - 1), -view.planes[plane].row_stride};
      }
      views.push_back(view);
    }
    const Image results = as_list ? program(views, variables) : program(batch, variables);
    for (int index = 0; index < count; ++index) {
      // The reference has every size compiled in.
      std::string chain = given.chain;
      std::vector<Variable> own{Chance(7, 1, as_list ? 100 + index : 100)};
      for (const auto& [name, numbers] : wanted) {
        const std::span value =
            std::span(values.at(name)).subspan(std::size_t{1} * index * numbers, numbers);
        if (std::string_view("xywhs").find(name) == std::string_view::npos) {
          own.emplace_back(name, value);
        } else {
          chain = std::regex_replace(chain, std::regex(fmt::format("\\${}", name)),
                                     fmt::format("{}", value[0]));
        }
      }
      ASSERT_TRUE(identical(frames_of(results.view(), index),
                            interpret(Pipeline::parse(chain), views[index], own)))
          << "image " << index;
    }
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

// Each fails a guard of the plan for the others.
TEST_P(Lists, MayHoldImagesThatNeedOtherCode) {
  const std::vector<Size> sizes{{31, 17},  {20, 12},   {40, 36}, {90, 900},
                                {3000, 9}, {20, 4000}, {57, 23}};
  for (const Case& each :
       std::initializer_list<Case>{{"rgb8", "resize(20, 12, lanczos) | equalize"},
                                   {"gray16", "crop(0, 0, $w, $h) | resize(20, 12, area)"},
                                   {"rgba32f", "assume(alpha=straight) | resize(20, 12)"},
                                   {"gray8", "resize(7, 40) | box(3)"}}) {
    expect_agreement(each, sizes, true);
  }
}

TEST_P(Lists, TakeOnlyTheStepsThatEachImageDraws) {
  std::vector<Size> sizes(40);
  for (int index = 0; index < 40; ++index)
    sizes[index] = {20 + index * 7 % 50, 14 + index * 5 % 23};
  for (const Case& each : std::initializer_list<Case>{
           {"rgb8",
            "random_resized_crop(24, 16) | random_flip | trivial_augment | normalize(0.4, 0.2) | "
            "planar"},
           {"rgb8", "maybe(0.8, color_jitter(0.4, 0.4, 0.4, 0.1)) | resize(21, 10) | random_erase"},
           {"gray16",
            "one_of(transpose | maybe(0.5, equalize), pad(3, 0, 0, 1), copy) | letterbox(20, 20) | "
            "cast(bf16)"},
           {"rgbp32f",
            "resize(20, 12) | one_of(gaussian(uniform(0.1, 2), radius=3), rotate(uniform(-30, 30), "
            "expand=false, border=reflect101))"}}) {
    expect_agreement(each, sizes, true);
  }
  expect_agreement({"nv12", "maybe(0.5, flip(x)) | one_of(invert, box(3))"}, {{20, 12}, {20, 12}},
                   false);
}

TEST_P(Lists, MayBeOfYuv) {
  for (const Case& each :
       std::initializer_list<Case>{{"nv12", "convert(rgb8) | resize(20, 12)"},
                                   {"yuv420p10", "gaussian(1) | letterbox(20, 12)"},
                                   {"rgb8", "convert(yuv420p) | resize(20, 12)"}}) {
    expect_agreement(each, {{32, 18}, {47, 21}, {32, 18}}, true);
  }
}

TEST_P(Lists, GoThroughEveryFilter) {
  // These need a file or earlier frames, or change what the others can follow.
  const std::map<std::string_view, const char*> own_chains{
      {"crop", "crop(3, 1, 9, 8)"},
      {"center_crop", "center_crop(11, 8)"},
      {"resize", "resize(scale=0.7, method=lanczos)"},
      {"letterbox", "letterbox(50, 40)"},
      {"pad", "pad(3, 1, 0, 20, border=reflect101)"},
      {"keep", "keep(a) | invert | blend(a)"},
      {"use", "keep(a) | invert | keep(b) | use(a) | blend(b)"},
      {"blend", "keep(a) | flip(y) | blend(a)"},
      {"overlay", "keep(a) | transpose | overlay(a, 2, 3)"},
      {"remap", "keep(a) | cast(f32) | convert(graya32f) | keep(m) | use(a) | remap(m)"},
      {"shader", "expr('texture(image, uv * uv)')"},
      {"warp_affine", "warp_affine([[1, 0.2, 0], [0, 1, 3]])"},
      {"histogram", "histogram"},
      {"random_resized_crop", "random_resized_crop(20, 16, like=pillow)"},
      {"patchify", "resize(24, 16) | patchify(4, 2)"},
      {"stats", "stats"}};
  const std::set<std::string_view> left_out{"cuda_kernel", "lut3d",    "output", "denoise",
                                            "deinterlace", "integral", "fps",    "inverse_telecine",
                                            "subtitles",   "network"};
  int turn = 0;
  for (const filters::Filter& filter : filters::all_filters()) {
    // Compiling for the host takes long, so the emitted code is tried on a third of them.
    if (left_out.contains(filter.name) || (GetParam() == "cuda_on_host" && turn++ % 3 != 0))
      continue;
    const auto own = own_chains.find(filter.name);
    std::string chain(own == own_chains.end() ? filter.example : own->second);
    if (!filter.array) chain += " | resize(29, 14, bilinear)";
    expect_agreement({"rgb8", chain.c_str()}, {{41, 23}, {131, 37}, {23, 70}}, true);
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
           {"nv12", "flip(x, $f) | rotate($g, expand=false) | crop(2, 4, 12, 8)"}}) {
    expect_agreement(each, sizes, false);
  }
}

}  // namespace
}  // namespace gaso::test
