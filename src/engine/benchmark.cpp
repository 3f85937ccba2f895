#include "engine/benchmark.hpp"

#include <algorithm>
#include <chrono>

#include "engine/backends.hpp"
#include "engine/staging.hpp"
#include "image/samples.hpp"

namespace gaso::engine {

double copy_ms(Device device, std::size_t bytes_moved) {
  const auto backend = backend_for(device);
  // Real data, since memory that was never written can be quicker to read.
  constexpr int width = 4096;
  const Layout layout{width, static_cast<int>(bytes_moved / 2 / width + 1), {Channels::gray}};
  const Image from = copy_to(device, noise_image(layout));
  Image to = allocate(layout, device);
  return median_ms(device, [&] {
    backend->start_copy(from.view().planes[0].data, to.view().planes[0].data, bytes_moved / 2);
  });
}

// Quick work is timed in bursts, so that the clock's own cost and the wait for the first launch
// do not count.
std::vector<double> medians_ms(Device device, const std::vector<std::function<void()>>& starts) {
  const auto backend = backend_for(device);
  constexpr double least_burst_ms = 2;
  constexpr double enough_ms = 500;
  std::vector<int> bursts;
  int rounds = 3;
  for (const auto& start : starts) {
    backend->time(start);
    const double once = std::max(backend->time(start), 1e-3);
    bursts.push_back(std::clamp(static_cast<int>(least_burst_ms / once), 1, 200));
    rounds = std::clamp(static_cast<int>(enough_ms / once), rounds, 21);
  }
  std::vector<std::vector<double>> times(starts.size());
  for (int round = 0; round < rounds; ++round) {
    for (std::size_t index = 0; index < starts.size(); ++index) {
      const double ms = backend->time([&] {
        for (int run = 0; run < bursts[index]; ++run) starts[index]();
      });
      times[index].push_back(ms / bursts[index]);
    }
  }
  std::vector<double> medians;
  for (std::vector<double>& sample : times) {
    std::ranges::sort(sample);
    medians.push_back(sample[sample.size() / 2]);
  }
  return medians;
}

double median_ms(Device device, const std::function<void()>& start) {
  return medians_ms(device, {start}).front();
}

Timing benchmark(const Pipeline& pipeline, const ConstView& input, Device device,
                 const CompileOptions& options, Variables variables) {
  const auto backend = backend_for(device);
  const auto begin = std::chrono::steady_clock::now();
  const Program program = pipeline.compile(input.layout, device, options);
  const std::chrono::duration<double, std::milli> compiling =
      std::chrono::steady_clock::now() - begin;

  // Further outputs are written, but not kept.
  std::vector<Variable> given(variables.begin(), variables.end());
  std::vector<Image> further;
  for (const auto& [name, layout] : program.further_outputs()) {
    given.emplace_back(name, further.emplace_back(allocate(layout, device)));
  }
  Staging staging(program, given);
  const ConstView source = staging.to_read(input);
  Image output = allocate(program.output_layout(), device);
  Runner runner = program.runner();
  return {.ms = median_ms(device, [&] { runner.run(source, output, staging.variables()); }),
          .copy_ms = copy_ms(device, packed_size(input.layout) + packed_size(output.layout())),
          .compile_ms = compiling.count(),
          .launches = program.launches()};
}

}  // namespace gaso::engine
