#pragma once

#include <cstdint>
#include <memory>
#include <string>

namespace gaso::scene {

// Totals since the context was made.
struct Counters {
  std::int64_t draw_calls = 0;
  std::int64_t pixels_uploaded = 0;  // From host memory.
  std::int64_t pixels_read = 0;      // To host memory.
};

// A share in an OpenGL ES 3 context. Everything made in it holds one too, so it outlives them.
// Any call on those objects makes it the thread's current context. One thread has it at a time.
class Graphics {
 public:
  struct State;

  // Needs no display, and takes a GPU if there is one. A Screen makes its own.
  Graphics();
  explicit Graphics(std::shared_ptr<State> state);

  // The driver's name for the device.
  std::string renderer() const;
  Counters counters() const;
  // Returns when all that has been drawn so far is done.
  void wait() const;
  // For your own calls of OpenGL. Put back whatever state they change.
  void make_current() const;
  // Lets another thread take the context.
  void release() const;

  State& state() const { return *state_; }
  bool operator==(const Graphics&) const = default;

 private:
  std::shared_ptr<State> state_;
};

}  // namespace gaso::scene
