// What a call costs: the host's time for one small image, and the whole time for a list of 256
// photographs of different sizes on their way into a model.
//
//   calls DEVICE
#include <fmt/format.h>

#include <algorithm>
#include <chrono>
#include <cmath>
#include <cstdio>
#include <functional>
#include <random>
#include <vector>

#include "engine/benchmark.hpp"
#include "gaso/gaso.hpp"
#include "image/samples.hpp"

namespace {

using namespace gaso;

constexpr std::string_view normalize_text =
    "normalize([0.485, 0.456, 0.406], [0.229, 0.224, 0.225])";

// The median time that `start` keeps the caller. Bursts are short, so the queue never fills.
double host_microseconds(Runner& runner, int burst, const std::function<void()>& start) {
  std::vector<double> times(21);
  for (double& time : times) {
    const auto begin = std::chrono::steady_clock::now();
    for (int call = 0; call < burst; ++call) start();
    const auto end = std::chrono::steady_clock::now();
    time = std::chrono::duration<double, std::micro>(end - begin).count() / burst;
    runner.wait();
  }
  std::ranges::sort(times);
  return times[times.size() / 2];
}

void time_small_image(Device device, const std::string& chain, Variables variables = {}) {
  const Image input = copy_to(device, noise_image({224, 224, Format::parse("rgb8")}));
  const Program program = Pipeline::parse(chain).compile(input.layout(), device);
  Image output = allocate(program.output_layout(), device);
  Runner runner = program.runner();
  const double time = host_microseconds(runner, 100, [&] { runner.run(input, output, variables); });
  fmt::print("{:8.2f} us on the host, {} launches: {}\n", time, program.launches(), chain);
}

// Sides from 300 to 640, and rectangles as torchvision's RandomResizedCrop draws them.
struct Photographs {
  Photographs(Device device, int count) {
    std::mt19937 random(1);
    const auto between = [&](double low, double high) {
      return low + (high - low) * static_cast<double>(random()) * 0x1p-32;
    };
    for (int index = 0; index < count; ++index) {
      const double width = std::floor(between(300, 641));
      const double height = std::floor(between(300, 641));
      const Layout layout{static_cast<int>(width), static_cast<int>(height), Format::parse("rgb8")};
      views.push_back(images.emplace_back(copy_to(device, noise_image(layout, index))));
      const double area = width * height * between(0.08, 1);
      const double aspect = std::pow(4.0 / 3, between(-1, 1));
      widths.push_back(std::min(std::round(std::sqrt(area * aspect)), width));
      heights.push_back(std::min(std::round(std::sqrt(area / aspect)), height));
      lefts.push_back(std::floor(between(0, width - widths.back() + 1)));
      tops.push_back(std::floor(between(0, height - heights.back() + 1)));
      flips.push_back(std::floor(between(0, 2)));
    }
  }

  std::vector<Image> images;
  std::vector<ConstView> views;
  std::vector<double> lefts, tops, widths, heights, flips;
};

void time_list(Device device, const Photographs& list, const std::string& start,
               Variables variables = {}) {
  const Layout layout{any_size, any_size, Format::parse("rgb8"),
                      static_cast<int>(list.views.size())};
  const Program program = Pipeline::parse(fmt::format("{} | {} | planar", start, normalize_text))
                              .compile(layout, device);
  Image output = allocate(program.output_layout(), device);
  Runner runner = program.runner();
  const auto call = [&] { runner.run(list.views, output, variables); };
  fmt::print("{:8.3f} ms", engine::median_ms(device, call));
  if (device != Device::cpu())
    fmt::print(", {:4.0f} us on the host", host_microseconds(runner, 1, call));
  fmt::print(", {} launches: {} | normalize | planar\n", program.launches(), start);
}

void time_all(Device device) {
  time_small_image(device, fmt::format("gaussian(1) | flip(x) | {}", normalize_text));
  time_small_image(device, "resize(160, 160) | median(3) | gamma($g)", {{"g", 2}});
  const Photographs list(device, 256);
  for (const char* method : {"bilinear", "bicubic"}) {
    time_list(device, list,
              fmt::format("crop($x, $y, $w, $h) | resize(224, 224, {}) | flip(x, $flip)", method),
              {{"x", list.lefts},
               {"y", list.tops},
               {"w", list.widths},
               {"h", list.heights},
               {"flip", list.flips}});
  }
  time_list(device, list, "resize(short=256, method=bilinear) | center_crop(224, 224)");
  time_list(device, list, "center_crop(224, 224)");
}

}  // namespace

int main(int count, char** words) try {
  if (count != 2) throw gaso::UsageError("usage: calls DEVICE");
  time_all(gaso::Device::parse(words[1]));
} catch (const gaso::Error& error) {
  std::fprintf(stderr, "error: %s\n", error.what());
  return 1;
}
