// What new sizes cost: one chain on 200 sizes from 100 to 6,000 pixels a side, with an empty cache.
// On a GPU it also times host images going there and back, beside copies of pinned memory.
//
//   sizes DEVICE [CHAIN...]
#include <fmt/format.h>
#include <unistd.h>

#include <algorithm>
#include <cmath>
#include <cstdio>
#include <cstring>
#include <numeric>
#include <random>

#include "base/error.hpp"
#include "engine/pieces.hpp"
#include "engine/program_cache.hpp"
#include "engine/staging.hpp"
#include "gaso/cuda/copy.hpp"
#include "gaso/cuda/memory.hpp"
#include "image/samples.hpp"
#include "jobs/frames/stopwatch.hpp"

namespace {

using namespace gaso;
namespace fs = std::filesystem;

constexpr int size_count = 200;
constexpr int warming = 10;

template <class Work>
double milliseconds_of(Work work, int repeats = 1) {
  double least = INFINITY;
  for (int repeat = 0; repeat < repeats; ++repeat) {
    const jobs::Stopwatch watch;
    work();
    least = std::min(least, 1e3 * watch.seconds());
  }
  return least;
}

std::vector<Layout> random_layouts() {
  std::mt19937 random(1);  // NOLINT(*-random-generator-seed): every run has the same sizes.
  std::uniform_real_distribution<double> side(std::log(100), std::log(6000));
  std::uniform_real_distribution<double> shape(0.5, 2);
  std::vector<Layout> layouts(size_count);
  for (Layout& layout : layouts) {
    const double width = std::exp(side(random));
    const double height = std::clamp(width * shape(random), 100.0, 6000.0);
    layout = {static_cast<int>(width), static_cast<int>(height), Format::parse("rgb8")};
  }
  return layouts;
}

ConstView corner_of(const Image& image, const Layout& layout) {
  ConstView view = image;
  view.layout = layout;
  return view;
}

std::ptrdiff_t files_in(const fs::path& folder) {
  return std::ranges::count_if(fs::directory_iterator(folder), [](const fs::directory_entry& file) {
    return file.path().extension() == ".gaso-cache";
  });
}

struct Timed {
  double milliseconds = 0;
  Image result;
};

Timed time_kernels(const Program& program, const ConstView& input) {
  Image output = allocate(program.output_layout(), program.device());
  Runner runner = program.runner();
  const auto run = [&] {
    runner.run(input, output);
    runner.wait();
  };
  return {milliseconds_of(run, 20), copy_to(Device::cpu(), output)};
}

void time_sizes(const Pipeline& pipeline, const Image& noise, const fs::path& cache) {
  fs::remove_all(cache);
  fs::create_directory(cache);
  const Device device = noise.device();
  engine::ProgramCache programs(pipeline, {.device = device, .specialises = false});
  double compiling = 0;
  std::vector<double> extras;
  for (int index = 0; const Layout& layout : random_layouts()) {
    const std::ptrdiff_t before = files_in(cache);
    const auto call = [&] { programs.get(layout)(corner_of(noise, layout)); };
    const double first = milliseconds_of(call);
    const double extra = first - milliseconds_of(call);
    if (files_in(cache) > before) compiling += extra;
    if (index++ >= warming) extras.push_back(extra);
  }
  const std::ptrdiff_t kernels = files_in(cache);
  const double mean = std::reduce(extras.begin(), extras.end()) / std::ssize(extras);
  std::ranges::sort(extras);

  std::string slowdowns;
  for (const Size size : {Size{640, 480}, {1920, 1080}, {6000, 4000}}) {
    const ConstView input = corner_of(noise, {size.width, size.height, noise.layout().format});
    const Timed general = time_kernels(programs.get(input.layout), input);
    const Timed specialised = time_kernels(pipeline.compile(input.layout, device), input);
    if (std::memcmp(general.result.view().planes[0].data, specialised.result.view().planes[0].data,
                    packed_size(general.result.layout())) != 0) {
      fail("'{}' has other pixels when it is specialised", pipeline.text());
    }
    slowdowns += fmt::format(" {:.2f} |", general.milliseconds / specialised.milliseconds);
  }
  fmt::print("| `{}` | {} | {:.1f} | {:.1f} | {:.1f} |{}\n", pipeline.text(), kernels,
             compiling / 1e3, extras[extras.size() / 2], mean, slowdowns);
}

void time_round_trip(Device device, const Layout& layout) {
  const Image input = noise_image(layout, 1);
  Image output = noise_image(layout, 2);
  const Program program = Pipeline::parse("invert").compile(layout, device);
  Runner runner = program.runner();
  const auto through_gaso = [&] { engine::Staging(program, {}).run(runner, input, output); };
  const cuda::Context context = cuda::Context::primary(cuda::Device(device.index));
  cuda::PinnedBuffer<std::byte> pinned(context, packed_size(layout));
  cuda::Buffer<std::byte> on_device(context, packed_size(layout));
  const auto through_pinned = [&] {
    cuda::copy(pinned, on_device, context);
    cuda::copy(on_device, pinned, context);
  };
  const View staged = packed_view(pinned.data(), layout);
  const auto on_host = [&] {
    engine::copy_for_upload(input, staged);
    engine::copy_for_upload(staged, output);
  };
  const double own = milliseconds_of(through_gaso, 20);
  const double bus = milliseconds_of(through_pinned, 20);
  const double host = milliseconds_of(on_host, 20);
  fmt::print("| {}x{} | {:.2f} | {:.2f} | {:.2f} | {:.0f}% |\n", layout.width, layout.height, own,
             bus, host, 100 * std::max(bus, host) / own);
}

void compare(Device device, std::vector<std::string> chains) {
  if (chains.empty()) {
    chains = {"gaussian(1) | resize(short=800, method=lanczos) | unsharp(1)",
              "resize(short=256) | center_crop(224, 224) | normalize(0.45, 0.22) | planar",
              "letterbox(640, 640) | cast(f16)", "flip(x) | median(3) | gamma(1.2)",
              "convert(gray8) | equalize | rotate(10)"};
  }
  const fs::path cache = fs::temp_directory_path() / fmt::format("gaso-sizes-{}", getpid());
  setenv("GASO_CACHE_DIR", cache.c_str(), 1);
  setenv("CUDA_CACHE_DISABLE", "1", 1);
  const Format rgb = Format::parse("rgb8");
  const Image noise = copy_to(device, noise_image({6000, 6000, rgb}, 1));
  fmt::print(
      "| Chain | Kernels | Compiling, s | A new size, median ms | Mean ms | "
      "General over specialised, 640x480 | 1920x1080 | 6000x4000 "
      "|\n|---|---|---|---|---|---|---|---|\n");
  for (const std::string& chain : chains) time_sizes(Pipeline::parse(chain), noise, cache);
  if (device.kind == Device::Kind::cuda) {
    fmt::print(
        "\n| rgb8, there and back | gaso, ms | Pinned copies | Copies on the host | Share of the "
        "slower |\n|---|---|---|---|---|\n");
    for (const Size size : {Size{1920, 1080}, {3840, 2160}, {8192, 8192}})
      time_round_trip(device, {size.width, size.height, rgb});
  }
  fs::remove_all(cache);
}

}  // namespace

int main(int count, char** words) {
  try {
    if (count < 2) fail("usage: sizes DEVICE [CHAIN...]");
    compare(Device::parse(words[1]), {words + 2, words + count});
  } catch (const std::exception& error) {
    std::fprintf(stderr, "error: %s\n", error.what());
    return 1;
  }
}
