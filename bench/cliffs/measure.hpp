#pragma once

#include <string>
#include <vector>

#include "comparisons.hpp"
#include "gaso/device.hpp"

namespace gaso::cliffs {

struct Measurement {
  double ms = 0;
  double bytes = 0;   // Of the input and the output.
  double memory = 0;  // Those, and the runner's own.
};

struct Outcome {
  Measurement base;
  Measurement changed;
  std::string problem;  // If there is one, nothing was measured.
};

// Compiles on every core, and then checks and times one pair at a time.
std::vector<Outcome> measure(const std::vector<Comparison>& pairs, Device device);

}  // namespace gaso::cliffs
