// Times gaso::scene and the viewer, without a display. It exits with 1 if a result is wrong.
//
//   scene_bench [FRAMES [RELOADS]]
#include "gaso/scene.hpp"

#include <fmt/format.h>
#include <malloc.h>
#include <unistd.h>

#include <algorithm>
#include <cstdlib>
#include <cstring>
#include <fstream>
#include <thread>

#include "base/error.hpp"
#include "base/files.hpp"
#include "gaso/cuda.hpp"
#include "image/samples.hpp"
#include "jobs/frames/stopwatch.hpp"
#include "viewer/viewer.hpp"

namespace gaso::scene {
namespace {

using jobs::Stopwatch;

constexpr glm::ivec2 full_hd(1920, 1080);
constexpr std::string_view chain =
    R"x(unsharp(1.5) | expr("c.rgb * (1.0 - dot(uv - 0.5, uv - 0.5))"))x";

// Resident in this process; and in use on the GPU, if the scene is drawn by one of CUDA's.
std::string memory_in_use(Device device) {
  malloc_trim(0);
  double pages = 0;
  std::ifstream("/proc/self/statm") >> pages >> pages;
  std::string text = fmt::format("{:.1f} MB", pages * getpagesize() / 1e6);
  if (device.kind != Device::Kind::cuda) return text;
  const auto context = cuda::Context::primary(cuda::Device(device.index));
  return text + fmt::format(" ({:.1f} MB free on the GPU)", context.free_memory() / 1e6);
}

double frames_a_second(const Graphics& graphics, const std::function<void()>& frame) {
  frame();
  graphics.wait();
  const Stopwatch watch;
  int frames = 0;
  for (; watch.seconds() < 2; ++frames) frame();
  graphics.wait();
  return frames / watch.seconds();
}

void time_sprites(const Graphics& graphics) {
  const Texture atlas(graphics, noise_image({256, 256, {Channels::rgba}}));
  std::vector<Sprite> sprites;
  sprites.reserve(10'000);
  for (int i = 0; i < 10'000; ++i) {
    sprites.push_back({.texture = atlas,
                       .position = {i * 37 % full_hd.x, i * 101 % full_hd.y},
                       .source = Rect{i % 16 * 16, i / 16 % 16 * 16, 16, 16},
                       .rotation = 0.1F * i});
  }
  Canvas canvas(graphics, full_hd);
  const std::int64_t before = graphics.counters().draw_calls;
  canvas.draw(sprites);
  const std::int64_t calls = graphics.counters().draw_calls - before;
  const double rate = frames_a_second(graphics, [&] {
    canvas.clear({0, 0, 0, 1});
    canvas.draw(sprites);
    canvas.texture();
  });
  fmt::print("10,000 sprites at 1080p: {} draw call, {:.1f} frames a second\n", calls, rate);
}

class Spheres {
 public:
  Spheres(const Graphics& graphics, glm::ivec2 size) : canvas(graphics, size) {
    const Part part{Mesh::sphere(graphics),
                    {.color_map = {Texture(graphics, noise_image({64, 32, {}}))}}};
    for (int i = 0; i < 48; ++i) {
      Node& sphere = world_.add();
      sphere.translation = {i % 8 - 3.5F, i / 8 % 6 - 2.5F,
                            -3};  // NOLINT(bugprone-integer-division)
      sphere.parts = {part};
    }
  }

  void draw() {
    canvas.clear({0.1F, 0.1F, 0.2F, 1});
    canvas.draw(world_, {});
  }

  void draw(PostProcess& post) {
    draw();
    post.apply(canvas);
  }

  Canvas canvas;

 private:
  Node world_;
};

void time_post_process(const Graphics& graphics) {
  Spheres scene(graphics, full_hd);
  fmt::print("48 spheres at 1080p alone: {:.1f} frames a second\n",
             frames_a_second(graphics, [&] { scene.draw(); }));
  std::optional<Image> expected;
  for (const bool through_host : {true, false}) {
    PostProcess post(graphics, Pipeline::parse(chain), {.through_host = through_host});
    if (!through_host && !post.shares_memory())
      return fmt::print("no CUDA device draws the scene, so no frame stays on one\n");
    scene.draw(post);
    const Image result = scene.canvas.read();
    if (!expected) expected = copy_to(Device::cpu(), result);
    if (std::memcmp(result.view().planes[0].data, expected->view().planes[0].data,
                    packed_size(result.layout())) != 0) {
      fail("the frame that stayed on the GPU differs from the one that was read back");
    }
    const Counters before = graphics.counters();
    const double rate = frames_a_second(graphics, [&] { scene.draw(post); });
    const Counters after = graphics.counters();
    fmt::print(
        "48 spheres at 1080p, post-processed on {} {}: {:.1f} frames a second; {} pixels through "
        "the host\n",
        post.device().name(), through_host ? "by way of the host" : "in place, with equal pixels",
        rate,
        after.pixels_read - before.pixels_read + after.pixels_uploaded - before.pixels_uploaded);
  }
}

// Returns the device that the post-process chose.
Device watch_frames(const Graphics& graphics, int frames) {
  Spheres scene(graphics, {160, 90});
  PostProcess post(graphics, Pipeline::parse(chain));
  DebugOverlay overlay(graphics);
  for (int frame = 1; frame <= frames; ++frame) {
    scene.draw(post);
    overlay.draw(scene.canvas);
    if (frame != frames / 10 && frame != frames) continue;
    graphics.wait();
    fmt::print("after {} frames: {}\n", frame, memory_in_use(post.device()));
  }
  return post.device();
}

class OnePicture final : public video::Reader {
 public:
  OnePicture() : image_(std::make_shared<Image>(noise_image({full_hd.x, full_hd.y, {}}))) {
    stream_.layout = image_->layout();
  }
  std::optional<video::Frame> read() override {
    return image_ ? std::optional(video::Frame{image_->view(), std::exchange(image_, nullptr)})
                  : std::nullopt;
  }

 private:
  std::shared_ptr<const Image> image_;
};

void time_reloads(Device device, int reloads) {
  const std::filesystem::path folder =
      std::filesystem::temp_directory_path() / fmt::format("gaso-bench-{}", getpid());
  std::filesystem::create_directory(folder);
  setenv("GASO_CACHE_DIR", folder.c_str(), 1);  // Every version is compiled.
  const auto save = [&](int version) {
    write_file(folder / "edited.glsl", fmt::format(R"(#version 330
uniform sampler2D image; in vec2 uv; out vec4 color;
void main() {{
  vec4 sum = vec4(0);
  for (int i = 0; i < 9; ++i) sum += texture(image, uv + vec2(i % 3 - 1, i / 3 - 1) / vec2(textureSize(image, 0)));
  color = vec4({} / 255.0, sum.gb / 9.0, 1);
}})",
                                                   version % 256));
  };
  save(0);
  Screen screen({.samples = 1, .window = false});
  viewer::Viewer viewer(
      screen,
      {.clip = std::make_shared<viewer::Clip>(
           viewer::Footage{[](auto&) { return std::make_unique<OnePicture>(); }}),
       .recipe = {.read_chain = [&] { return Pipeline::parse("shader(\"edited.glsl\")", folder); },
                  .device = device},
       .report = [](const std::string& text) { fail("{}", text); }});
  Loop loop = viewer.loop();
  loop.frames = 1;
  std::vector<double> times;
  for (int version = 1; version <= reloads; ++version) {
    save(version);
    const Stopwatch watch;
    do {
      screen.run(loop);
      std::this_thread::sleep_for(std::chrono::milliseconds(2));
    } while (!viewer.is_at_rest());
    const Image shown = screen.canvas().read();
    times.push_back(watch.seconds());
    if (read_sample(shown, 800, 300, 0) != version % 256)
      fail("version {} of the shader does not show", version);
    if (version == reloads / 10 || version == reloads)
      fmt::print("after {} reloads: {}\n", version, memory_in_use(device));
  }
  std::ranges::sort(times);
  fmt::print("a saved shader shows at 1080p on {} in {:.2f} s, and at worst {:.2f} s\n",
             device.name(), times.at(times.size() / 2), times.back());
  std::filesystem::remove_all(folder);
}

}  // namespace
}  // namespace gaso::scene

int main(int count, char** words) {
  using namespace gaso::scene;
  try {
    const Graphics graphics;
    fmt::print("{}\n", graphics.renderer());
    time_sprites(graphics);
    time_post_process(graphics);
    const gaso::Device device = watch_frames(graphics, count > 1 ? std::stoi(words[1]) : 10'000);
    time_reloads(device, count > 2 ? std::stoi(words[2]) : 100);
  } catch (const std::exception& error) {
    std::fprintf(stderr, "error: %s\n", error.what());
    return 1;
  }
}
