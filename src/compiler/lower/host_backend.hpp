#pragma once

#include <chrono>

#include "image/memory.hpp"
#include "image/samples.hpp"
#include "lower/backend.hpp"

namespace gaso::lower {

// A back end whose images are in host memory, and whose runs are over when they return.
class HostBackend : public Backend {
 public:
  std::shared_ptr<void> allocate(std::size_t bytes) const override {
    return allocate_on_host(bytes);
  }
  void copy(const ConstView& from, const View& to) const override { copy_on_host(from, to); }

  double time(const std::function<void()>& start) const override {
    const auto begin = std::chrono::steady_clock::now();
    start();
    return std::chrono::duration<double, std::milli>(std::chrono::steady_clock::now() - begin)
        .count();
  }
};

}  // namespace gaso::lower
