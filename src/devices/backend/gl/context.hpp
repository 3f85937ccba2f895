// The process's one OpenGL ES context, which has no display, and the objects that live in it.
#pragma once

#include <mutex>

#include "gl/api.hpp"
#include "gl/egl.hpp"

namespace gaso::gl {

// Gives the context to this thread while it lives, and then puts back the one that the thread had.
// Other threads wait, and scopes may nest. The first one starts the driver, or throws why it
// cannot.
class Current {
 public:
  Current();
  Current(const Current&) = delete;
  Current& operator=(const Current&) = delete;
  ~Current();

 private:
  std::unique_lock<std::recursive_mutex> lock_;
  Binding former_;
};

// Owns the name of an object. Making one needs a Current, as every call of OpenGL does.
class Object {
 public:
  Object(Generate generate, Delete destroy) : destroy_(destroy) { generate(1, &name_); }
  Object(Object&& other) noexcept;
  Object& operator=(Object&& other) noexcept;
  ~Object();

  GLuint name() const { return name_; }

 private:
  GLuint name_ = 0;
  Delete destroy_;
};

}  // namespace gaso::gl
