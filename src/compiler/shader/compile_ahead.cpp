#include "shader/compile_ahead.hpp"

#include <algorithm>

#include "base/cores.hpp"

namespace gaso::shader {

CompileAhead::CompileAhead(std::vector<Source> expected, const DiskCache& cache)
    : cache_(cache), expected_(std::move(expected)) {
  for (const Source& source : expected_) {
    tasks_.emplace_back([this, &source] { return compile_glsl(source, cache_); });
    results_.push_back(tasks_.back().get_future());
  }
  while (threads_.size() < std::min<std::size_t>(tasks_.size(), core_count())) {
    threads_.emplace_back([this](const std::stop_token& stop) {
      for (std::size_t next = 0; !stop.stop_requested() && (next = started_++) < tasks_.size();)
        tasks_[next]();
    });
  }
}

Spirv CompileAhead::compile(const Source& source) {
  const auto text_of = [](const Source& one) {
    return std::tie(one.prologue, one.text, one.epilogue);
  };
  if (taken_ < expected_.size() && text_of(expected_[taken_]) == text_of(source))
    return results_[taken_++].get();
  return compile_glsl(source, cache_);
}

}  // namespace gaso::shader
