#pragma once

#include <atomic>

#include "cuda/cubin.hpp"
#include "gaso/cuda/kernel.hpp"

namespace gaso::cuda {

// All that a launch checks, gathered beforehand so that it asks the driver nothing.
struct Kernel::State {
  // Asks the driver for the parameters if they are not given.
  State(Context owner, std::shared_ptr<CUfunc_st> native, std::string kernel_name,
        detail::Parameters known);

  Context context;
  std::shared_ptr<CUfunc_st> function;  // Shares in the module.
  std::string name;
  detail::Parameters parameters;  // Nothing if neither the cubin nor the driver tells.
  Resources resources;
  std::size_t max_threads = 0;
  mutable std::atomic<std::size_t> allowed_shared_bytes = 0;
};

}  // namespace gaso::cuda
