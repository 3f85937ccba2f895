// The GLSL that a player puts before the code of a pass, and the values of what it declares.
#pragma once

#include <set>

#include "shader/mpv/storage.hpp"

namespace gaso::shader::mpv {

using Pair = std::array<double, 2>;

// Each `line` is that of the directive which asked for the thing, for the sake of errors.
class Prologue {
 public:
  Prologue(const File& file, const Pass& pass, Size size, int frames);
  Prologue(const Prologue&) = delete;
  Prologue& operator=(const Prologue&) = delete;

  // Defines NAME_tex, NAME_pos and the rest. `corner` is where the picture starts in the texture,
  // and `shift` is added to its positions; both are in texels.
  void add_image(int line, const std::string& name, Texture texture, Pair corner, Pair shift);
  void add_table(int line, const std::string& name, const Texture& texture,
                 const TexelFormat& format);
  void add_buffer(int line, const BufferBlock& block, const std::vector<Numbers>& members);
  // Storage is asked for only if the code uses it.
  void add_storage(int line, const TextureBlock& block, const TexelFormat& format,
                   std::function<Resource&()> image);
  void add_storage(int line, const BufferBlock& block,
                   const std::function<Resource&(std::size_t member)>& variable);
  void add_parameter(const Parameter& parameter, const graph::Number& value);
  // `declaration` is such as "vec2 input_size".
  void add_uniform(int line, const std::string& declaration,
                   std::function<ir::Values(ir::Builder&)> values);
  // From a vec4 to a vec4.
  void add_function(const std::string& name, std::function<ir::Values(ir::Values)> function);

  const Call& call() const { return call_; }

 private:
  void add_line(int line, std::string_view text);

  Call call_;
  int pass_line_;
  std::set<std::string> bound_;
};

}  // namespace gaso::shader::mpv
