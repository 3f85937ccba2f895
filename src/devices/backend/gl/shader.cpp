#include "backend/gl/shader.hpp"

#include <algorithm>

#include "base/arithmetic.hpp"
#include "base/error.hpp"

namespace gaso::gl {

Shader::Shader(Source source, int version)
    : source_(std::move(source)), program_(generate_program, delete_program) {
  const GLuint program = program_.name();
  try {
    if (!source_.computes) attach_shader(program, GL_VERTEX_SHADER, vertex_shader(version));
    attach_shader(program, source_.computes ? GL_COMPUTE_SHADER : GL_FRAGMENT_SHADER, source_.text);
    link_program(program);
  } catch (const Error& error) {
    fail("{}\nUse --device cpu or cuda instead.", error.what());
  }
  // Setting a uniform that the shader lacks does nothing.
  const auto find = [&](const std::string& name) {
    return api().GetUniformLocation(program, name.c_str());
  };
  place_ = find("place");
  extent_ = find("extent");
  numbers_ = find("numbers");
  use();
  api().Uniform1i(find("two"), 2);
  for (int index = 0; index < most_samplers; ++index) {
    api().Uniform1i(find(fmt::format("image{}", index)), index);
    shapes_[index] = find(fmt::format("shape{}", index));
  }
  check("compile a shader");
}

void Shader::set_image(int index, const Texture& texture) const {
  api().ActiveTexture(GL_TEXTURE0 + index);
  api().BindTexture(GL_TEXTURE_2D_ARRAY, texture.name());
  api().Uniform4i(shapes_.at(index), texture.shape().size.height - 1, texture.tile_size().width,
                  texture.tile_size().height, texture.grid().width);
}

void Shader::set_numbers(std::span<const std::uint32_t> bits) const {
  if (!bits.empty())
    api().Uniform4uiv(numbers_, static_cast<GLsizei>(bits.size() / 4), bits.data());
}

void Shader::set_tile(const Texture& target, int tile) const {
  const auto [x, y, size] = target.tile(tile);
  api().Uniform4i(place_, x, y, tile, 0);
  api().Uniform4i(extent_, size.width, size.height, target.tile_count(), 0);
}

Painter::Painter(int version)
    : version_(version),
      framebuffer_(api().GenFramebuffers, api().DeleteFramebuffers),
      flag_(api().GenBuffers, api().DeleteBuffers),
      query_(api().GenQueries, api().DeleteQueries),
      depth_(api().GenRenderbuffers, api().DeleteRenderbuffers) {
  api().Disable(GL_DITHER);
}

bool Painter::paint(const Shader& shader, const Texture& target) {
  if (shader.source().computes) return dispatch(shader, target);
  for (int tile = 0; tile < target.tile_count(); ++tile) {
    if (!draw(shader, target, tile)) return false;
  }
  return true;
}

bool Painter::dispatch(const Shader& shader, const Texture& target) {
  constexpr GLuint clear = 0;
  if (shader.source().watched) {
    api().BindBufferBase(GL_SHADER_STORAGE_BUFFER, 0, flag_.name());
    api().BufferData(GL_SHADER_STORAGE_BUFFER, sizeof clear, &clear, GL_DYNAMIC_READ);
  }
  api().BindImageTexture(0, target.name(), 0, GL_TRUE, 0, GL_WRITE_ONLY, target.internal_format());
  for (int tile = 0; tile < target.tile_count(); ++tile) {
    const Size size = target.tile(tile).size;
    shader.set_tile(target, tile);
    api().DispatchCompute(ceil_div(size.width, work_group.width),
                          ceil_div(size.height, work_group.height), 1);
  }
  api().MemoryBarrier(GL_ALL_BARRIER_BITS);
  if (!shader.source().watched) return true;
  const void* flag =
      api().MapBufferRange(GL_SHADER_STORAGE_BUFFER, 0, sizeof clear, GL_MAP_READ_BIT);
  if (flag == nullptr) fail("OpenGL could not run a shader: error {:#x}", api().GetError());
  const bool finished = *static_cast<const GLuint*>(flag) == clear;
  api().UnmapBuffer(GL_SHADER_STORAGE_BUFFER);
  return finished;
}

bool Painter::draw(const Shader& shader, const Texture& target, int tile) {
  constexpr std::array<GLenum, most_targets> attachments{
      GL_COLOR_ATTACHMENT0, GL_COLOR_ATTACHMENT1, GL_COLOR_ATTACHMENT2, GL_COLOR_ATTACHMENT3};
  const Source& source = shader.source();
  api().BindFramebuffer(GL_DRAW_FRAMEBUFFER, framebuffer_.name());
  for (int plane = 0; plane < most_targets; ++plane) {
    const bool used = plane < source.planes;
    api().FramebufferTextureLayer(GL_DRAW_FRAMEBUFFER, attachments[plane], used ? target.name() : 0,
                                  0, used ? target.layer(source.first_plane + plane, tile) : 0);
  }
  api().FramebufferRenderbuffer(GL_DRAW_FRAMEBUFFER, GL_DEPTH_ATTACHMENT, GL_RENDERBUFFER,
                                source.watched ? depth_for(target.tile_size()) : 0);
  api().DrawBuffers(source.planes, attachments.data());
  if (const GLenum status = api().CheckFramebufferStatus(GL_DRAW_FRAMEBUFFER);
      status != GL_FRAMEBUFFER_COMPLETE) {
    fail("OpenGL could not draw to a texture: status {:#x}", status);
  }
  const Size size = target.tile(tile).size;
  api().Viewport(0, 0, size.width, size.height);
  shader.use();
  shader.set_tile(target, tile);
  (source.watched ? api().Enable : api().Disable)(GL_DEPTH_TEST);
  api().DepthFunc(GL_ALWAYS);
  api().DrawArrays(GL_TRIANGLES, 0, 3);
  return !source.watched || !any_depth_is_zero();
}

GLuint Painter::depth_for(Size size) {
  if (size != depth_size_) {
    api().BindRenderbuffer(GL_RENDERBUFFER, depth_.name());
    api().RenderbufferStorage(GL_RENDERBUFFER, GL_DEPTH_COMPONENT16, size.width, size.height);
    depth_size_ = size;
  }
  return depth_.name();
}

// A second triangle, at half depth, passes the test only there.
bool Painter::any_depth_is_zero() {
  if (!blank_) {
    blank_.emplace(Source{fmt::format("#version {} es\nvoid main() {{}}\n", version_)}, version_);
  }
  constexpr GLenum nowhere = GL_NONE;
  blank_->use();
  api().DrawBuffers(1, &nowhere);
  api().DepthFunc(GL_GREATER);
  api().BeginQuery(GL_ANY_SAMPLES_PASSED, query_.name());
  api().DrawArrays(GL_TRIANGLES, 0, 3);
  api().EndQuery(GL_ANY_SAMPLES_PASSED);
  GLuint passed = 0;
  api().GetQueryObjectuiv(query_.name(), GL_QUERY_RESULT, &passed);
  return passed != 0;
}

}  // namespace gaso::gl
