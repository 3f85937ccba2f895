#include "backend/gl/context.hpp"

#include <unistd.h>

#include <atomic>
#include <cstdlib>
#include <utility>

#include "base/error.hpp"

namespace gaso::gl {
namespace {

struct Driver {
  Driver();

  Binding binding = create_context();
  pid_t process = getpid();
  std::recursive_mutex mutex;
  std::atomic<bool> shut_down = false;
};

// Never destroyed: objects with static lifetime ask it whether they may still call the driver.
Driver& driver() {
  static Driver& started = *new Driver;
  return started;
}

Driver::Driver() {
  // This runs before the handlers that the driver has just registered.
  std::atexit([] { driver().shut_down = true; });
}

}  // namespace

Current::Current() {
  Driver& shared = driver();
  if (shared.shut_down) fail("the OpenGL driver has shut down");
  if (shared.process != getpid()) {
    fail("gl cannot be used in a process forked from one that had started it; spawn workers");
  }
  lock_ = std::unique_lock(shared.mutex);
  former_ = current_binding();
  make_current(shared.binding);
}

// NOLINTNEXTLINE(bugprone-exception-escape): the constructor has already started the driver.
Current::~Current() { restore(former_, driver().binding); }

Object::Object(Object&& other) noexcept
    : name_(std::exchange(other.name_, 0)), destroy_(other.destroy_) {}

Object& Object::operator=(Object&& other) noexcept {
  std::swap(name_, other.name_);
  std::swap(destroy_, other.destroy_);
  return *this;
}

Object::~Object() {
  if (name_ == 0) return;
  try {
    const Current current;
    destroy_(1, &name_);
  } catch (const Error&) {
    return;  // The driver has shut down, or is the parent process's.
  }
}

}  // namespace gaso::gl
