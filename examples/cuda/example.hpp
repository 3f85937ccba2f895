// What the examples share: starting, checking and timing.
#pragma once

#include <algorithm>
#include <cstdio>
#include <functional>
#include <random>
#include <stdexcept>
#include <string>
#include <vector>

#include "gaso/cuda.hpp"

namespace cuda = gaso::cuda;

namespace example {

// Runs `body` and returns the exit status. With no GPU it only checks that `kernels` compile, and
// returns the status that CTest shows as skipped.
inline int run(void (*body)(), std::string_view kernels = {}) try {
  if (const auto reason = cuda::why_unavailable()) {
    if (!kernels.empty() && !cuda::why_no_nvrtc()) cuda::compile(kernels, {7, 5});
    std::printf("skipped: %s\n", reason->c_str());
    return 77;
  }
  std::printf("%s\n", cuda::Device().properties().name.c_str());
  body();
  return 0;
} catch (const std::exception& error) {
  std::fprintf(stderr, "error: %s\n", error.what());
  return 1;
}

inline void check(bool right, const std::string& what) {
  if (!right) throw std::runtime_error(what + " gave a wrong result");
}

// Whole numbers from 0 to `most`, the same on every run.
template <class T>
std::vector<T> random_values(std::size_t count, unsigned most) {
  std::minstd_rand random(count);
  std::vector<T> values(count);
  for (T& value : values) value = static_cast<T>(random() % (most + 1));
  return values;
}

template <class T>
std::vector<T> download(const cuda::Buffer<T>& buffer, const cuda::StreamRef& stream) {
  std::vector<T> values(buffer.size());
  cuda::copy(buffer, values, stream);
  return values;
}

inline double median(std::vector<double> values) {
  std::ranges::sort(values);
  return values[values.size() / 2];
}

// The GPU's median time for what `enqueue` queues. The first run, which loads code, is left out.
inline double milliseconds(const cuda::StreamRef& stream, const std::function<void()>& enqueue,
                           int runs = 9) {
  enqueue();
  std::vector<double> times(runs);
  for (double& time : times) time = cuda::time_milliseconds(stream, enqueue);
  return median(times);
}

// Prints the time, and the rate at which `bytes` were moved in it.
inline void report(const std::string& what, double time, std::size_t bytes) {
  std::printf("%-34s %9.3f ms %8.1f GB/s\n", what.c_str(), time,
              static_cast<double>(bytes) / time / 1e6);
}

}  // namespace example
