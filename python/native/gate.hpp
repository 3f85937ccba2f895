#pragma once

namespace gaso::python {

// Releases the GIL for work that a fork or the interpreter's exit must not cut short: a child would
// inherit the compilers' locks while they are held, and an exit would destroy their state.
class Working {
 public:
  Working();
  Working(const Working&) = delete;
  Working& operator=(const Working&) = delete;
  ~Working();

 private:
  void* thread_state_;
};

// Waits for other threads' work, and lets them start no more until `resume_work`.
void pause_work();
void resume_work();

}  // namespace gaso::python
