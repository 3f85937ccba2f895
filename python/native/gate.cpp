#include "gate.hpp"

#include <Python.h>

#include <atomic>
#include <chrono>
#include <mutex>
#include <thread>
#include <utility>

namespace gaso::python {
namespace {

// They are the process's, as a fork and an exit are.
std::mutex turnstile;
std::atomic<int> at_work = 0;
thread_local bool holds_turnstile = false;

}  // namespace

Working::Working() : thread_state_(PyEval_SaveThread()) {
  std::unique_lock lock(turnstile, std::defer_lock);
  if (!holds_turnstile) lock.lock();
  ++at_work;
}

Working::~Working() {
  // Counted until the GIL is back, since an exiting interpreter kills threads that ask for it.
  PyEval_RestoreThread(static_cast<PyThreadState*>(thread_state_));
  --at_work;
}

void pause_work() {
  if (holds_turnstile) return;
  PyThreadState* state = PyEval_SaveThread();
  turnstile.lock();
  holds_turnstile = true;
  while (at_work > 0) std::this_thread::sleep_for(std::chrono::microseconds(100));
  PyEval_RestoreThread(state);
}

void resume_work() {
  if (std::exchange(holds_turnstile, false)) turnstile.unlock();
}

}  // namespace gaso::python
