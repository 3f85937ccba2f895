// Programs and runners that are safe to use, and to drop, at any moment and from any thread.
#pragma once

#include <memory>
#include <mutex>
#include <optional>
#include <vector>

#include "engine/program_cache.hpp"
#include "engine/program_state.hpp"
#include "gaso/cuda/stream.hpp"
#include "gaso/pipeline.hpp"

namespace gaso::python {

class SharedProgram {
 public:
  SharedProgram(Program program, std::optional<cuda::Context> context)
      : context_(std::move(context)), program_(std::move(program)) {}
  SharedProgram(const SharedProgram&) = default;
  SharedProgram& operator=(const SharedProgram&) = delete;
  ~SharedProgram();

  const Program& program() const { return *program_; }
  const std::optional<cuda::Context>& context() const { return context_; }
  bool is_general() const { return program_->state().is_general; }
  // Programs with the same number can share their runners.
  std::uintptr_t plan() const {
    return reinterpret_cast<std::uintptr_t>(program_->state().compiled.get());
  }
  bool is_capturing(CUstream_st* stream) const;

 private:
  std::optional<cuda::Context> context_;
  std::optional<Program> program_;
};

class SharedPrograms {
 public:
  SharedPrograms(const Pipeline& pipeline, Device device, const CompileOptions& options);
  SharedPrograms(const SharedPrograms&) = delete;
  SharedPrograms& operator=(const SharedPrograms&) = delete;
  ~SharedPrograms();

  // `values` are given only if the size of the result follows them.
  SharedProgram get(const Layout& input, const engine::Variants::Values& values);
  bool keeps_coming(const Layout& input) { return cache_->keeps_coming(input); }

 private:
  std::optional<cuda::Context> context_;
  std::optional<engine::ProgramCache> cache_;
};

struct Work {
  std::vector<ConstView> inputs;  // More than one are a list.
  View output;
  std::vector<Variable> variables;
  bool continues = false;  // Whether these frames follow those of the last run.
};

class SharedRunner {
 public:
  SharedRunner(const SharedProgram& program, CUstream_st* stream);
  SharedRunner(const SharedRunner&) = delete;
  SharedRunner& operator=(const SharedRunner&) = delete;
  // Waits for the work that it has queued, whose stream may be gone.
  ~SharedRunner();

  const Program& program() const { return program_.program(); }
  // Views in host memory are copied to and from a program's GPU, and then this waits.
  void run(const Work& work);
  void wait();
  // Only while no run is under way.
  std::size_t scratch_bytes() const { return runner_->scratch_bytes(); }
  // Whether it was made during a capture, and that graph may still be launched.
  bool serves_a_graph() const { return !graph_.expired(); }

 private:
  void start(const Work& work);
  void run_from_host(const Work& work);

  SharedProgram program_;
  std::mutex mutex_;
  std::optional<Runner> runner_;
  std::optional<cuda::StreamRef> stream_;
  std::optional<cuda::Event> finished_;
  std::weak_ptr<void> graph_;
};

}  // namespace gaso::python
