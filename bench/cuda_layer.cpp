// What gaso::cuda costs and reaches: launches against the bare driver, reversal against a copy,
// and overlapped transfers against serial ones.
#include <chrono>

#include "3_reverse.hpp"
#include "7_overlap.hpp"
#include "base/shared_library.hpp"

namespace {

constexpr auto source = R"(extern "C" __global__ void nothing(int*, const int*, int, float) {})";

using RawLaunch = int(CUfunc_st*, unsigned, unsigned, unsigned, unsigned, unsigned, unsigned,
                      unsigned, CUstream_st*, void**, void**);

// The host's time for one call, in a burst too short to fill the driver's queue.
template <class Launch>
double microseconds(const cuda::Stream& stream, const Launch& launch) {
  constexpr int burst = 200;
  stream.synchronize();
  const auto start = std::chrono::steady_clock::now();
  for (int i = 0; i < burst; ++i) launch();
  const std::chrono::duration<double, std::micro> time = std::chrono::steady_clock::now() - start;
  return time.count() / burst;
}

void launch_cost(const cuda::Context& context) {
  RawLaunch* raw_launch = nullptr;
  gaso::SharedLibrary("libcuda.so.1").bind("cuLaunchKernel", raw_launch);
  const cuda::Stream stream(context);
  const cuda::Kernel kernel = cuda::Module::from_source(context, source).kernel("nothing");
  struct {
    int* out = nullptr;
    const int* in = nullptr;
    int count = 0;
    float gain = 1;
  } values;
  const auto raw = [&, function = kernel.native(), native = stream.native()] {
    std::array<void*, 4> pointers{static_cast<void*>(&values.out), static_cast<void*>(&values.in),
                                  &values.count, &values.gain};
    if (raw_launch(function, 1, 1, 1, 32, 1, 1, 0, native, pointers.data(), nullptr) != 0) {
      throw std::runtime_error("cuLaunchKernel failed");
    }
  };
  const cuda::Launch shape{.grid = {1}, .block = {32}};
  const auto checked = [&] {
    kernel.launch(shape, stream, values.out, values.in, values.count, values.gain);
  };
  const auto packed = [&] {
    kernel.launch_packed(shape, stream, std::as_bytes(std::span(&values, 1)));
  };

  // In turns, so that a change in the machine's speed touches all alike.
  std::array<std::vector<double>, 4> times;
  for (int round = 0; round < 501; ++round) {
    times[3].push_back(microseconds(stream, checked));
    const cuda::ScopedContext current(context);
    times[0].push_back(microseconds(stream, raw));
    times[1].push_back(microseconds(stream, checked));
    times[2].push_back(microseconds(stream, packed));
  }
  constexpr std::array names{"cuLaunchKernel", "launch", "launch_packed",
                             "launch, with no context current"};
  for (std::size_t i = 0; i < names.size(); ++i) {
    const double time = example::median(times[i]);
    std::printf("%-34s %9.3f us %+7.1f%%\n", names[i], time,
                100 * (time / example::median(times[0]) - 1));
  }
}

void reversal_speed(const cuda::Context& context, int count) {
  std::printf("\nreversing %d ints\n", count);
  const auto module = cuda::Module::from_source(context, reversal::source);
  const std::vector<double> times = reversal::check_and_time(module, count, 15);
  reversal::report(times, count);
  const double best = *std::min_element(times.begin(), times.end() - 1);
  std::printf("the best reaches %.1f%% of the copy's speed\n", 100 * times.back() / best);
}

void benchmark() {
  const auto context = cuda::Context::primary();
  launch_cost(context);
  reversal_speed(context, 1 << 28);
  reversal_speed(context, (1 << 28) + 1);
  std::printf("\n");
  overlap::compare();
}

}  // namespace

int main() { return example::run(benchmark, source); }
