// The image variables and buffer blocks that a host gives its shaders to write to.
#pragma once

#include <map>

#include "shader/compute/cells.hpp"

namespace gaso::shader {

struct Resource {
  Cells cells;  // A buffer's words; or an image's texels, with its slices one below another.
  std::vector<int> extents;                     // Of an image.
  std::function<ir::Value(ir::Value)> rounded;  // What an image keeps of a channel.
  bool takes_atomics = false;                   // Likewise of an image.
};

class Resources {
 public:
  // The globals must be bound already.
  Resources(Context& context, const Host& host);

  // Does the instruction, if it concerns a resource.
  bool run(const Instruction& instruction, const Path& path);
  // Comes after the shader has run.
  void settle() const;

 private:
  // A word of a buffer, or a texel.
  struct Place {
    Resource* resource = nullptr;
    ir::Value x;
    ir::Value y;
  };

  std::optional<Place> place_of(SpirvId id);
  Place step_into(Place place, const Instruction& chain) const;
  Place texel_of(Place image, const ir::Values& coordinates) const;
  ir::Values read_texel(const Place& texel) const;
  void write_texel(const Place& texel, const Instruction& instruction, const Path& path) const;

  Context& context_;
  std::map<int, std::function<Resource&()>> by_variable_;
  std::map<SpirvId, Place> places_;  // Of pointers, and of images that were loaded.
  std::vector<Resource*> used_;
};

}  // namespace gaso::shader
