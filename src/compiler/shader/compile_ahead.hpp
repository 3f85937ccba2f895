// Compiles shaders on other threads before they are needed. glslang takes most of the time of a
// network's passes, which can only be translated one after another.
#pragma once

#include <atomic>
#include <future>
#include <thread>

#include "shader/glsl.hpp"

namespace gaso::shader {

class CompileAhead {
 public:
  // `expected` are in the order in which they will be asked for, and may be none.
  CompileAhead(std::vector<Source> expected, const DiskCache& cache);

  // As compile_glsl, whether or not the source was expected.
  Spirv compile(const Source& source);

 private:
  const DiskCache& cache_;
  const std::vector<Source> expected_;
  std::vector<std::packaged_task<Spirv()>> tasks_;
  std::vector<std::future<Spirv>> results_;
  std::atomic<std::size_t> started_ = 0;
  std::size_t taken_ = 0;
  std::vector<std::jthread> threads_;  // Last, so that they end first.
};

}  // namespace gaso::shader
