#pragma once

#include <chrono>

#include "image/memory.hpp"
#include "image/samples.hpp"
#include "lower/backend.hpp"

namespace gaso::lower {

// Memory that only grows.
class HostScratch {
 public:
  std::byte* of(std::int64_t bytes) {
    if (bytes > bytes_) {
      memory_.reset();
      bytes_ = 0;  // In case there is no memory.
      memory_ = allocate_on_host(bytes + bytes / 4);
      bytes_ = bytes + bytes / 4;
    }
    return data();
  }
  std::byte* data() const { return static_cast<std::byte*>(memory_.get()); }

 private:
  std::shared_ptr<void> memory_;
  std::int64_t bytes_ = 0;
};

// A queue whose work is over when it returns.
class HostQueue : public Queue {
 public:
  std::byte* scratch(std::int64_t bytes) override { return scratch_.of(bytes); }
  void wait() override {}

 protected:
  static void make(const TableJob& job) {
    for (int output = 0; output < job.layout.outputs(); ++output)
      job.layout.fill(output, job.memory);
  }

 private:
  HostScratch scratch_;
};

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
