// Work on a plain array through 8-bit pixels, and how much of it repays the trip to a GPU:
//
//   array_on_gpu [DEVICE [ROWS]]
//
// The array has ROWS × 1024 angles, and the work is Kepler's equation in more and more steps.
#include <algorithm>
#include <chrono>
#include <cmath>
#include <cstdio>
#include <sstream>
#include <vector>

#include "gaso/gaso.hpp"

namespace {

constexpr int columns = 1024;
constexpr double turn = 6.283185307179586;

// The least of a few runs, in milliseconds.
template <class Work>
double time_of(Work work) {
  double least = INFINITY;
  for (int run = 0; run < 3; ++run) {
    const auto begin = std::chrono::steady_clock::now();
    work();
    const std::chrono::duration<double, std::milli> took = std::chrono::steady_clock::now() - begin;
    least = std::min(least, took.count());
  }
  return least;
}

// Returns whether the two devices agreed.
bool compare(gaso::Device gpu, int rows) {
  std::vector<float> angles(static_cast<std::size_t>(columns) * rows);
  for (std::size_t i = 0; i < angles.size(); ++i) angles[i] = turn * i / angles.size();
  const gaso::Layout layout{columns, rows, gaso::Format::parse("gray32f")};
  const gaso::ConstView array = gaso::packed_view(angles.data(), layout);

  const gaso::Device cpu = gaso::Device::cpu();
  const auto solve = gaso::Pipeline::parse(R"(shader("kepler.glsl", steps=$steps))", GASO_SHADERS);
  const gaso::Pipeline packing = gaso::pack24(0, turn), unpacking = gaso::unpack24(0, turn);
  const gaso::Program on_cpu = solve.compile(layout, cpu);
  // Only opaque RGBA8 goes to the GPU, and only that comes back.
  const gaso::Program pack = packing.compile(layout, cpu);
  const gaso::Program on_gpu = (unpacking | solve | packing).compile(pack.output_layout(), gpu);
  const gaso::Program unpack = unpacking.compile(on_gpu.output_layout(), cpu);

  std::printf("%zu numbers\nsteps   cpu ms %5s ms  largest difference\n", angles.size(),
              gpu.name().c_str());
  double worst = 0;
  int repaid_from = 0;
  for (int steps = 1; steps <= 1024; steps *= 4) {
    const std::vector<gaso::Variable> values{{"steps", 1.0 * steps}};
    gaso::Image here, there;
    const double cpu_ms = time_of([&] { here = on_cpu(array, values); });
    const double gpu_ms = time_of([&] { there = unpack(on_gpu(pack(array), values)); });
    const auto* a = reinterpret_cast<const float*>(here.view().planes[0].data);
    const auto* b = reinterpret_cast<const float*>(there.view().planes[0].data);
    double difference = 0;
    for (std::size_t i = 0; i < angles.size(); ++i) {
      difference = std::max<double>(difference, std::abs(a[i] - b[i]));
    }
    std::printf("%5d %8.2f %8.2f  %.1e\n", steps, cpu_ms, gpu_ms, difference);
    worst = std::max(worst, difference);
    if (gpu_ms >= cpu_ms) repaid_from = 0;
    if (gpu_ms < cpu_ms && repaid_from == 0) repaid_from = steps;
  }
  if (repaid_from == 0) std::puts("The transfer is not repaid.");
  if (repaid_from != 0) std::printf("The transfer is repaid from %d steps on.\n", repaid_from);
  return worst < 1e-5;
}

}  // namespace

int main(int count, char** words) {
  try {
    const gaso::Device gpu = gaso::Device::parse(count > 1 ? words[1] : "gl");
    int rows = 1024;
    const bool understood = count < 3 || std::istringstream(words[2]) >> rows;
    if (!understood || rows < 1) throw gaso::UsageError("usage: array_on_gpu [DEVICE [ROWS]]");
    return compare(gpu, rows) ? 0 : 1;
  } catch (const gaso::Error& error) {
    std::fprintf(stderr, "error: %s\n", error.what());
    return 1;
  }
}
