#include "scene/context.hpp"

#include <array>
#include <glm/gtc/type_ptr.hpp>

#include "base/error.hpp"

namespace gaso::scene {

using gl::api;

Shader::Shader(const ShaderText& text) : name_(api().CreateProgram()) {
  const std::string start =
      "#version 300 es\nprecision highp float; precision highp int; precision highp sampler2D;\n";
  gl::attach_shader(name_, GL_VERTEX_SHADER, start + text.vertex);
  gl::attach_shader(name_, GL_FRAGMENT_SHADER, start + text.fragment);
  gl::link_program(name_);
}

GLint Shader::location(const char* name) {
  const auto [found, is_new] = locations_.try_emplace(name);
  if (is_new) found->second = api().GetUniformLocation(name_, name);
  return found->second;
}

void Shader::set(const char* name, int value) { api().Uniform1i(location(name), value); }
void Shader::set(const char* name, float value) { api().Uniform1f(location(name), value); }
void Shader::set(const char* name, glm::vec2 value) {
  api().Uniform2fv(location(name), 1, glm::value_ptr(value));
}
void Shader::set(const char* name, const glm::vec3* values, int count) {
  api().Uniform3fv(location(name), count, glm::value_ptr(*values));
}
void Shader::set(const char* name, glm::vec4 value) {
  api().Uniform4fv(location(name), 1, glm::value_ptr(value));
}
void Shader::set(const char* name, const glm::mat3& value) {
  api().UniformMatrix3fv(location(name), 1, GL_FALSE, glm::value_ptr(value));
}
void Shader::set(const char* name, const glm::mat4& value) {
  api().UniformMatrix4fv(location(name), 1, GL_FALSE, glm::value_ptr(value));
}

Graphics::State::State(const gl::Binding& context, std::shared_ptr<void> owner)
    : binding(context), owner_(std::move(owner)) {
  gl::make_current(binding);
  longest_side_ =
      std::min(gl::integer_of(GL_MAX_TEXTURE_SIZE), gl::integer_of(GL_MAX_RENDERBUFFER_SIZE));
  api().Disable(GL_DITHER);
  constexpr std::array<GLubyte, 4> pixel{255, 255, 255, 255};
  api().GenTextures(1, &white);
  api().BindTexture(GL_TEXTURE_2D, white);
  api().TexStorage2D(GL_TEXTURE_2D, 1, GL_RGBA8, 1, 1);
  api().TexSubImage2D(GL_TEXTURE_2D, 0, 0, 0, 1, 1, GL_RGBA, GL_UNSIGNED_BYTE, pixel.data());
  gl::check("start");
}

Shader& Graphics::State::use(const ShaderText& text) {
  Shader& shader = shaders_.try_emplace(&text, text).first->second;
  shader.use();
  return shader;
}

GLuint Graphics::State::sampler(const SamplerKind& kind) {
  GLuint& name = samplers_[kind];
  if (name != 0) return name;
  api().GenSamplers(1, &name);
  api().SamplerParameteri(name, GL_TEXTURE_MIN_FILTER, kind.minify);
  api().SamplerParameteri(name, GL_TEXTURE_MAG_FILTER, kind.magnify);
  api().SamplerParameteri(name, GL_TEXTURE_WRAP_S, kind.wrap_u);
  api().SamplerParameteri(name, GL_TEXTURE_WRAP_T, kind.wrap_v);
  return name;
}

void Graphics::State::check_size(glm::ivec2 size, std::string_view what) const {
  if (std::min(size.x, size.y) >= 1 && std::max(size.x, size.y) <= longest_side_) return;
  fail<UsageError>("{} cannot be {}x{}; this OpenGL driver takes sides from 1 to {}", what, size.x,
                   size.y, longest_side_);
}

Graphics::Graphics() {
  const gl::Binding binding = gl::create_context();
  const auto destroy = [binding](void*) { gl::destroy_context(binding); };
  state_ = std::make_shared<State>(binding, std::shared_ptr<void>(nullptr, destroy));
}

Graphics::Graphics(std::shared_ptr<State> state) : state_(std::move(state)) {}

std::string Graphics::renderer() const {
  make_current();
  return gl::string_of(GL_RENDERER);
}

Counters Graphics::counters() const { return state_->counters; }

void Graphics::wait() const {
  make_current();
  api().Finish();
}

void Graphics::make_current() const { gl::make_current(state_->binding); }

void Graphics::release() const {
  if (gl::is_current(state_->binding)) gl::restore({.api = state_->binding.api}, state_->binding);
}

Object::Object(Graphics graphics, gl::Generate generate, gl::Delete destroy)
    : graphics_(std::move(graphics)), destroy_(destroy) {
  graphics_.make_current();
  generate(1, &name_);
}

Object::~Object() {
  try {
    graphics_.make_current();
  } catch (const std::exception&) {
    return;  // Another thread has the context, so the object goes when that does.
  }
  destroy_(1, &name_);
}

void Object::check_belongs(const Graphics& graphics, std::string_view what) const {
  if (graphics == graphics_) return;
  fail<UsageError>("{} was made with another Graphics; make all from the canvas's own", what);
}

void describe_attribute(GLuint location, int count, std::size_t stride, std::size_t offset) {
  api().EnableVertexAttribArray(location);
  api().VertexAttribPointer(location, count, GL_FLOAT, GL_FALSE, stride,
                            reinterpret_cast<const void*>(offset));
}

}  // namespace gaso::scene
