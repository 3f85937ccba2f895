// For code that is called on a stream which someone else may be capturing into a graph.
#pragma once

#include <memory>

#include "gaso/cuda/stream.hpp"

namespace gaso::cuda::detail {

bool is_capturing(const StreamRef& stream);

// Expires once the graph that `stream` is recording, and all instances of it, have been destroyed
// and have finished. It is expired already if nothing is being recorded.
std::weak_ptr<void> lifetime_of_graph(const StreamRef& stream);

// While this lives, the thread may allocate, free and load modules without breaking a capture.
class RelaxedCapture {
 public:
  explicit RelaxedCapture(const Device& device);
  RelaxedCapture(const RelaxedCapture&) = delete;
  RelaxedCapture& operator=(const RelaxedCapture&) = delete;
  ~RelaxedCapture();

 private:
  const Driver& driver_;
  int other_mode_;
};

}  // namespace gaso::cuda::detail
