// Compiled shaders, and running one over every tile of a texture.
#pragma once

#include <span>

#include "backend/gl/emit.hpp"
#include "backend/gl/texture.hpp"

namespace gaso::gl {

class Shader {
 public:
  // Throws the driver's log.
  Shader(Source source, int version);

  const Source& source() const { return source_; }
  void use() const { api().UseProgram(program_.name()); }

  // These set the uniforms that Source describes, while the shader is in use.
  void set_image(int index, const Texture& texture) const;
  // `bits` is padded to a multiple of four.
  void set_numbers(std::span<const std::uint32_t> bits) const;
  void set_tile(const Texture& target, int tile) const;

 private:
  Source source_;
  Object program_;
  GLint place_ = -1;
  GLint extent_ = -1;
  GLint numbers_ = -1;
  std::array<GLint, most_samplers> shapes_{};
};

class Painter {
 public:
  explicit Painter(int version);

  // `shader` is in use, with its images and numbers set. Returns false if a loop was cut short.
  // Only for a watched shader does it wait.
  [[nodiscard]] bool paint(const Shader& shader, const Texture& target);

 private:
  bool dispatch(const Shader& shader, const Texture& target);
  bool draw(const Shader& shader, const Texture& target, int tile);
  GLuint depth_for(Size size);
  bool any_depth_is_zero();

  int version_;
  Object framebuffer_;
  Object flag_;
  Object query_;
  Object depth_;
  Size depth_size_;
  std::optional<Shader> blank_;
};

}  // namespace gaso::gl
