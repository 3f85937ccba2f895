#include "gl/api.hpp"

#include <array>

#include "base/error.hpp"
#include "gl/egl.hpp"

namespace gaso::gl {
namespace {

// For shaders and programs alike.
void check_status(GLuint name, GLenum status, decltype(Api::GetShaderiv) get,
                  decltype(Api::GetShaderInfoLog) get_log) {
  GLint succeeded = 0;
  get(name, status, &succeeded);
  if (succeeded != 0) return;
  std::array<char, 1000> log{};
  get_log(name, log.size(), nullptr, log.data());
  fail("the OpenGL driver refused a shader. It said: {}", log.data());
}

}  // namespace

// EGL's addresses are the same for every context.
const Api& api() {
  static const Api found = [] {
    Api all;
#define GASO_FIND(name) all.name = reinterpret_cast<decltype(all.name)>(address_of("gl" #name));
    GASO_GL_FUNCTIONS(GASO_FIND)
#undef GASO_FIND
    return all;
  }();
  return found;
}

int integer_of(GLenum name) {
  GLint value = 0;
  api().GetIntegerv(name, &value);
  return value;
}

std::string string_of(GLenum name) {
  const GLubyte* text = api().GetString(name);
  return text != nullptr ? reinterpret_cast<const char*>(text) : "";
}

void check(std::string_view action) {
  const GLenum error = api().GetError();
  if (error == GL_NO_ERROR) return;
  if (error == GL_OUT_OF_MEMORY) fail("OpenGL could not {}: it is out of memory", action);
  fail("OpenGL could not {}: error {:#x}", action, error);
}

void attach_shader(GLuint program, GLenum kind, const std::string& text) {
  const GLuint shader = api().CreateShader(kind);
  const char* characters = text.c_str();
  api().ShaderSource(shader, 1, &characters, nullptr);
  api().CompileShader(shader);
  api().AttachShader(program, shader);
  api().DeleteShader(shader);  // It lasts as long as the program.
  check_status(shader, GL_COMPILE_STATUS, api().GetShaderiv, api().GetShaderInfoLog);
}

void link_program(GLuint program) {
  api().LinkProgram(program);
  check_status(program, GL_LINK_STATUS, api().GetProgramiv, api().GetProgramInfoLog);
}

void generate_program(GLsizei /*count*/, GLuint* name) { *name = api().CreateProgram(); }
void delete_program(GLsizei /*count*/, const GLuint* name) { api().DeleteProgram(*name); }

}  // namespace gaso::gl
