// The process's one OpenGL ES context, which has no display, and the objects that live in it.
#pragma once

#include <GLES3/gl31.h>

#include <mutex>
#include <string>
#include <string_view>

namespace gaso::gl {

// clang-format off
#define GASO_GL_FUNCTIONS(F) \
  F(ActiveTexture) F(AttachShader) F(BeginQuery) F(BindBuffer) F(BindBufferBase) \
  F(BindFramebuffer) F(BindImageTexture) F(BindRenderbuffer) F(BindTexture) F(BufferData) \
  F(CheckFramebufferStatus) F(CompileShader) F(CreateProgram) F(CreateShader) \
  F(DeleteBuffers) F(DeleteFramebuffers) F(DeleteProgram) F(DeleteQueries) \
  F(DeleteRenderbuffers) F(DeleteShader) F(DeleteTextures) F(DepthFunc) F(Disable) \
  F(DispatchCompute) F(DrawArrays) F(DrawBuffers) F(Enable) F(EndQuery) F(Finish) F(Flush) \
  F(FramebufferRenderbuffer) F(FramebufferTextureLayer) F(GenBuffers) F(GenFramebuffers) \
  F(GenQueries) F(GenRenderbuffers) F(GenTextures) F(GetError) F(GetIntegerv) \
  F(GetProgramInfoLog) F(GetProgramiv) F(GetQueryObjectuiv) F(GetShaderInfoLog) F(GetShaderiv) \
  F(GetString) F(GetUniformLocation) F(LinkProgram) F(MapBufferRange) F(MemoryBarrier) \
  F(PixelStorei) F(ReadPixels) F(RenderbufferStorage) F(ShaderSource) F(TexParameteri) \
  F(TexStorage3D) F(TexSubImage3D) F(Uniform1i) F(Uniform4i) F(Uniform4uiv) F(UnmapBuffer) \
  F(UseProgram) F(Viewport)
// clang-format on

struct Api {
#define GASO_DECLARE(name) decltype(&::gl##name) name = nullptr;  // NOLINT(bugprone-macro-*)
  GASO_GL_FUNCTIONS(GASO_DECLARE)
#undef GASO_DECLARE
};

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
  unsigned int former_api_ = 0;
  void* former_display_ = nullptr;
  void* former_draw_ = nullptr;
  void* former_read_ = nullptr;
  void* former_context_ = nullptr;
};

// All that follows needs a Current, apart from destructors.
const Api& api();
int integer_of(GLenum name);
std::string string_of(GLenum name);
// Throws if a call has failed since the last check. `action` completes "OpenGL could not".
void check(std::string_view action);

// Owns the name of an object.
class Object {
 public:
  using Generate = void (*)(GLsizei, GLuint*);
  using Delete = void (*)(GLsizei, const GLuint*);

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
