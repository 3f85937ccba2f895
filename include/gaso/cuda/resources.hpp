// What a kernel takes from a multiprocessor. Nothing here needs a GPU or a driver.
#pragma once

#include <cstddef>
#include <string_view>

#include "gaso/cuda/device.hpp"

namespace gaso::cuda {

struct Resources {
  int registers = 0;                  // For each thread.
  std::size_t shared_bytes = 0;       // Declared by the kernel; a launch may add more.
  std::size_t stack_bytes = 0;        // Local memory for each thread, spills included.
  std::size_t spill_store_bytes = 0;  // Summed over the instructions that spill.
  std::size_t spill_load_bytes = 0;
};

// Reads one kernel's figures from Compiled::log.
Resources read_resources(std::string_view log, std::string_view kernel);

// How much of one multiprocessor a kernel can keep busy.
struct Occupancy {
  int blocks = 0;  // Zero if not even one fits.
  int warps = 0;
  int max_warps = 0;

  double fraction() const { return static_cast<double>(warps) / max_warps; }
  bool operator==(const Occupancy&) const = default;
};

// Throws for an architecture whose limits are not known; Kernel::occupancy asks the driver.
Occupancy occupancy(Architecture architecture, const Resources& resources, int block_threads,
                    std::size_t dynamic_shared_bytes = 0);

}  // namespace gaso::cuda
