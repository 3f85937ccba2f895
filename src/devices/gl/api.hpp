// The functions of OpenGL ES. All of them act on the context that the thread has current.
#pragma once

#include <GLES3/gl31.h>

#include <string>
#include <string_view>

namespace gaso::gl {

// clang-format off
#define GASO_GL_FUNCTIONS(F) \
  F(ActiveTexture) F(AttachShader) F(BeginQuery) F(BindBuffer) F(BindBufferBase) \
  F(BindFramebuffer) F(BindImageTexture) F(BindRenderbuffer) F(BindSampler) F(BindTexture) \
  F(BindVertexArray) F(BlendFuncSeparate) F(BlitFramebuffer) F(BufferData) \
  F(CheckFramebufferStatus) F(Clear) F(ClearColor) F(CompileShader) F(CreateProgram) \
  F(CreateShader) F(DeleteBuffers) F(DeleteFramebuffers) F(DeleteProgram) F(DeleteQueries) \
  F(DeleteRenderbuffers) F(DeleteShader) F(DeleteTextures) \
  F(DeleteVertexArrays) F(DepthFunc) F(DepthMask) F(Disable) F(DispatchCompute) F(DrawArrays) \
  F(DrawArraysInstanced) F(DrawBuffers) F(DrawElements) F(Enable) F(EnableVertexAttribArray) \
  F(EndQuery) F(Finish) F(Flush) F(FramebufferRenderbuffer) F(FramebufferTexture2D) \
  F(FramebufferTextureLayer) F(FrontFace) F(CullFace) F(GenBuffers) F(GenerateMipmap) \
  F(GenFramebuffers) F(GenQueries) F(GenRenderbuffers) F(GenSamplers) F(GenTextures) \
  F(GenVertexArrays) F(GetError) F(GetIntegerv) F(GetProgramInfoLog) F(GetProgramiv) \
  F(GetQueryObjectuiv) F(GetShaderInfoLog) F(GetShaderiv) F(GetString) F(GetUniformLocation) \
  F(LinkProgram) F(MapBufferRange) F(MemoryBarrier) F(PixelStorei) F(ReadPixels) \
  F(RenderbufferStorage) F(RenderbufferStorageMultisample) F(SamplerParameteri) F(Scissor) \
  F(ShaderSource) F(TexParameteri) F(TexStorage2D) F(TexStorage3D) F(TexSubImage2D) \
  F(TexSubImage3D) F(Uniform1f) F(Uniform1i) F(Uniform2fv) F(Uniform3fv) F(Uniform4fv) \
  F(Uniform4i) F(Uniform4uiv) F(UniformMatrix3fv) F(UniformMatrix4fv) F(UnmapBuffer) \
  F(UseProgram) F(VertexAttribDivisor) F(VertexAttribPointer) F(Viewport)
// clang-format on

// Those of ES 3.1 may be null.
struct Api {
#define GASO_DECLARE(name) decltype(&::gl##name) name = nullptr;  // NOLINT(bugprone-macro-*)
  GASO_GL_FUNCTIONS(GASO_DECLARE)
#undef GASO_DECLARE
};

const Api& api();
int integer_of(GLenum name);
std::string string_of(GLenum name);
// Throws if a call has failed since the last check. `action` completes "OpenGL could not".
void check(std::string_view action);

// These throw the driver's log.
void attach_shader(GLuint program, GLenum kind, const std::string& text);
void link_program(GLuint program);

// How the names of one kind of object are made and given back.
using Generate = void (*)(GLsizei, GLuint*);
using Delete = void (*)(GLsizei, const GLuint*);
void generate_program(GLsizei count, GLuint* name);
void delete_program(GLsizei count, const GLuint* name);

}  // namespace gaso::gl
