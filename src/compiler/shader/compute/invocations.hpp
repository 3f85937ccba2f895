// The threads of one pass: those of its work groups, or one for each pixel of a fragment pass.
#pragma once

#include "shader/compute/threads.hpp"
#include "shader/context.hpp"

namespace gaso::shader {

// A value of the shader, as it is in every thread.
struct PerThread {
  std::optional<ir::Channel> channel;  // Of a stage with a pixel for each thread.
  ir::Node constant;                   // If there is no channel.

  ir::Value of_thread(ir::Value x, ir::Value y) const;
};

class Invocations {
 public:
  Invocations(Context& context, graph::Graph& graph, const Call& call);

  graph::Graph& graph() const { return graph_; }
  Size size() const { return size_; }
  int frames() const { return frames_; }
  // Null in a fragment pass.
  Threads* threads() { return threads_ ? &*threads_ : nullptr; }

  // The code that computes these values of the context's builder.
  ir::Function code_for(std::span<const ir::Value> values) const;
  // Adds the stages that compute them.
  std::vector<PerThread> per_thread(const ir::Values& values) const;
  // Likewise, as if each group had a thread for each pixel of its block.
  std::vector<PerThread> per_pixel(const ir::Values& values) const;
  // Whether each thread of a fragment pass names its own pixel by this column and row.
  bool is_own_pixel(ir::Value x, ir::Value y) const;
  // False only if it is certain.
  bool has_threads_on(const Path& path);

 private:
  std::vector<PerThread> in_stages(const ir::Values& values, Size size, Size threads) const;

  const Context& context_;
  graph::Graph& graph_;
  std::optional<Threads> threads_;
  Size size_;
  int frames_;
  bool regroups_sums_;
};

}  // namespace gaso::shader
