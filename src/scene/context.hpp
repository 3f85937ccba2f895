// What lies behind Graphics, and the objects that live in it.
#pragma once

#include <glm/mat3x3.hpp>
#include <map>
#include <memory>
#include <string_view>

#include "gaso/scene/geometry.hpp"
#include "gaso/scene/graphics.hpp"
#include "gl/api.hpp"
#include "gl/egl.hpp"

namespace gaso::scene {

// Each follows a line that gives the version and the precision.
struct ShaderText {
  const char* vertex;
  const char* fragment;
};

// A linked program. It lasts as long as its context.
class Shader {
 public:
  explicit Shader(const ShaderText& text);

  void use() const { gl::api().UseProgram(name_); }
  // For the program in use. `name` must outlive it.
  void set(const char* name, int value);
  void set(const char* name, float value);
  void set(const char* name, glm::vec2 value);
  void set(const char* name, const glm::vec3* values, int count);
  void set(const char* name, glm::vec3 value) { set(name, &value, 1); }
  void set(const char* name, glm::vec4 value);
  void set(const char* name, const glm::mat3& value);
  void set(const char* name, const glm::mat4& value);

 private:
  GLint location(const char* name);

  GLuint name_;
  std::map<std::string_view, GLint> locations_;
};

struct SamplerKind {
  GLint minify = GL_NEAREST;
  GLint magnify = GL_NEAREST;
  GLint wrap_u = GL_CLAMP_TO_EDGE;
  GLint wrap_v = GL_CLAMP_TO_EDGE;

  auto operator<=>(const SamplerKind&) const = default;
};

struct Graphics::State {
  // `owner` ends the context.
  State(const gl::Binding& context, std::shared_ptr<void> owner);

  // Each is made when it is first wanted. This makes the program the one in use.
  Shader& use(const ShaderText& text);
  GLuint sampler(const SamplerKind& kind);
  // Throws unless an image may be so large. `what` is such as "a texture".
  void check_size(glm::ivec2 size, std::string_view what) const;

  gl::Binding binding;
  Counters counters;
  GLuint white = 0;  // A texture of one pixel.

 private:
  std::shared_ptr<void> owner_;
  int longest_side_ = 0;
  std::map<const ShaderText*, Shader> shaders_;
  std::map<SamplerKind, GLuint> samplers_;
};

// Owns the name of an object, and a share in its context.
class Object {
 public:
  Object(Graphics graphics, gl::Generate generate, gl::Delete destroy);
  Object(const Object&) = delete;
  Object& operator=(const Object&) = delete;
  ~Object();

  const Graphics& graphics() const { return graphics_; }
  GLuint name() const { return name_; }
  // Throws unless it may be used in `graphics`.
  void check_belongs(const Graphics& graphics, std::string_view what) const;

 private:
  Graphics graphics_;
  gl::Delete destroy_;
  GLuint name_ = 0;
};

// Says that the bound array buffer has `count` floats for `location` at each step of `stride`.
void describe_attribute(GLuint location, int count, std::size_t stride, std::size_t offset);

}  // namespace gaso::scene
