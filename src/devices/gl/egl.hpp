// Contexts. libEGL is loaded by the first call, which throws if it cannot be.
#pragma once

namespace gaso::gl {

// A context, with what else a thread needs to make it current.
struct Binding {
  unsigned int api = 0;
  void* display = nullptr;
  void* draw = nullptr;
  void* read = nullptr;
  void* context = nullptr;  // Null for none.
};

// Of OpenGL ES 3, on a GPU if there is one. It has no surfaces, and needs no window system.
Binding create_context();
void destroy_context(const Binding& binding);

Binding current_binding();
bool is_current(const Binding& binding);
void make_current(const Binding& binding);
// Puts back what `current_binding` gave before `used` was made current.
void restore(const Binding& former, const Binding& used);

using Function = void (*)();
Function address_of(const char* name);

}  // namespace gaso::gl
