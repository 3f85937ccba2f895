#pragma once

#include <future>
#include <optional>
#include <vector>

#include "base/disk_cache.hpp"
#include "gaso/cuda/module.hpp"

namespace gaso::jpeg {

// Only the cubin, or else the PTX. It needs no GPU.
cuda::Compiled compile_kernels(cuda::Architecture architecture, std::optional<cuda::Version> driver,
                               const DiskCache& cache);

// The decoder's kernels in one context. Make them once; copies are cheap, and threads may share.
class Kernels {
 public:
  Kernels(const cuda::Context& context, const DiskCache& cache);

  const cuda::Context& context() const { return steps_.front().context(); }
  const cuda::Kernel& step(int index) const { return steps_.at(index); }

 private:
  std::vector<cuda::Kernel> steps_;
};

// On another thread, since compiling them takes a second if the cache has none.
std::future<Kernels> start_loading_kernels(int device_index);

}  // namespace gaso::jpeg
