#pragma once

#include <functional>
#include <vector>

#include "gaso/pipeline.hpp"

namespace gaso::engine {

struct Timing {
  double ms = 0;          // Median, for the whole batch, with the data already on the device.
  double copy_ms = 0;     // A plain copy that moves as many bytes as input and output together.
  double compile_ms = 0;  // From the pipeline to a program, without starting the device.
  int launches = 0;
};

// The median time of the work that `start` starts on the device's default stream.
double median_ms(Device device, const std::function<void()>& start);

// The same for several pieces of work. They take turns, so that a busy spell slows them all alike.
std::vector<double> medians_ms(Device device, const std::vector<std::function<void()>>& starts);

// Of a plain copy that reads and writes this many bytes in all.
double copy_ms(Device device, std::size_t bytes_moved);

Timing benchmark(const Pipeline& pipeline, const ConstView& input, Device device,
                 const CompileOptions& options, Variables variables = {});

}  // namespace gaso::engine
