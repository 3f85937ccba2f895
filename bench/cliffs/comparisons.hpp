// The pairs of workloads that should cost about the same. No filter is special to the compiler, so
// these are a sample of what people run, not a list of what is fast.
#pragma once

#include <cstdint>
#include <string>
#include <vector>

#include "gaso/format.hpp"

namespace gaso::cliffs {

enum class Memory : std::uint8_t {
  aligned,  // As gaso::allocate gives it on a GPU.
  packed,   // No gaps between rows, as in a tensor.
  shifted,  // A view that starts one pixel into the rows of an aligned image.
};

struct Workload {
  std::string chain;
  Layout layout;
  Memory memory = Memory::aligned;  // Of both the input and the output.
  bool fuse = true;

  bool operator==(const Workload&) const = default;
};

enum class Quantity : std::uint8_t { time, time_per_byte, memory_per_byte };

struct Comparison {
  std::string group;
  std::string change;  // How `changed` differs from `base`.
  Workload base;
  Workload changed;
  double limit = 1.5;
  Quantity quantity = Quantity::time_per_byte;
};

// Images are wide enough to outgrow the device's caches. `shrink` divides their heights.
std::vector<Comparison> comparisons(bool on_gpu, int shrink);

}  // namespace gaso::cliffs
